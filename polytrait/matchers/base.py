"""The two halves of a matcher, and the templates that pass between them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from polytrait.arrays import Array, Picture, State, unit
from polytrait.preprocessing.chain import Chain, Shared, Stage
from polytrait.scores.tails import Prior


@dataclass(frozen=True)
class Template:
    """What is compared of a sample. `quality` runs from 0 to 1, where the extractor measures one."""

    quality: float | None = field(default=None, kw_only=True)


class FixedLength(Template, ABC):
    @abstractmethod
    def patterns(self) -> Array:
        """(patterns, features), each of unit length. A picture gives one pattern, a walk several."""

    @property
    def weight(self) -> float:
        """How much of the trait the sample shows, beside others of its kind."""
        return 1

    @classmethod
    def pooled(cls, templates: Sequence[Self]) -> Array:
        """One pattern for several samples of one person."""
        return unit(np.concatenate([template.patterns() for template in templates]).mean(axis=0))


@dataclass(frozen=True)
class Patterns(FixedLength):
    rows: Array

    def patterns(self) -> Array:
        return self.rows

    def draw(self) -> Array:
        first: Array = self.rows[0]
        return first


@dataclass(frozen=True)
class Histogram(FixedLength):
    """Counts, which add up over samples. Their roots are compared, so that rare bins count too."""

    counts: Array

    def patterns(self) -> Array:
        return unit(np.sqrt(self.counts))[None]

    @property
    def weight(self) -> float:
        return float(self.counts.sum())

    @classmethod
    def pooled(cls, templates: Sequence[Self]) -> Array:
        return unit(np.sqrt(np.sum([template.counts for template in templates], axis=0)))

    def draw(self) -> Array:
        return self.pooled([self])


Probe = TypeVar("Probe")
Kind = TypeVar("Kind", bound=Template)
Kind_contra = TypeVar("Kind_contra", bound=Template, contravariant=True)


class Extractor(Protocol):
    """Turns a sample into a template, and keeps no state."""

    @property
    def makes(self) -> type[Template]: ...

    @property
    def version(self) -> int | None:
        """Changes whenever the templates do, which makes galleries rebuild. None if it cannot run here."""

    def extract(self, frames: Sequence[Picture], shared: Shared | None = None) -> Template:
        """Raises `SampleError` with the problem if the sample is unusable."""

    def trace(self, frames: Sequence[Picture]) -> Iterator[Stage]:
        """What each step made, up to the one that raises `SampleError`."""


class Scorer(Protocol[Kind_contra]):
    """Learns people from their templates, and scores new templates against them."""

    @property
    def takes(self) -> type[Template]: ...

    @property
    def pools(self) -> bool:
        """Whether an attempt's samples say more joined than one by one, as words do."""

    @property
    def prior(self) -> Prior: ...

    def fit(self, templates: Sequence[Kind_contra], people: Array, seed: int) -> State:
        """`people` numbers each template's owner, from 0 and without gaps."""

    def score(self, state: State, attempts: Sequence[Sequence[Kind_contra]]) -> Array:
        """(attempts, people), from the templates of each attempt. Higher is more alike."""


@dataclass(frozen=True)
class Matcher:
    """An extractor, and the scorer made for its templates. The paper's extractors leave that to a recipe."""

    extractor: Extractor
    scorer: Scorer[Any] | None = None


@dataclass(frozen=True)
class ChainExtractor:
    """A chain from one picture to its template."""

    chain: Chain
    makes: type[Template]
    version: int = 1

    def extract(self, frames: Sequence[Picture], shared: Shared | None = None) -> Template:
        template: Template = self.chain(frames[0], shared)
        return template

    def trace(self, frames: Sequence[Picture]) -> Iterator[Stage]:
        return self.chain.trace(frames[0])


def best_of_each_person(
    compare: Callable[[Probe], Array], owners: Array, attempts: Sequence[Sequence[Probe]] | Array
) -> Array:
    """Each sample meets a person's likest one, since they may have enrolled both eyes or several fingers."""
    scores = np.zeros((len(attempts), owners.max() + 1))
    for row, attempt in zip(scores, attempts, strict=True):
        for template in attempt:
            best = np.full(len(row), -np.inf)
            np.maximum.at(best, owners, compare(template))
            row += best / len(attempt)
    return scores
