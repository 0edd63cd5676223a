"""Fitting a method and applying it, so that no pair is scored by a fit that saw its probe's person."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from polytrait.arrays import Array
from polytrait.errors import PolytraitError
from polytrait.fusion.base import Method, fuse_scored
from polytrait.scores.pairs import Pairs


def assign_folds(pairs: Pairs, probe_people: Array, count: int, seed: int) -> Array:
    """Each pair's fold. People are dealt out by the matchers that have genuine scores of theirs."""
    people, owners = int(probe_people.max()) + 1, probe_people[pairs.probe]
    holdings = [
        np.bincount(owners[pairs.genuine & present], minlength=people) > 0 for present in pairs.present.T
    ]
    turn = np.argsort(np.lexsort([np.random.default_rng(seed).permutation(people), *holdings]))
    return np.asarray((turn % count)[owners])


def cross_fuse(method: Method, pairs: Pairs, folds: Array, names: Sequence[str], seed: int) -> Array:
    fused = np.empty(len(pairs))
    for fold in range(folds.max() + 1):
        own = folds == fold
        fused[own] = fit_and_fuse(method, pairs.rows(~own), pairs.rows(own), names, seed)
    return fused


def fit_and_fuse(method: Method, training: Pairs, pairs: Pairs, names: Sequence[str], seed: int) -> Array:
    finite, needed = np.isfinite(training.scores), {"scores": np.ones(len(training), bool)}
    if method.needs_truth:
        needed = {"genuine scores": training.genuine, "impostor scores": ~training.genuine}
    for kind, rows in needed.items():
        for name, column in zip(names, finite.T, strict=True):
            if not column[rows].any():
                raise PolytraitError(
                    f"{name}: has no {kind} to fit on, outside the fold that is being scored"
                )
    if np.isinf(training.scores).any() or np.isinf(pairs.scores).any():
        known = np.where(finite, training.scores, np.nan)
        low, high = np.nanmin(known, axis=0), np.nanmax(known, axis=0)
        training, pairs = (
            one.with_scores(np.where(np.isinf(one.scores), one.scores.clip(low, high), one.scores))
            for one in (training, pairs)
        )
    scored = training.scored
    state = method.fit(training if scored.all() else training.rows(scored), seed)
    return fuse_scored(method, state, replace(pairs, genuine=np.zeros(len(pairs), bool)))
