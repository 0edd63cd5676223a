"""Holding enrolment samples and whole people out in turn, so that nothing needs fitting on probes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array

FOLDS = 5


@dataclass(frozen=True)
class Fold:
    """Masks over one trait's samples."""

    learned: Array
    strangers: Array  # every sample of the people who are held out whole
    presented: Array  # those that make up attempts: a like share of every person's, strangers or not


def plan_folds(owners: Mapping[str, Array], people: int, seed: int) -> dict[str, list[Fold]]:
    """From the owner of each sample of each trait. A person is a stranger in the same fold of every trait."""
    holdings = [np.isin(np.arange(people), own) for own in owners.values()]
    # Dealt out in order of the traits that people have, so that a rare trait's owners meet in no fold.
    turn = np.argsort(np.lexsort([np.random.default_rng(seed).permutation(people), *holdings]))
    return {
        trait: [_fold(own, turn[own], number) for number in range(FOLDS)] for trait, own in owners.items()
    }


def _fold(owners: Array, turn: Array, number: int) -> Fold:
    counts = np.bincount(owners)[owners]
    strangers = turn % FOLDS == number
    # Everyone gives up the same place, since a place often means a view or a visit.
    due = (positions(owners) + number) % np.minimum(counts, FOLDS) == 0
    presented = due & (strangers | (counts > 1))
    return Fold(~strangers & ~presented, strangers, presented)


def positions(owners: Array) -> Array:
    """For each sample, how many of its owner's come before it."""
    order = np.argsort(owners, kind="stable")
    result = np.empty(len(owners), int)
    result[order] = np.arange(len(owners)) - np.searchsorted(owners[order], owners[order])
    return result
