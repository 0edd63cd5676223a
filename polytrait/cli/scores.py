"""The commands that work on score files."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import polytrait
from polytrait.cli.options import AsJson, Seed
from polytrait.cli.terminal import count, notes, say, table
from polytrait.errors import PolytraitError
from polytrait.files import refuse_overwriting, write_csv
from polytrait.fusion import DEFAULT_FOLDS, DEFAULT_METHOD, EVERY_METHOD

if TYPE_CHECKING:
    from polytrait.pipeline.workbench import Ranked
    from polytrait.scores.metrics import Estimate, Metrics

Probes = Annotated[Literal["rows", "columns"], typer.Option(help="Where a matrix has its probes.")]
Failure = Annotated[list[str] | None, typer.Option(metavar="VALUE", help="A value that stands for no score.")]
Files = list[Path] | None


def fuse(
    scores: Annotated[list[Path], typer.Argument(metavar="SCORES...", help="One file for each matcher.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The fused scores; for `all`, the table."),
    ] = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="M", help="See `polytrait methods`. `all` ranks them; a tree is `sum(max(a,b),c)`."
        ),
    ] = DEFAULT_METHOD,
    normalise: Annotated[
        str | None, typer.Option(metavar="N", help="Such as min-max, z-score or tanh.")
    ] = None,
    weights: Annotated[str | None, typer.Option(metavar="A,B", help="For a weighted method.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Another of the method's.")
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(metavar="K", help=f"By the probe's person; {DEFAULT_FOLDS} if the method learns."),
    ] = None,
    train: Annotated[
        Files, typer.Option(metavar="FILE", help="Fit on these instead, one for each matcher.")
    ] = None,
    probes: Probes = "rows",
    distance: Annotated[Files, typer.Option(metavar="FILE", help="One in which lower is more alike.")] = None,
    failure: Failure = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Fuse matchers' scores into one bob CSV file, or rank every method on them."""
    options: dict[str, Any] = {
        name: value for name, value in (("normalise", normalise), ("weights", weights)) if value
    }
    options |= {name.strip(): value for name, _, value in (one.partition("=") for one in option or ())}
    shared: dict[str, Any] = {"folds": folds, "train": train or (), "probes": probes, "seed": seed}
    shared |= {"distance": distance or (), "failure": failure or ()}
    if clash := options.keys() & {*shared, "method", "scores", "output"}:
        raise PolytraitError(f"{clash.pop()} is not a method's option")
    if method.lower() == EVERY_METHOD:
        if options:
            raise PolytraitError(
                f"--method {EVERY_METHOD} runs each method with its defaults, and takes no options"
            )
        if output:
            refuse_overwriting(output, [*scores, *(train or ())])
        with polytrait.show_progress():
            _show_ranking(polytrait.compare_methods(scores, **shared), output, as_json)
        return
    if output is None:
        raise PolytraitError("name the file to write with -o")
    fused = polytrait.fuse(scores, output, method=method, **shared, **options)
    found = fused.scores
    summary = {"method": fused.method, "folds": fused.folds, "pairs": len(found.pairs), "notes": fused.notes}
    if as_json:
        print(json.dumps(summary))
        return
    say(
        f"Fused {count(len(scores), 'matcher', 'matchers')} by {fused.method}"
        f"{f' in {fused.folds} folds' if fused.folds > 1 else ''} into {output}: {len(found.pairs)} pairs "
        f"of {len(found.probes)} probes and {len(found.references)} references"
    )
    notes(fused.notes)


def methods() -> None:
    """List the methods and normalisers that `fuse` knows."""
    from polytrait.fusion.methods import METHODS, options_of
    from polytrait.fusion.normalisers import NORMALISERS

    rows = (
        [
            name,
            family,
            "yes" if method.is_plain else "",
            ", ".join(f"{o}={value}" if (value := getattr(method, o)) else o for o in options_of(method)),
        ]
        for name, (family, method) in METHODS.items()
    )
    table(["method", "family", "in recipes", "options"], rows, bold=[DEFAULT_METHOD])
    say(f"\nNormalisers: {', '.join(NORMALISERS)}")


