"""Showing results in a terminal. Users' text is never read as markup."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from polytrait.pipeline.answers import NO_SAMPLE, NOT_CHOSEN

if TYPE_CHECKING:
    from polytrait.datasets.samples import Dataset
    from polytrait.pipeline.answers import Answer, GroupAnswer, TraitAnswer
    from polytrait.pipeline.demonstration import Demo
    from polytrait.pipeline.description import GalleryInfo
    from polytrait.pipeline.enrolment import Enrolment
    from polytrait.pipeline.inspection import Inspection
    from polytrait.pipeline.training import Training
    from polytrait.reports.results import Results
    from polytrait.scores.decisions import Share

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def _console() -> Console:
    # A file or a pipe has no width to fold lines at.
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000)


def _say(text: str = "", style: str | None = None) -> None:
    _console().print(_CONTROL.sub("?", text), style=style, soft_wrap=True)


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]], *, bold: Iterable[str] = ()) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    rows = list(rows)
    filled = [n for n in range(len(columns)) if any(row[n] for row in rows)]
    for n in filled:
        table.add_column(columns[n], overflow="fold")
    strong = set(bold)
    for row in rows:
        table.add_row(
            *(_CONTROL.sub("?", row[n]) for n in filled), style="bold" if row[0] in strong else None
        )
    _console().print(table)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _share(share: Share) -> str:
    return "" if share.percent is None else f"{share.percent:5.1f}% {share}"


def _interval(share: Share) -> str:
    return "{:.0f}-{:.0f}".format(*share.interval) if share.total else ""


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def _verdict(result: Answer) -> str:
    if result.person is None:
        return f"unknown ({result.reason})"
    return f"{result.person} (confidence {_number(result.confidence)})"


def _vote(person: str | None, score: float | None) -> str:
    return "" if score is None else "unknown" if person is None else person


def answer(result: Answer, as_json: bool = False) -> None:
    if as_json:
        print(result.to_json(), flush=True)
        return
    _say(f"{result.attempt}: {_verdict(result)}\n", "bold yellow" if result.person is None else "bold green")
    rows = [
        [
            name,
            _vote(t.person, t.score),
            t.closest or "",
            _number(t.score),
            _number(t.threshold),
            "" if t.contribution is None else f"{t.contribution:+.1f}",
            "" if t.quality is None else f"{t.quality:.2f}",
            t.problem or "",
        ]
        for name, t in result.traits.items()
    ]
    rows += [
        [name, _vote(g.person, g.score), "", _number(g.score), "", "", "", ""]
        for name, g in result.groups.items()
        if g.score is not None
    ]
    _table(
        ["voter", "answer", "closest", "score", "threshold", "adds", "quality", "problem"],
        rows,
        bold=result.groups,
    )
    if result.candidates:
        _say()
        _table(["candidate", "score"], ([c.person, _number(c.score)] for c in result.candidates))


def batch(results: Iterable[Answer], as_json: bool) -> None:
    if as_json:
        for result in results:
            answer(result, as_json)
        return
    for result in results:
        _say(f"{result.attempt}: {_verdict(result)}", "bold")
        voters: dict[str, TraitAnswer | GroupAnswer] = {**result.traits, **result.groups}
        if votes := [
            f"{name} {_vote(v.person, v.score)}" for name, v in voters.items() if v.score is not None
        ]:
            _say(f"  {', '.join(votes)}")
        for name, trait in result.traits.items():
            if trait.problem not in {None, NO_SAMPLE, NOT_CHOSEN}:
                _say(f"  {name}: {trait.problem}", "yellow")


def training(result: Training, gallery: Path) -> None:
    for warning in result.warnings:
        _say(warning, "yellow")
    people, samples = (
        _count(len(result.people), "person", "people"),
        _count(result.samples, "sample", "samples"),
    )
    _say(f"Enrolled {people} from {samples} into {gallery}")


def enrolment(result: Enrolment, gallery: Path) -> None:
    for warning in result.warnings:
        _say(warning, "yellow")
    samples, people = _count(result.added, "sample", "samples"), _count(result.people, "person", "people")
    done = (
        f"Enrolled {result.person} from {samples}" if result.is_new else f"Added {samples} of {result.person}"
    )
    _say(f"{done}; {gallery} holds {people}")


def removal(person: str, gallery: Path) -> None:
    _say(f"Erased {person} from {gallery}")


def info(result: GalleryInfo, gallery: Path, list_people: bool) -> None:
    people = _count(len(result.people), "person", "people")
    samples = _count(sum(sum(counts.values()) for counts in result.people.values()), "sample", "samples")
    _say(f"{gallery}: {people}, {samples}, recipe {result.recipe}, format {result.format_version}\n")
    rows = (
        [
            name,
            s.method,
            str(s.people),
            _number(s.threshold),
            _share(s.held_out),
            _number(s.weight),
            s.basis or "",
        ]
        for name, s in result.settings.items()
    )
    groups = (name for name, setting in result.settings.items() if setting.is_group)
    _table(
        ["voter", "method", "people", "threshold", "held-out right", "weight", "the promise rests on"],
        rows,
        bold=groups,
    )
    if list_people:
        _say()
        held = (
            [person, ", ".join(f"{n} {trait}" for trait, n in counts.items())]
            for person, counts in result.people.items()
        )
        _table(["person", "samples"], held)
    _notes(result.notes)


def _notes(notes: Sequence[str]) -> None:
    if notes:
        _say("\n" + "\n".join(notes), "yellow")


def results(result: Results, folder: Path) -> None:
    from polytrait.reports.paper import stated

    decisions = {name: outcome.decisions for name, outcome in result.outcomes.items()}
    rows = (
        [name, _share(d.right), _interval(d.right), stated(name), _share(d.rank_1), str(d.strangers_accepted)]
        for name, d in decisions.items()
    )
    groups = (name for name, setting in result.settings.items() if setting.is_group)
    _table(["classifier", "right", "95% CI", "paper states", "rank-1", "strangers named"], rows, bold=groups)
    if other := result.beside:
        _say(f"\nThe {other.recipe} recipe on the same samples:")
        rows = (
            [name, other.settings[name].method, _share(d.right), _share(d.rank_1), str(d.strangers_accepted)]
            for name, d in ((name, outcome.decisions) for name, outcome in other.outcomes.items())
        )
        _table(
            ["classifier", "method", "right", "rank-1", "strangers named"],
            rows,
            bold=list(other.outcomes)[-1:],
        )
    unusable = (
        [f"Problems with samples, listed in the report: {len(result.problems)}"] if result.problems else []
    )
    _notes([*result.notes, *unusable])
    _say(f"\nReport: {folder / 'report.html'}")


def cohort(dataset: Dataset) -> None:
    people = {sample.person for sample in dataset.samples}
    strangers = people - {sample.person for sample in dataset.enrolment()}
    attempts = len(dataset.attempts())
    _say(f"Wrote {dataset.name}: {len(people)} people ({len(strangers)} unknown), {attempts} attempts")
    _notes(dataset.notes)


def inspection(result: Inspection, output: Path) -> None:
    if result.problem:
        _say(f"{result.title}: {result.problem}", "yellow")
    _say(f"Drew {len(result.stages)} steps into {output}")


def demo(result: Demo) -> None:
    for title, found in zip(("An enrolled person", "A stranger"), result.answers, strict=True):
        _say(f"\n{title}:")
        answer(found)
    _say("\nAll attempts:")
    results(result.results, result.report.parent)
    _say(f"Try: polytrait identify {shlex.join([str(result.gallery), str(result.attempts[0])])}")
