"""Scores with the ids of their probes and references, and joining several matchers' by those ids.

Ids stay in Arrow arrays, since a file may name millions.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytrait.arrays import Array
from polytrait.errors import PolytraitError
from polytrait.scores.pairs import Pairs

Texts: TypeAlias = Any
"""An Arrow array of strings."""

# An id is a person, this, and a name for one of their probes or references.
JOINT = "\0"


def part(ids: Texts, number: int) -> Texts:
    return pc.list_element(pc.split_pattern(ids, JOINT), number)


def in_order(texts: Texts) -> tuple[Texts, Array]:
    """The distinct texts, sorted, and each one's place among them."""
    distinct = pc.unique(texts).sort()
    return distinct, pc.index_in(texts, distinct).to_numpy()


@dataclass(frozen=True)
class ScoreSet:
    """One or more matchers' scores. A pair is genuine if its probe and its reference are of one person."""

    matchers: Sequence[str]  # what messages call each column
    probes: Texts  # ids, sorted
    references: Texts
    pairs: Pairs
    lines: Array | None = None  # where each pair stands in its file

    @classmethod
    def of(
        cls,
        name: str,
        probes: tuple[Texts, Array],
        references: tuple[Texts, Array],
        scores: Array,
        quality: Array | None = None,
        lines: Array | None = None,
    ) -> "ScoreSet":
        """One matcher's. `probes` and `references` are each some ids, and for every pair a place in those."""
        (probe_ids, probe), (reference_ids, reference) = (
            (distinct, places[rows])
            for ids, rows in (probes, references)
            for distinct, places in [in_order(ids)]
        )
        people = in_order(part(pa.concat_arrays([probe_ids, reference_ids]), 0))[1]
        genuine = people[probe] == people[len(probe_ids) :][reference]
        pairs = Pairs(
            scores[:, None], probe, reference, genuine, None if quality is None else quality[:, None]
        )
        made = cls([name], probe_ids, reference_ids, pairs, lines)
        made._refuse_duplicates()
        return made

    @classmethod
    def from_matrix(
        cls,
        scores: Array,
        probes: Sequence[str],
        references: Sequence[str],
        *,
        name: str = "scores",
        attempts: Sequence[str] | None = None,
        quality: Array | None = None,
    ) -> "ScoreSet":
        """From (probes, references) and the person behind each row and column.

        Args:
            attempts: A name for each row. Without them, a person's rows are numbered.
            quality: Of each row's probe.
        """
        values = np.asarray(scores, float)
        if values.shape != (len(probes), len(references)):
            raise PolytraitError(
                f"{name}: has shape {values.shape}, for {len(probes)} probes and {len(references)} references"
            )
        rows, columns = np.indices(values.shape, np.int32).reshape(2, -1)
        return cls.of(
            name,
            (_ids(probes, attempts), rows),
            (_ids(references, None), columns),
            values.ravel(),
            None if quality is None else np.asarray(quality, float)[rows],
        )

    @cached_property
    def probe_people(self) -> Array:
        """For each probe, the number of its person."""
        return in_order(part(self.probes, 0))[1]

    @property
    def scores(self) -> Array:
        """The first matcher's, a value for each pair."""
        return self.pairs.scores[:, 0]

    def where(self, row: int) -> str:
        return self.matchers[0] if self.lines is None else f"{self.matchers[0]}, line {self.lines[row]}"

    def describe(self, row: int) -> str:
        probe, reference = self.probes[self.pairs.probe[row]], self.references[self.pairs.reference[row]]
        return f"probe {_spelt(probe.as_py())} and reference {_spelt(reference.as_py())}"

    def with_scores(self, name: str, scores: Array) -> "ScoreSet":
        return replace(self, matchers=[name], pairs=replace(self.pairs, scores=scores[:, None], quality=None))

    def _refuse_duplicates(self) -> None:
        keys = self.pairs.probe.astype(np.int64) * len(self.references) + self.pairs.reference
        ordered = np.sort(keys)
        if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
            first, second = np.flatnonzero(keys == twice[0])[:2]
            earlier = "" if self.lines is None else f", first on line {self.lines[first]}"
            raise PolytraitError(
                f"{self.where(second)}: {self.describe(second)} are paired twice{earlier}; "
                "a person's several probes need a name each, as in bob's probe_template_id column"
            )


