"""Filling the HTML templates. Whatever is put in them stays text."""

import base64

from jinja2 import Environment, PackageLoader, StrictUndefined

from polytrait.scores.decisions import Share
from polytrait.version import __version__


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("polytrait.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["share"] = lambda cell: isinstance(cell, Share)
    return environment.get_template(template).render(version=__version__, **values)


def inline(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
