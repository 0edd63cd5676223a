"""Charts of error curves, and of how well the promise and the confidence hold."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from polytrait.reports.results import Results
from polytrait.scores.curves import MOST_RANKS, RATES, Trials
from polytrait.scores.decisions import Share

PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.4g}%")


def draw_curves(results: Results) -> Figure:
    figure = Figure(figsize=(11, 4.1), layout="constrained")
    cmc, det, open_set = figure.subplots(1, 3)
    for name, trials, style in _lines(results):
        cmc.plot(*trials.cumulative_match(min(max(len(results.people), 2), MOST_RANKS)), label=name, **style)
        det.plot(*trials.detection_errors(), **style)
        open_set.plot(*trials.open_set(), **style)
    cmc.set(title="CMC", xlabel="rank", ylabel="true person within that rank")
    cmc.xaxis.set_major_locator(MaxNLocator(integer=True))
    det.set(title="DET", xlabel="false matches", ylabel="false non-matches")
    open_set.set(title="Open set", xlabel="strangers named (FPIR)", ylabel="enrolled not identified (FNIR)")
    for axes in (det, open_set):
        least = min((line.get_xydata()[0, 0] for line in axes.lines if len(line.get_xydata())), default=0.01)
        axes.set(xscale="log", xlim=(min(least, 0.1), 1))
        # Linear near zero, so that a classifier with no errors still shows.
        axes.set_yscale("symlog", linthresh=0.01, linscale=0.5)
        axes.set_ylim(-0.001, 1)
        axes.xaxis.set_major_formatter(PERCENT)
    tidy(cmc, det, open_set)
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure


def _lines(results: Results) -> Iterator[tuple[str, Trials, dict[str, Any]]]:
    *others, final = results.outcomes
    for number, name in enumerate(name for name in others if not results.settings[name].is_group):
        yield name, results.outcomes[name].trials, {"color": f"C{number}", "linewidth": 1.2}
    yield final, results.outcomes[final].trials, {"color": "black", "linewidth": 2.2}


def draw_trust(results: Results) -> Figure:
    figure = Figure(figsize=(9, 3.9), layout="constrained")
    promise, reliability = figure.subplots(1, 2)
    outcome = list(results.outcomes.values())[-1]
    rates = RATES[10:-2:3]
    _points(promise, [(rate, outcome.trials.strangers_named(rate)) for rate in rates])
    promise.plot(RATES, RATES, "--", color="grey", label="promised")
    promise.set(
        title="The promise", xlabel="fpir asked for", ylabel="strangers who score high enough", xscale="log"
    )
    promise.set_yscale("symlog", linthresh=0.001, linscale=0.5)
    promise.set(xlim=(rates[0] / 1.5, 0.7), ylim=(-0.0002, 1))
    _points(reliability, outcome.trials.reliability(outcome.decisions.answers == outcome.decisions.truth))
    reliability.plot([0, 1], [0, 1], "--", color="grey", label="as stated")
    reliability.set(title="Reliability", xlabel="confidence", ylabel="answers that were right")
    for axes in (promise, reliability):
        axes.xaxis.set_major_formatter(PERCENT)
        axes.legend(frameon=False, loc="upper left")
    tidy(promise, reliability)
    return figure


def _points(axes: Axes, points: list[tuple[float, Share]]) -> None:
    rows = [
        (x, share.count / share.total, *np.divide(share.interval, 100)) for x, share in points if share.total
    ]
    xs, ys, lows, highs = np.reshape(rows, (-1, 4)).T
    axes.vlines(xs, lows, highs, color="C0", linewidth=1, alpha=0.5)
    axes.plot(xs, ys, "o", color="C0", markersize=5, label="observed, with 95% interval")


def tidy(*charts: Axes) -> None:
    for axes in charts:
        axes.yaxis.set_major_formatter(PERCENT)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
