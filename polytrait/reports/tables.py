"""Results as tables. The HTML, the CSV files and the JSON all show these."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from polytrait.reports import paper
from polytrait.reports.results import Results
from polytrait.scores.curves import MOST_RANKS
from polytrait.scores.decisions import Decisions, Share

Cell: TypeAlias = str | int | float | Share | None

_MEASURES = ("right", "rank-1", "strangers accepted", "enrolled refused", "wrong name")

_MOST_IN_A_MATRIX = 500


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def flattened(self) -> "Table":
        """With each share spread over five plain columns."""
        if not any(isinstance(cell, Share) for cell in self.rows[0]):
            return self
        parts = (" count", " total", " %", " low", " high")
        heads = zip(self.columns, self.rows[0], strict=True)
        columns = [
            name + part for name, cell in heads for part in (parts if isinstance(cell, Share) else [""])
        ]
        return Table(
            self.name, columns, [[plain for cell in row for plain in _spread(cell)] for row in self.rows]
        )


def _spread(cell: Cell) -> Sequence[Cell]:
    if not isinstance(cell, Share):
        return [cell]
    if cell.percent is None:
        return [0, 0, None, None, None]
    return [cell.count, cell.total, *(round(figure, 2) for figure in (cell.percent, *cell.interval))]


def _measures(decisions: Decisions) -> list[Cell]:
    return [
        decisions.right,
        decisions.rank_1,
        decisions.strangers_accepted,
        decisions.refused,
        decisions.misnamed,
    ]


def labels(results: Results) -> list[str]:
    """The people, then a word for unknown that is nobody's id."""
    unknown = "(unknown)"
    while unknown in results.people:
        unknown = f"({unknown})"
    return [*results.people, unknown]


def accuracy(results: Results) -> Table:
    rows = [
        [
            name,
            results.settings[name].method,
            paper.stated(name),
            *_measures(outcome.decisions),
            outcome.unusable,
        ]
        for name, outcome in results.outcomes.items()
    ]
    return Table("accuracy", ["classifier", "method", "paper states", *_MEASURES, "unusable"], rows)


def weights(results: Results) -> Table:
    if results.fpir:
        bases: list[list[Cell]] = [
            [n, s.method, s.people, s.held_out, s.basis or ""] for n, s in results.settings.items()
        ]
        return Table(
            "weights", ["classifier", "method", "people", "held-out right", "the promise rests on"], bases
        )
    rows: list[list[Cell]] = [
        [n, s.method, s.people, s.threshold, s.held_out, s.weight] for n, s in results.settings.items()
    ]
    return Table("weights", ["classifier", "method", "people", "threshold", "held-out right", "weight"], rows)


def times(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [name, round(results.settings[name].training_seconds, 3), round(outcome.seconds, 4)]
        for name, outcome in results.outcomes.items()
    ]
    return Table("times", ["classifier", "training seconds", "recognition seconds"], rows)


def is_large(results: Results) -> bool:
    """Whether there are too many people for a row and a column each."""
    return len(results.people) > _MOST_IN_A_MATRIX


def per_person(results: Results) -> Table:
    rows: list[list[Cell]] = []
    for name, outcome in results.outcomes.items():
        figures = outcome.decisions.per_person(len(results.people)).tolist()
        for person, (attempts, *shares) in zip(labels(results), figures, strict=True):
            if not (is_large(results) and math.isnan(shares[-1])):
                rows.append(
                    [name, person, int(attempts), *(None if math.isnan(s) else round(s, 4) for s in shares)]
                )
    return Table("per-person", ["classifier", "person", "attempts", "precision", "recall", "F-score"], rows)


def confusion(results: Results, name: str) -> Table:
    people, decisions = labels(results), results.outcomes[name].decisions
    if is_large(results):
        cells: list[list[Cell]] = [
            [people[r], people[c], count] for r, c, count in decisions.cells(len(results.people))
        ]
        return Table(f"confusion-{name}", ["truth", "answer", "attempts"], cells)
    matrix = decisions.confusion(len(results.people)).tolist()
    rows = [[person, *counts] for person, counts in zip(people, matrix, strict=True)]
    return Table(f"confusion-{name}", ["truth \\ answer", *people], rows)


