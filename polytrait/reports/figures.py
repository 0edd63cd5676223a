"""Charts and sheets of pictures. They never touch pyplot's global state."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from polytrait.errors import PolytraitError
from polytrait.files import replacing
from polytrait.preprocessing.chain import Stage
from polytrait.reports import paper
from polytrait.reports.results import Results

_BLUE, _ORANGE, _GREY = "#1f5fa8", "#d9730d", "#5c6470"
_FORMATS = ("png", "jpg", "jpeg", "webp", "pdf", "svg")


def draw_stages(stages: Sequence[Stage], title: str, problem: str | None) -> Figure:
    rows = max(1, -(-len(stages) // 5))
    columns = max(1, -(-len(stages) // rows))
    figure = Figure(figsize=(max(7, 2.7 * columns), 3.2 * rows + 0.4), layout="constrained")
    figure.suptitle(f"{title}\nStopped: {problem}" if problem else title, parse_math=False)
    for number, stage in enumerate(stages, 1):
        axes = figure.add_subplot(rows, columns, number, xticks=[], yticks=[])
        if stage.view.ndim == 1:
            axes.plot(stage.view, color=_BLUE, linewidth=0.3)
            axes.set_box_aspect(0.75)
            size = f"{len(stage.view)} values"
        else:
            axes.imshow(stage.view, cmap="gray", vmin=0, vmax=255)
            size = f"{stage.view.shape[1]} x {stage.view.shape[0]}"
        axes.set_title(f"{number}. {stage.name}\n{size}", fontsize=10)
        axes.set_anchor("N")
    return figure


def draw_accuracy(results: Results) -> Figure:
    figure = Figure(figsize=(9, 1.1 + 0.34 * len(results.outcomes)), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 101), xlabel="percent, with 95% interval")
    decisions = [outcome.decisions for outcome in results.outcomes.values()]
    for label, shares, offset, colour in (
        ("right decisions", [d.right for d in decisions], -0.15, _BLUE),
        ("rank-1", [d.rank_1 for d in decisions], 0.15, _ORANGE),
    ):
        points = [
            (n + offset, share.percent, *share.interval) for n, share in enumerate(shares) if share.total
        ]
        rows, percents, lows, highs = np.reshape(np.array(points), (-1, 4)).T
        axes.hlines(rows, lows, highs, color=colour, linewidth=1)
        axes.plot(percents, rows, "o", color=colour, markersize=5, label=label, clip_on=False)
    claims = [claim.percent if (claim := paper.CLAIMS.get(name)) else None for name in results.outcomes]
    axes.plot(
        np.array(claims, float),
        range(len(claims)),
        "|",
        color="black",
        markersize=16,
        label="paper's right decisions",
    )
    axes.set_yticks(range(len(claims)), list(results.outcomes))
    axes.set_ylim(len(claims) - 0.4, -0.6)
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def draw_sweeps(results: Results) -> Figure:
    figure = Figure(figsize=(9, 2.7 * len(results.sweeps)), layout="constrained")
    grid = figure.subplots(len(results.sweeps), 3, squeeze=False)
    for (scatter, ratio, count), (trait, sweep) in zip(grid, results.sweeps.items(), strict=True):
        thresholds, clusters, between, within = sweep.rows.T
        divided = clusters > 1  # a single cluster has no S_b
        scatter.plot(thresholds[divided], between[divided], color=_BLUE, label="$S_b$")
        scatter.plot(thresholds[divided], within[divided], color=_ORANGE, label="$S_w$")
        scatter.legend(frameon=False)
        ratio.plot(thresholds[divided], sweep.ratios[divided], color=_GREY)
        count.plot(thresholds[divided], clusters[divided], color=_GREY)
        for axes, title in ((scatter, "scatter"), (ratio, "$S_b / S_w$"), (count, "clusters")):
            axes.axvspan(*sweep.plateau, color=_BLUE, alpha=0.12, linewidth=0)
            axes.axvline(sweep.plateau.mean(), color=_BLUE, linestyle=":")
            axes.set(title=f"{trait}: {title}", xlabel="threshold")
            axes.spines[["top", "right"]].set_visible(False)
    return figure


def to_png(figure: Figure) -> bytes:
    return _render(figure, "png")


def save_figure(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower().lstrip(".")
    if kind not in _FORMATS:
        raise PolytraitError(f"{path}: the name must end in one of .{', .'.join(_FORMATS)}")
    with replacing(path) as scratch:
        scratch.write_bytes(_render(figure, kind))


def _render(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a file's name may be in any script
        figure.savefig(file, format=kind, dpi=120)
    return file.getvalue()
