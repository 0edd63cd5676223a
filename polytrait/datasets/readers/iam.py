"""IAM: words `a01-000u-00-00.png` or lines `a01-000u-00.png`, and `forms.txt` for each form's writer."""

from pathlib import Path

from polytrait.datasets.readers.base import File, PublicSet, find, grouped, paths
from polytrait.datasets.splitting import Holdout
from polytrait.errors import PolytraitError
from polytrait.files import natural_order

_FORM = r"(?P<form>[a-z]\d\d-\d{3}[a-z]?)"
_BROKEN = {"a01-117-05-02", "r06-022-03-05"}
_PER_FORM = 12  # the paper's six names and six surnames


def read(root: Path, trait: str) -> PublicSet:
    words = [
        file for file in find(root, _FORM + r"-(\d\d)-(\d\d)\.png") if file.path.stem.lower() not in _BROKEN
    ]
    writer_of = _writers(root)
    forms_of: dict[str, list[list[File]]] = {}
    for form in grouped(words or find(root, _FORM + r"-(\d\d)\.png"), "form"):
        if writer := writer_of.get(form[0]["form"]):
            forms_of.setdefault(writer, []).append(form)
    writers = (forms_of[writer] for writer in sorted(forms_of, key=natural_order))
    return PublicSet(
        [Holdout(_longest(forms[0]), _longest(forms[-1])) for forms in writers if len(forms) > 1],
        f"IAM. Up to {_PER_FORM} of the longest {'words' if words else 'lines'} of one form enrol, and those "
        "of another form probe. The paper compares written names; IAM holds none, so the texts differ.",
    )


def _writers(root: Path) -> dict[str, str]:
    found = find(root, r"forms\.txt")
    if not found:
        raise PolytraitError(f"{root}: holds no forms.txt to name the writers; it is in IAM's ascii archive")
    rows = (line.lower().split() for line in found[0].path.read_text("utf-8-sig", "replace").splitlines())
    return {row[0]: row[1] for row in rows if len(row) > 1 and not row[0].startswith("#")}


def _longest(form: list[File]) -> list[Path]:
    """By file size, which passes over punctuation without opening a picture."""
    return sorted(paths(form), key=lambda path: -path.stat().st_size)[:_PER_FORM]
