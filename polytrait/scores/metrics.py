"""One system's error rates, with their intervals."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from polytrait.arrays import Array
from polytrait.errors import PolytraitError
from polytrait.scores.bootstrap import DrawnRates, Draws, interval, share_interval
from polytrait.scores.pairs import Pairs
from polytrait.scores.rates import Rates, log_losses
from polytrait.scores.searches import Searches

FMRS = 0.01, 0.001, 0.0001
FPIRS = 0.1, 0.01, 0.001
RANKS = 1, 2, 5, 10, 20


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float]  # 95%

    def percent(self) -> "Estimate":
        return Estimate(100 * self.value, (100 * self.interval[0], 100 * self.interval[1]))


@dataclass(frozen=True)
class Metrics:
    """Error rates and the CMC are in percent. Keys are shares, or ranks."""

    name: str
    genuine: int
    impostors: int
    failures: int
    people: int | None  # None for lists of scores, which name nobody
    eer: Estimate
    fnmr_at_fmr: Mapping[float, Estimate]
    auc: Estimate
    cllr: Estimate
    least_cllr: float
    cmc: Mapping[int, Estimate]
    fnir_at_fpir: Mapping[float, Estimate]
    notes: Sequence[str]
    rates: Rates = field(repr=False)
    searches: Searches | None = field(repr=False)

    def to_json(self) -> str:
        """On one line. Each interval stands under `intervals`, where its value does at the top."""

        def plain(value: Any, part: str) -> Any:
            if isinstance(value, Mapping):
                return {np.format_float_positional(k, trim="-"): plain(v, part) for k, v in value.items()}
            return getattr(value, part) if isinstance(value, Estimate) else value

        shown = {name: value for name, value in vars(self).items() if name not in {"rates", "searches"}}
        intervals = {n: plain(v, "interval") for n, v in shown.items() if isinstance(v, Estimate | Mapping)}
        return json.dumps({n: plain(v, "value") for n, v in shown.items()} | {"intervals": intervals})


def measure(
    name: str,
    pairs: Pairs,
    probe_people: Array | None,
    *,
    fmrs: Sequence[float] = FMRS,
    skip_failures: bool = False,
    seed: int = 0,
) -> Metrics:
    """Of the first matcher. Without the person of each probe, each probe counts as one."""
    failures = int((~pairs.present[:, 0]).sum())
    if failures and skip_failures:
        pairs = pairs.rows(pairs.present[:, 0])
    scores, genuine = np.nan_to_num(pairs.scores[:, 0], nan=-np.inf, neginf=-np.inf), pairs.genuine
    for kind, flags in (("genuine", genuine), ("impostor", ~genuine)):
        if not flags.any():
            raise PolytraitError(f"{name}: has no {kind} scores")
    owners = np.arange(pairs.probe.max() + 1) if probe_people is None else probe_people
    draws = Draws(int(owners.max()) + 1, seed)
    sides = [(owners[pairs.probe[flags]], scores[flags]) for flags in (genuine, ~genuine)]
    rates = Rates(sides[0][1], sides[1][1])
    drawn, mated = DrawnRates(draws, rates, *sides), int(np.count_nonzero(np.bincount(sides[0][0])))

    def share(value: Array | float, again: Array) -> Estimate:
        return Estimate(float(value), share_interval(again, float(value), mated)).percent()

    losses = [log_losses(own, is_genuine) for (_, own), is_genuine in zip(sides, (True, False), strict=True)]
    cllr, auc = float(losses[0].mean() + losses[1].mean()) / 2, rates.auc
    drawn_cllr = (draws.means(sides[0][0], losses[0]) + draws.means(sides[1][0], losses[1])) / 2
    searches = None if probe_people is None else _searches(scores, pairs, len(owners))
    cmc, fnirs = {}, {}
    if searches is not None:
        known, strangers, open_set = searches.is_known, searches.strangers, searches.open_set
        for rank in (rank for rank in RANKS if rank == 1 or rank <= pairs.reference.max()):
            within = searches.ranks[known] <= rank
            cmc[rank] = share(within.mean(), draws.means(owners[known], within))
        drawn_open = DrawnRates(
            draws,
            open_set,
            (owners[known], searches.hits[known]),
            (owners[strangers], searches.rival[strangers]),
        )
        for fpir in (fpir for fpir in FPIRS if fpir * strangers.sum() >= 1):
            fnirs[fpir] = share(open_set.fnmr(open_set.threshold_at(fpir)), drawn_open.fnmr_at(fpir))
    return Metrics(
        name=name,
        genuine=len(rates.genuine),
        impostors=len(rates.impostor),
        failures=failures,
        people=None if probe_people is None else int(owners.max()) + 1,
        eer=share(rates.eer, drawn.eer),
        fnmr_at_fmr={fmr: share(rates.fnmr(rates.threshold_at(fmr)), drawn.fnmr_at(fmr)) for fmr in fmrs},
        auc=Estimate(auc, interval(drawn.auc, auc)),
        cllr=Estimate(cllr, interval(drawn_cllr, cllr)),
        least_cllr=rates.least_cllr,
        cmc=cmc,
        fnir_at_fpir=fnirs,
        notes=_notes(rates, fmrs, 0 if skip_failures else failures, searches if fnirs else None),
        rates=rates,
        searches=searches,
    )


def _searches(scores: Array, pairs: Pairs, probes: int) -> Searches | None:
    """None for a list of claims, in which hardly a probe meets both its own person and another."""
    searches = Searches.of(scores, pairs.probe, pairs.genuine, probes)
    contested = np.bincount(pairs.probe[~pairs.genuine], minlength=probes)[searches.is_known] > 0
    return searches if contested.mean() > 0.5 else None


def _notes(rates: Rates, fmrs: Sequence[float], failures: int, searches: Searches | None) -> list[str]:
    notes = []
    if failures:
        notes.append(f"Pairs without a score count as refused: {failures}.")
    if too_low := [fmr for fmr in fmrs if 0 < fmr * len(rates.impostor) < 1]:
        notes.append(
            f"Too few impostors to show an FMR of {100 * max(too_low):g}%; that FNMR is at no false match."
        )
    if searches is not None and searches.is_known.all():
        notes.append(
            "No probe is a stranger's, so each probe's best impostor stands for a stranger's search."
        )
    if rates.auc < 0.5:
        notes.append("Impostors score higher than genuine pairs. If these are distances, pass --distance.")
    return notes
