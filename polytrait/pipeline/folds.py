"""Holding enrolment samples and whole people out in turn, so that nothing needs fitting on probes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array

FOLDS = 5

_MOST_TRIED, _MOST_LEARNED, _MOST_PLACES = 100, 150, 6


@dataclass(frozen=True)
class Fold:
    """Masks over one trait's samples."""

    learned: Array
    strangers: Array  # every sample of the people who are held out whole
    presented: Array  # those that make up attempts: a like share of every person's, strangers or not
    asked: Array  # those that are scored: the presented ones, and more of the strangers'


def plan_folds(
    owners: Mapping[str, Array], people: int, seed: int, *, bounded: bool = False
) -> dict[str, list[Fold]]:
    """From the owner of each sample of each trait. A person is a stranger in the same fold of every trait.

    With `bounded`, only so many people are learned and tried, each as an enrolled person in one fold.
    """
    holdings = [np.isin(np.arange(people), own) for own in owners.values()]
    # Dealt out in order of the traits that people have, so that a rare trait's owners meet in no fold.
    turn = np.argsort(np.lexsort([np.random.default_rng(seed).permutation(people), *holdings]))
    return {
        trait: [_fold(own, turn[own], number, bounded) for number in range(FOLDS)]
        for trait, own in owners.items()
    }


def _fold(owners: Array, turn: Array, number: int, bounded: bool) -> Fold:
    counts, places = np.bincount(owners)[owners], positions(owners)
    strangers = turn % FOLDS == number
    # Everyone gives up the same place, since a place often means a view or a visit.
    due = (places + number) % np.minimum(counts, FOLDS) == 0
    presented = due & (strangers | (counts > 1))
    more, learned = strangers, ~strangers
    if bounded:
        tried = turn >= np.unique(turn)[-_MOST_TRIED:][0]
        presented &= tried & (places < _MOST_PLACES) & (strangers | (turn % FOLDS == (number + 1) % FOLDS))
        more = strangers & tried & (places < _MOST_PLACES)
        learned &= turn >= np.unique(turn)[-_MOST_LEARNED:][0]
    return Fold(learned & ~presented, strangers, presented, presented | more)


def positions(owners: Array) -> Array:
    """For each sample, how many of its owner's come before it."""
    order = np.argsort(owners, kind="stable")
    result = np.empty(len(owners), int)
    result[order] = np.arange(len(owners)) - np.searchsorted(owners[order], owners[order])
    return result