def sweeps(results: Results) -> Table:
    rows = [
        [trait, threshold, int(clusters), between, within, ratio, *sweep.plateau.tolist()]
        for trait, sweep in results.sweeps.items()
        for (threshold, clusters, between, within), ratio in zip(
            sweep.rows.tolist(), sweep.ratios.tolist(), strict=True
        )
    ]
    return Table(
        "moca-sweep", ["trait", "threshold", "clusters", "S_b", "S_w", "S_b / S_w", "T1", "T2"], rows
    )


def voting(results: Results) -> Table:
    rows = [
        [name, rule, *_measures(outcomes[name].decisions)]
        for name in results.majority
        if results.settings[name].is_group
        for rule, outcomes in (
            (results.settings[name].method, results.outcomes),
            ("majority", results.majority),
        )
    ]
    return Table("voting", ["classifier", "rule", *_MEASURES], rows)


def all_classifiers(results: Results) -> Table:
    rows = [
        [
            name,
            scorer,
            "yes" if scorer == results.settings[name].method else "",
            *_measures(outcomes[name].decisions),
        ]
        for name in results.outcomes
        if not results.settings[name].is_group
        for scorer, outcomes in results.alternatives.items()
    ]
    return Table("all-classifiers", ["trait", "method", "paper's choice", *_MEASURES], rows)


def recipes(results: Results) -> Table:
    both = [results, results.beside] if results.beside else []
    rows = [
        [name, one.recipe, one.settings[name].method, *_measures(one.outcomes[name].decisions)]
        for name in results.outcomes
        if all(name in one.outcomes for one in both)
        for one in both
    ]
    return Table("recipes", ["classifier", "recipe", "method", *_MEASURES], rows)


def without(results: Results) -> Table:
    outcomes = {"nothing": list(results.outcomes.values())[-1], **results.without} if results.without else {}
    rows = [[trait, *_measures(o.decisions), o.trials.usual_genuine] for trait, o in outcomes.items()]
    return Table("without", ["without", *_MEASURES, "true person's median score"], rows)


def promise(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [name, f"{rate:g}", outcome.trials.strangers_named(rate), outcome.trials.identified(rate)]
        for name, outcome in reversed(list(results.outcomes.items()) if results.fpir else [])
        for rate in (0.001, 0.01, 0.1)
    ]
    return Table("promise", ["classifier", "fpir", "strangers above", "enrolled first and above"], rows)


def reliability(results: Results) -> Table:
    final = list(results.outcomes.values())[-1]
    bands = final.trials.reliability(final.decisions.answers == final.decisions.truth) if results.fpir else []
    return Table(
        "reliability", ["mean confidence", "right"], [[round(mean, 4), share] for mean, share in bands]
    )


def curves(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [name, curve, float(f"{x:.4g}"), round(y, 5)]
        for name, outcome in results.outcomes.items()
        for curve, points in (
            ("CMC", outcome.trials.cumulative_match(min(len(results.people), MOST_RANKS))),
            ("DET", outcome.trials.detection_errors()),
            ("open set", outcome.trials.open_set()),
        )
        for x, y in zip(*(axis.tolist() for axis in points), strict=True)
        if not math.isnan(y)
    ]
    return Table("curves", ["classifier", "curve", "x", "y"], rows)


def all_tables(results: Results) -> Iterator[Table]:
    """Those that have rows."""
    makers = (
        accuracy,
        recipes,
        without,
        promise,
        reliability,
        curves,
        voting,
        all_classifiers,
        times,
        per_person,
        sweeps,
        weights,
    )
    yield from (table for make in makers if (table := make(results)).rows)
    yield from (confusion(results, name) for name in results.outcomes)
