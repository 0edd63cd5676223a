"""Scorers whose state is mostly rows of arrays, so that people can be added and dropped without the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import ClassVar, Generic, TypeAlias

import numpy as np

from polytrait.arrays import Array, State
from polytrait.matchers.base import Kind, best_of_each_person
from polytrait.work import run_all

# What people share, such as a projection, is learned from the first so many of them.
TEACHERS = 1000

_OWNERS = "owners"
_ROWS_A_JOB = 800

Comparing: TypeAlias = Callable[[Array], Array]
"""One probe's scores against the templates in the given rows."""


class Rowwise(Generic[Kind], ABC):
    """A row for each person, in their order; or for each template, with its person under `owners`."""

    learns: ClassVar[bool] = False  # whether its state holds more than rows

    @abstractmethod
    def fit(self, templates: Sequence[Kind], people: Array, seed: int) -> State: ...

    def row_names(self, state: State) -> Collection[str]:
        return state.keys()

    def rows(self, state: State, templates: Sequence[Kind], people: Array) -> State:
        """The rows of more people, who are numbered from 0, by what the state has learned."""
        return self.fit(templates, people, 0)

    def relearned(self, state: State, templates: Sequence[Kind], people: Array, seed: int) -> State:
        """With the same rows, and all else learned again from these teachers."""
        return state

    def joined(self, state: State, parts: Sequence[State]) -> State:
        """With the people of each part after its own. The parts are emptied, to free their memory."""
        whole = dict(state)
        if _OWNERS in state:
            count = state[_OWNERS].max() + 1
            for part in parts:
                part[_OWNERS] = part[_OWNERS] + count
                count = part[_OWNERS].max() + 1
        for name in self.row_names(state):
            whole[name] = np.concatenate([state[name], *(part.pop(name) for part in parts)])
        return whole

    def add(self, state: State, person: int, old: Sequence[Kind], new: Sequence[Kind], seed: int) -> State:
        """`person` is the next number, or that of someone whose templates so far are `old`."""
        own = self.rows(state, [*old, *new], np.zeros(len(old) + len(new), int))
        return state | {n: np.concatenate([state[n][:person], own[n], state[n][person + 1 :]]) for n in own}

    def without(self, state: State, person: int) -> State:
        """The last person takes their number, and the last rows theirs. The arrays are changed in place."""
        names = list(self.row_names(state))
        owners = state.get(_OWNERS, np.arange(len(state[names[0]])))
        last, is_own = owners.max(), owners == person
        size = len(owners) - is_own.sum()
        gaps, movers = np.flatnonzero(is_own[:size]), size + np.flatnonzero(~is_own[size:])
        for name in names:
            state[name][gaps] = state[name][movers]
        owners[owners == last] = person
        return state | {name: state[name][:size] for name in names}


class Pairwise(Rowwise[Kind]):
    """A scorer that compares a probe with each template in turn. It is costly, so it has a first stage."""

    pools: ClassVar = False

    @property
    @abstractmethod
    def cost(self) -> float:
        """Of one comparison, in about microseconds. It only sets the order of a cascade."""

    @abstractmethod
    def comparing(self, state: State, probe: Kind) -> Comparing: ...

    @abstractmethod
    def screening(self, state: State, probe: Kind) -> Comparing:
        """Several times quicker, in nearly the same order, and on no scale."""

    def adjusted(self, scores: Array, typical: Array) -> Array:
        """Each attempt's scores in the light of those that it has with a fair sample of people."""
        return scores

    def add(self, state: State, person: int, old: Sequence[Kind], new: Sequence[Kind], seed: int) -> State:
        more = self.fit(new, np.full(len(new), person), seed)
        return {name: np.concatenate([state[name], more[name]]) for name in state}

    def score(self, state: State, attempts: Sequence[Sequence[Kind]]) -> Array:
        scores = self.unadjusted(state, attempts, np.ones(state[_OWNERS].max() + 1, bool))
        return self.adjusted(scores, scores)

    def unadjusted(
        self, state: State, attempts: Sequence[Sequence[Kind]], chosen: Array, *, roughly: bool = False
    ) -> Array:
        """(attempts, chosen people), from a flag for each person."""
        rows = np.flatnonzero(chosen[state[_OWNERS]])
        prepare = self.screening if roughly else self.comparing
        jobs = np.array_split(rows, 1 + len(rows) // (_ROWS_A_JOB * (10 if roughly else 1)))

        def compare(probe: Kind) -> Array:
            on_each = run_all(prepare(state, probe), jobs, None, on="threads")
            return np.concatenate(list(on_each))

        return best_of_each_person(compare, (np.cumsum(chosen) - 1)[state[_OWNERS][rows]], attempts)