def _headline(result: Metrics) -> dict[str, Estimate]:
    return {"EER": result.eer} | {f"FNMR at {100 * fmr:g}%": e for fmr, e in result.fnmr_at_fmr.items()}


def _show_ranking(ranking: Sequence[Ranked], output: Path | None, as_json: bool) -> None:
    figures = [{name: e.value for name, e in _headline(row.metrics).items()} for row in ranking]
    for own, row in zip(figures, ranking, strict=True):
        own |= {"rank-1 error": 100 - row.metrics.cmc[1].value} if row.metrics.cmc else {}
    columns = ["method", "family", *figures[0]]
    rows = [
        [row.name, row.family, *(f"{v:.2f}" for v in own.values())]
        for row, own in zip(ranking, figures, strict=True)
    ]
    if output:
        write_csv(output, [columns, *rows])
    if as_json:
        for row in ranking:
            print(json.dumps({"method": row.name, "family": row.family} | json.loads(row.metrics.to_json())))
        return
    table(columns, rows, bold=[DEFAULT_METHOD])
    genuine = ranking[0].metrics.genuine
    say(f"\nIn percent. One error in {genuine} genuine pairs is {100 / genuine:.2f}.")


def metrics(
    scores: Annotated[Files, typer.Argument(metavar="SCORES...", help="One file for each system.")] = None,
    genuine: Annotated[
        Path | None, typer.Option(metavar="FILE", help="pyeer's list of genuine scores.")
    ] = None,
    impostor: Annotated[Path | None, typer.Option(metavar="FILE", help="And its list of impostors'.")] = None,
    plot: Annotated[
        Path | None, typer.Option("--plot", "-o", metavar="FILE", help="Draw DET, ROC, CMC and histograms.")
    ] = None,
    fmr: Annotated[
        list[float] | None,
        typer.Option(metavar="RATE", help="Give the FNMR here; 0.01, 0.001 and 0.0001 by default."),
    ] = None,
    probes: Probes = "rows",
    distance: Annotated[bool, typer.Option("--distance", help="Lower is more alike.")] = False,
    failure: Failure = None,
    skip_failures: Annotated[
        bool, typer.Option("--skip-failures", help="Leave out pairs without a score, as bob does.")
    ] = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure scores: EER, FNMR, AUC, Cllr, CMC and open-set rates, with 95% intervals."""
    shared: dict[str, Any] = {"probes": probes, "distance": distance, "failure": failure or (), "seed": seed}
    shared |= {"genuine": genuine, "impostor": impostor, "skip_failures": skip_failures} | (
        {"fmr": fmr} if fmr else {}
    )
    results = [polytrait.metrics(path, **shared) for path in scores or ()] or [polytrait.metrics(**shared)]
    if plot:
        polytrait.draw_metrics(results, plot)
    for number, result in enumerate(results):
        if as_json:
            print(result.to_json())
        else:
            _show_metrics(result, "\n" if number else "")


def _show_metrics(result: Metrics, gap: str) -> None:
    people = "" if result.people is None else f", from {count(result.people, 'person', 'people')}"
    say(
        f"{gap}{result.name}: {result.genuine} genuine and {result.impostors} impostor scores{people}\n",
        "bold",
    )
    shares = {name.replace("at", "at FMR"): e for name, e in _headline(result).items()}
    shares |= {f"within rank {rank}": e for rank, e in result.cmc.items()}
    shares |= {f"FNIR at FPIR {100 * fpir:g}%": e for fpir, e in result.fnir_at_fpir.items()}
    rows = [[name, f"{e.value:.3f}%", "{:.3f} to {:.3f}".format(*e.interval)] for name, e in shares.items()]
    rows += [
        [name, f"{e.value:.5f}", "{:.5f} to {:.5f}".format(*e.interval)]
        for name, e in (("AUC", result.auc), ("Cllr", result.cllr))
    ]
    table(["measure", "value", "95% interval"], [*rows, ["least Cllr", f"{result.least_cllr:.5f}", ""]])
    notes(result.notes)