def _ids(people: Sequence[str], names: Sequence[str] | None) -> Texts:
    seen: dict[str, int] = {}
    ids = []
    for person, name in zip(people, people if names is None else names, strict=True):
        key = f"{person}{JOINT}{name}"
        seen[key] = seen.get(key, 0) + 1
        ids.append(key if seen[key] == 1 else f"{key}#{seen[key]}")
    return pa.array(ids, pa.string())


def _spelt(identity: str) -> str:
    person, name = identity.split(JOINT, 1)
    return repr(person) if name == person else f"{name!r} of {person!r}"


def join(sets: Sequence[ScoreSet]) -> ScoreSet:
    """Every pair that any of them has, in the order of the ids."""
    probes, probe_places = _united([one.probes for one in sets])
    references, reference_places = _united([one.references for one in sets])
    keys = [
        own_probes[one.pairs.probe].astype(np.int64) * len(references) + own_references[one.pairs.reference]
        for one, own_probes, own_references in zip(sets, probe_places, reference_places, strict=True)
    ]
    united, places, counts = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    scores = np.full((len(united), len(sets)), np.nan, order="F")
    quality = scores.copy("F") if any(one.pairs.quality is not None for one in sets) else None
    genuine = np.zeros(len(united), bool)
    for column, (one, rows) in enumerate(zip(sets, _split(places, keys), strict=True)):
        if len(sets) > 1 and counts[rows].max() == 1:
            other = sets[column - 1 if column else 1]
            raise PolytraitError(
                f"{one.where(0)}: no pair, such as {one.describe(0)}, is in another file; "
                f"{other.where(0)} has {other.describe(0)}"
            )
        scores[rows, column], genuine[rows] = one.scores, one.pairs.genuine
        if quality is not None and one.pairs.quality is not None:
            quality[rows, column] = one.pairs.quality[:, 0]
    refuse_respellings(sets)
    probe, reference = np.divmod(united, len(references))
    pairs = Pairs(scores, probe, reference, genuine, quality)
    return ScoreSet([one.matchers[0] for one in sets], probes, references, pairs)


def _united(ids: Sequence[Texts]) -> tuple[Texts, list[Array]]:
    distinct, places = in_order(pa.concat_arrays(ids))
    return distinct, _split(places, ids)


def _split(values: Array, like: Sequence[Any]) -> list[Array]:
    return np.split(values, np.cumsum([len(piece) for piece in like])[:-1])


def refuse_respellings(sets: Sequence[ScoreSet]) -> None:
    """A spreadsheet drops leading zeros. Those people would silently lose their mates or other scores."""
    sides = [
        (one, people, rows, people.unique())
        for one in sets
        for ids, rows in ((one.probes, one.pairs.probe), (one.references, one.pairs.reference))
        for people in [part(ids, 0)]
    ]
    for (one, people, rows, own), (other, *_, theirs) in itertools.combinations(sides, 2):
        ours, others = (a.filter(pc.invert(pc.is_in(a, b))) for a, b in ((own, theirs), (theirs, own)))
        twins = pc.index_in(*(pc.utf8_ltrim(pc.utf8_lower(names), "0") for names in (ours, others)))
        if twins.null_count < len(twins):
            name, twin = ours.filter(twins.is_valid())[0], others[twins.drop_null()[0].as_py()]
            row = int(pc.equal(people, name).to_numpy(zero_copy_only=False)[rows].argmax())
            raise PolytraitError(
                f"{one.where(row)}: {name.as_py()!r} does not meet {twin.as_py()!r} in {other.matchers[0]}; "
                "ids are text, so spell them alike"
            )


def numbered_as(scores: ScoreSet, other: ScoreSet) -> Pairs:
    """Its pairs, with each reference that the other has too under the other's number."""
    known = pc.index_in(scores.references, other.references).fill_null(-1).to_numpy()
    numbers = np.where(known < 0, len(other.references) + np.arange(len(known)), known)
    return replace(scores.pairs, reference=numbers[scores.pairs.reference])
