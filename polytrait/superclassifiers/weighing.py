"""Calibrated fusion: likelihood ratios to a posterior over everyone and unknown, under a promise.

Independent traits' ratios multiply. Samples of one trait, and traits of one picture, are not independent,
so their ratios are averaged: an average of likelihood ratios overstates nothing, however they depend.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from polytrait.arrays import Array
from polytrait.scores.decisions import UNKNOWN
from polytrait.superclassifiers.calibration import BINS, LOWEST, STEP
from polytrait.superclassifiers.opinions import Doubt, Opinion, Question, Support
from polytrait.traits import source_of

# The leader must be this many times likelier than all other enrolled people together.
_CLEAR_LEAD = np.log(20)
# Evidence for a rival must make them this many times as likely as unknown. It takes more where most traits
# agree, since one of many samples is often poor.
_EVEN_SPLIT, _OUTNUMBERED = np.log(0.2), np.log(3)


def calibrated(opinions: Sequence[Opinion], accuracies: Sequence[float], question: Question) -> Opinion:
    return weigh([support for opinion in opinions for support in opinion.supports], question)


def weigh(supports: Sequence[Support], question: Question) -> Opinion:
    sources = _by_source(supports)
    total = np.sum([_mean_ratio(own) for own in sources], axis=0)
    holders = np.array([np.any([support.holders for support in own], axis=0) for own in sources])
    everyones = np.array(
        [np.any([s.holders if s.whole is None else s.whole for s in own], axis=0) for own in sources]
    )
    eligible, claimed = np.asarray(holders.any(axis=0)), question.claimed
    # Someone who enrolled none of these traits cannot be the answer, and is ranked last.
    ranking = np.where(eligible, total, total.min() - 1)
    leader = int(ranking.argmax()) if claimed is None else claimed
    levels, rates = _stranger_rates(sources, everyones if claimed is None else holders[:, [claimed]])
    rate = (
        float(np.append(rates, 0)[np.searchsorted(levels, total[leader] - 1e-9)]) if eligible[leader] else 1.0
    )

    priors = _log_priors(len(total), int(everyones.any(axis=0).sum()), claimed)
    odds = np.where(eligible, total + priors, -np.inf)
    everyone = np.logaddexp.reduce(odds, initial=0)
    others = np.logaddexp.reduce(np.delete(odds, leader), initial=-np.inf)
    rival = _rival(sources, leader, everyones.shape[1])
    doubt = None
    if rival is not None:
        doubt = Doubt("conflict", (leader, rival))
    elif rate > question.fpir or odds[leader] < 0:
        doubt = Doubt("weak")
    elif odds[leader] - others < _CLEAR_LEAD:
        doubt = Doubt(
            "close", (leader, int(np.where(np.arange(len(odds)) == leader, -np.inf, odds).argmax()))
        )
    share = float(np.exp(odds[leader] - everyone))
    threshold = float(max(np.append(levels, np.inf)[np.sum(rates > question.fpir)], -priors[leader]))
    named = Opinion(leader, share, None, ranking, tuple(supports), rate, threshold)
    # To a claim, unknown says "not this person"; otherwise it says "nobody enrolled".
    against = float(np.exp(-everyone)) if claimed is None else 1 - share
    return replace(named, person=UNKNOWN, probability=against, doubt=doubt) if doubt else named


def contributions(supports: Sequence[Support], person: int) -> dict[str, float]:
    """Each trait's part in a person's score. Traits of one picture share theirs as they bear it out."""
    parts: dict[str, float] = defaultdict(float)
    for own in _by_source(supports):
        ratios = np.array([support.ratios[person] if support.holders[person] else -np.inf for support in own])
        whole = _mean_ratio(own)[person]
        shares = (
            np.exp(ratios - np.logaddexp.reduce(ratios)) if np.isfinite(ratios).any() else np.zeros(len(own))
        )
        for support, share in zip(own, shares, strict=True):
            parts[support.trait] += float(whole * share)
    return dict(parts)


def _by_source(supports: Sequence[Support]) -> list[list[Support]]:
    sources = defaultdict(list)
    for support in supports:
        sources[source_of(support.trait)].append(support)
    return list(sources.values())


def _mean_ratio(supports: Sequence[Support]) -> Array:
    """For each person, over the traits that they enrolled. With none, it is 0: no evidence either way."""
    held = np.array([support.holders for support in supports])
    sums = np.logaddexp.reduce(np.where(held, [support.ratios for support in supports], -np.inf), axis=0)
    return np.where(held.any(axis=0), sums - np.log(np.maximum(held.sum(axis=0), 1)), 0)


def _log_priors(candidates: int, eligible: int, claimed: int | None) -> Array:
    """Against unknown, which is as likely as all enrolled people together, or as the one who is claimed."""
    priors = np.full(candidates, -np.log(eligible))
    if claimed is not None:
        priors[claimed] = 0
    return priors


def _stranger_rates(sources: Sequence[Sequence[Support]], holders: Array) -> tuple[Array, Array]:
    """Scores, and the share of strangers who reach each with anyone: a sum over people, which errs high."""
    length = len(sources) * BINS
    tables = [np.mean([support.among_strangers for support in own], axis=0) for own in sources]
    # People differ in which traits they enrolled, and a trait that someone lacks adds exactly 0.
    bits = np.arange(len(sources))[:, None]
    counts = np.bincount((holders << bits).sum(axis=0), minlength=2)
    patterns = np.flatnonzero(counts[1:]) + 1
    spectra, zero = np.fft.rfft(tables, length), np.fft.rfft(np.arange(length) == round(-LOWEST / STEP))
    sums = np.where((patterns >> bits & 1)[..., None], spectra[:, None], zero).prod(axis=0)
    rates = np.cumsum(np.fft.irfft((counts[patterns, None] * sums).sum(axis=0), length).clip(0)[::-1])[::-1]
    return len(sources) * LOWEST + STEP * np.arange(length), np.minimum(rates, 1)


def _rival(sources: Sequence[Sequence[Support]], leader: int, people: int) -> int | None:
    """Someone else for whom some samples speak strongly, while others speak strongly for the leader."""
    for_others, for_leader = [], []
    for own in sources:
        samples = sorted({support.sample for support in own})
        ratios = np.array([_mean_ratio([s for s in own if s.sample == sample]) for sample in samples])
        leaders = ratios[:, [leader]]
        for_others.append((ratios - leaders.clip(0)).clip(0).max(axis=0) - np.log(len(samples)))
        for_leader.append((leaders - ratios.clip(0)).clip(0).max(axis=0))
    against, behind = np.clip(for_others, 0, None), np.array(for_leader)
    bar = np.log(people) + np.where(
        (against > 0).sum(axis=0) < (behind > 0).sum(axis=0), _OUTNUMBERED, _EVEN_SPLIT
    )
    excess = np.minimum(against.sum(axis=0), behind.sum(axis=0)) - np.maximum(bar, _OUTNUMBERED)
    return int(excess.argmax()) if excess.max() > 0 else None
