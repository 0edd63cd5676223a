"""Dividing people's samples into enrolment and probes."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from polytrait.datasets.samples import Dataset, Sample
from polytrait.errors import PolytraitError

STRANGER_EVERY = 5

Item = TypeVar("Item")


@dataclass(frozen=True)
class Holdout(Generic[Item]):
    """One person's samples of one trait."""

    enrol: Sequence[Item]
    probe: Sequence[Item]


def halves(items: Sequence[Item]) -> Holdout[Item]:
    """The larger half enrols."""
    middle = -(-len(items) // 2)
    return Holdout(items[:middle], items[middle:])


def is_stranger(number: int) -> bool:
    """Of people counted from 0."""
    return number % STRANGER_EVERY == STRANGER_EVERY - 1


def lay_out(person: str, traits: Mapping[str, Holdout[Sample]], *, stranger: bool) -> list[Sample]:
    """One person's rows. Each attempt has one probe of every trait that has probes, as in the paper."""
    attempts = min((len(holdout.probe) for holdout in traits.values() if holdout.probe), default=0)
    rows = []
    for holdout in traits.values():
        if not stranger:
            rows += [replace(sample, person=person, split="enroll", attempt="") for sample in holdout.enrol]
        for number, sample in enumerate(holdout.probe[:attempts], 1):
            rows.append(replace(sample, person=person, split="probe", attempt=f"{person}-{number}"))
    return rows


def seeded_split(dataset: Dataset, seed: int) -> Dataset:
    """Half of each person's samples enrol. Every fifth person is a stranger; of three or four, one is."""
    shuffler = random.Random(seed)
    people: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in shuffler.sample(dataset.samples, len(dataset.samples)):
        people[sample.person][sample.trait].append(sample)
    count = max(len(people) // STRANGER_EVERY, int(len(people) > 2))
    strangers = set(shuffler.sample(sorted(people), count))
    rows = []
    for person, traits in sorted(people.items()):
        holdouts = {trait: halves(samples) for trait, samples in sorted(traits.items())}
        if person in strangers:
            holdouts = {trait: Holdout([], h.probe or h.enrol) for trait, h in holdouts.items()}
        rows += lay_out(person, holdouts, stranger=person in strangers)
    if not any(row.split == "probe" and row.person not in strangers for row in rows):
        raise PolytraitError(f"{dataset.name}: too few samples to split; people need two of some trait")
    note = f"The split is random (seed {seed}). It flatters if samples taken together fall on both sides."
    return replace(dataset, samples=rows, notes=[*dataset.notes, note])
