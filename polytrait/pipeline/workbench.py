"""Fusing score files and measuring them."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from polytrait.arrays import Array
from polytrait.errors import PolytraitError
from polytrait.files import PathLike, refuse_overwriting
from polytrait.fusion import DEFAULT_FOLDS, DEFAULT_METHOD
from polytrait.fusion.base import Method, thinned
from polytrait.fusion.folds import assign_folds, cross_fuse, fit_and_fuse
from polytrait.fusion.methods import METHODS, parse_method
from polytrait.fusion.normalisers import NORMALISERS
from polytrait.fusion.rules import QualityWeighted
from polytrait.scores.files import Failures, Side, read_list, read_scores, write_scores
from polytrait.scores.metrics import FMRS, Metrics, measure
from polytrait.scores.pairs import Pairs
from polytrait.scores.rates import Rates
from polytrait.scores.sets import ScoreSet, join, numbered_as
from polytrait.work import run_all

Scores: TypeAlias = PathLike | ScoreSet
"""A score file, or what `read_scores` or `ScoreSet.from_matrix` made."""

MAX_MATCHERS = 50
# So many standard errors under an even chance of beating an impostor, a matcher's scores are distances.
_UPSIDE_DOWN = 5


@dataclass(frozen=True)
class Fused:
    scores: ScoreSet
    method: str
    matchers: Sequence[str]
    folds: int  # 1 if the method was fitted once
    notes: Sequence[str]


@dataclass(frozen=True)
class Ranked:
    """A row of `compare_methods`: a method, or a matcher alone."""

    name: str
    family: str
    metrics: Metrics


@dataclass(frozen=True)
class _Bench:
    joined: ScoreSet
    training: Pairs | None
    folds: int | None
    seed: int

    def fuse(self, name: str, method: Method) -> Fused:
        joined, pairs, notes = self.joined, self.joined.pairs, []
        people = int(joined.probe_people.max()) + 1
        folds = self.folds or (
            min(DEFAULT_FOLDS, people) if method.needs_truth and self.training is None else 1
        )
        if self.training is not None or (folds == 1 and not method.needs_truth):
            fused = fit_and_fuse(method, self.training or pairs, pairs, joined.matchers, self.seed)
        elif not 2 <= folds <= people:
            raise PolytraitError(
                f"{joined.matchers[0]}: too few people have probes ({people}) for {max(folds, 2)} folds"
            )
        else:
            assigned = assign_folds(pairs, joined.probe_people, folds, self.seed)
            fused = cross_fuse(method, pairs, assigned, joined.matchers, self.seed)
        for matcher, lacking in zip(joined.matchers, (~pairs.present).sum(axis=0), strict=True):
            if lacking:
                notes.append(f"{matcher} has no score for {lacking} of the pairs.")
        if isinstance(method, QualityWeighted) and pairs.quality is None:
            notes.append("No file has a quality column, so this is the weighted sum.")
        return Fused(joined.with_scores(name, fused), name, joined.matchers, folds, notes)


def fuse(
    scores: Sequence[Scores],
    output: PathLike | None = None,
    *,
    method: str | Method = DEFAULT_METHOD,
    folds: int | None = None,
    train: Sequence[Scores] = (),
    probes: Side = "rows",
    distance: Collection[PathLike] = (),
    failure: Failures = (),
    seed: int = 0,
    **options: Any,
) -> Fused:
    """Join matchers' scores by their ids and fuse them. With `output`, write every pair as bob's CSV.

    Args:
        scores: One for each matcher.
        method: A name, a tree such as `sum(max(a, b), c)`, or your own `Method`.
        folds: Deal the probes' people into this many, and score each by a fit on the rest. By default five
            for a method that learns from the truth, and a single fit for one that does not.
        train: Fit on these instead, which are the same matchers' in the same order.
        probes: Where matrices have their probes.
        distance: The files in which lower is more alike.
        failure: Values that stand for no score.
        options: The method's, such as `normalise="tanh"` or `weights=[2, 1]`.
    """
    if output is not None:
        refuse_overwriting(Path(output), [*scores, *train])
    if isinstance(method, str):
        names = [Path(one.matchers[0] if isinstance(one, ScoreSet) else one).stem for one in _listed(scores)]
        try:
            name, method = method, parse_method(method, options, names)
        except ValueError as error:
            raise PolytraitError(str(error)) from error
    else:
        name = type(method).__name__
    fused = _bench(scores, train, folds, probes, distance, failure, seed).fuse(name, method)
    if output is not None:
        write_scores(fused.scores, output)
    return fused


def compare_methods(
    scores: Sequence[Scores],
    *,
    folds: int | None = None,
    train: Sequence[Scores] = (),
    probes: Side = "rows",
    distance: Collection[PathLike] = (),
    failure: Failures = (),
    seed: int = 0,
) -> list[Ranked]:
    """Every method, the sum under every normaliser, and each matcher alone, all on the same folds.

    The best comes first, by its mean FNMR at FMRs of 1%, 0.1% and 0.01%. The arguments are those of `fuse`.
    """
    bench = _bench(scores, train, folds, probes, distance, failure, seed)
    joined = bench.joined
    if not train and folds is None:
        bench = replace(bench, folds=min(DEFAULT_FOLDS, int(joined.probe_people.max()) + 1))
    entries = [(name, *listed) for name, listed in METHODS.items()]
    entries += [
        (f"sum, {name}", "normaliser", parse_method("sum", {"normalise": name}, joined.matchers))
        for name in NORMALISERS
        if name != "min-max"
    ]

    def judge(entry: tuple[str, str, Method]) -> Ranked:
        name, family, method = entry
        return Ranked(name, family, metrics(bench.fuse(name, method).scores, seed=seed))

    rows = list(run_all(judge, entries, "Trying methods", on="threads"))
    for name, column in zip(joined.matchers, joined.pairs.scores.T, strict=True):
        rows.append(Ranked(Path(name).name, "alone", metrics(joined.with_scores(name, column), seed=seed)))
    return sorted(
        rows, key=lambda row: (sum(e.value for e in row.metrics.fnmr_at_fmr.values()), row.metrics.eer.value)
    )


def _listed(scores: Sequence[Scores]) -> Sequence[Scores]:
    if isinstance(scores, str | os.PathLike | ScoreSet) or not 1 <= len(scores) <= MAX_MATCHERS:
        raise PolytraitError(f"give a list of 1 to {MAX_MATCHERS} score files, one for each matcher")
    return scores


def _bench(
    scores: Sequence[Scores],
    train: Sequence[Scores],
    folds: int | None,
    probes: Side,
    distance: Collection[PathLike],
    failure: Failures,
    seed: int,
) -> _Bench:
    if train and (len(train) != len(scores) or folds is not None):
        raise PolytraitError(f"give {len(scores)} files to train on, one for each matcher, and no folds")
    if folds is not None and folds < 2:
        raise PolytraitError(f"folds is {folds}, and must be at least 2")
    given, distances = [*_listed(scores), *train], {Path(path).resolve(): path for path in distance}
    places = [None if isinstance(one, ScoreSet) else Path(one).resolve() for one in given]
    for named, path in distances.items():
        if named not in places:
            raise PolytraitError(f"{path}: is named as a distance, but is not among the score files")
    for one, place in zip(given, places, strict=True):
        if place is not None and places.count(place) > 1:
            raise PolytraitError(f"{one}: is given twice")

    def read(number: int) -> ScoreSet:
        # A matcher is a distance in its training file too.
        is_distance = not distances.keys().isdisjoint(places[number % len(scores) :: len(scores)])
        one = given[number]
        found = (
            one
            if isinstance(one, ScoreSet)
            else read_scores(one, probes=probes, distance=is_distance, failure=failure)
        )
        _refuse_upside_down(found)
        return found

    sets = list(run_all(read, range(len(given)), None, on="threads"))
    joined, training = join(sets[: len(scores)]), join(sets[len(scores) :]) if train else None
    _refuse_without_mates(training or joined, sets[-1])
    return _Bench(joined, numbered_as(training, joined) if training else None, folds, seed)


def _refuse_without_mates(scores: ScoreSet, shown: ScoreSet) -> None:
    if not scores.pairs.genuine.any():
        raise PolytraitError(
            f"{shown.where(0)}: no probe's person is a reference's, so no pair is genuine; "
            f"the first pair is of {shown.describe(0)}"
        )


def _refuse_upside_down(scores: ScoreSet) -> None:
    [(genuine, impostor)] = scores.pairs.classes()
    if fewest := min(len(genuine), len(impostor)):
        auc = Rates(genuine, thinned(impostor, 100_000, 0)).auc
        if auc < 0.5 - max(_UPSIDE_DOWN / np.sqrt(12 * fewest), 0.1):
            raise PolytraitError(
                f"{scores.matchers[0]}: genuine pairs are less alike than impostors; "
                "name the file with --distance if, and only if, lower is more alike in it"
            )


def metrics(
    scores: Scores | Fused | None = None,
    *,
    genuine: PathLike | Array | None = None,
    impostor: PathLike | Array | None = None,
    probes: Side = "rows",
    distance: bool = False,
    failure: Failures = (),
    skip_failures: bool = False,
    fmr: Sequence[float] = FMRS,
    seed: int = 0,
) -> Metrics:
    """Error rates of one system, from a score file or from pyeer's `genuine` and `impostor` lists.

    Args:
        skip_failures: Leave out pairs without a score, as bob does. By default they count as refused.
        fmr: The false-match rates, as shares, at which to give the FNMR.
    """
    if not all(0 <= rate < 1 for rate in fmr):
        raise PolytraitError("an FMR is a share from 0 to under 1, such as 0.001 for 0.1%")
    if scores is None and genuine is not None and impostor is not None:
        sides = [
            read_list(side, failure=failure)
            if isinstance(side, str | os.PathLike)
            else np.ravel(side).astype(float)
            for side in (genuine, impostor)
        ]
        values = np.concatenate(sides)[:, None]
        rows = np.arange(len(values), dtype=np.int32)
        name = str(genuine) if isinstance(genuine, str | os.PathLike) else "scores"
        pairs, people = Pairs(values, rows, rows, rows < len(sides[0])), None
    elif scores is not None and genuine is None and impostor is None:
        scores = scores.scores if isinstance(scores, Fused) else scores
        found = (
            scores if isinstance(scores, ScoreSet) else read_scores(scores, probes=probes, failure=failure)
        )
        _refuse_without_mates(found, found)
        name, pairs, people = found.matchers[0], found.pairs, found.probe_people
    else:
        raise PolytraitError("give either a score file, or both --genuine and --impostor")
    pairs = pairs.with_scores(-pairs.scores) if distance else pairs
    return measure(name, pairs, people, fmrs=fmr, skip_failures=skip_failures, seed=seed)
