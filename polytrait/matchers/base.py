"""The two halves of a matcher."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from polytrait.arrays import Array, Picture, State, Template
from polytrait.preprocessing.chain import Stage


class Extractor(Protocol):
    """Turns a sample into a template, and keeps no state."""

    @property
    def version(self) -> int:
        """Raised whenever the templates change, which makes galleries rebuild what they fitted."""

    def extract(self, frames: Sequence[Picture]) -> Template:
        """Raises `SampleError` with the problem if the sample is unusable."""

    def trace(self, frames: Sequence[Picture]) -> Iterator[Stage]:
        """What each step made, up to the one that raises `SampleError`."""


class Scorer(Protocol):
    """Learns people from their templates, and scores new templates against them."""

    def fit(self, templates: Sequence[Template], people: Array, seed: int) -> State:
        """`people` numbers each template's owner, from 0 and without gaps."""

    def score(self, state: State, templates: Sequence[Template]) -> Array:
        """(templates, people). Higher is more alike."""
