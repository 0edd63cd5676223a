"""Showing the results of the commands that work on galleries."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from polytrait.cli.terminal import count, notes, say, table
from polytrait.pipeline.answers import NO_SAMPLE, NOT_CHOSEN

if TYPE_CHECKING:
    from polytrait.datasets.samples import Dataset
    from polytrait.pipeline.answers import Answer, GroupAnswer, TraitAnswer
    from polytrait.pipeline.demonstration import Demo
    from polytrait.pipeline.description import GalleryInfo, Person
    from polytrait.pipeline.enrolment import Enrolment
    from polytrait.pipeline.inspection import Inspection
    from polytrait.pipeline.training import Training
    from polytrait.reports.results import Results
    from polytrait.scores.decisions import Share


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _share(share: Share) -> str:
    return "" if share.percent is None else f"{share.percent:5.1f}% {share}"


def _interval(share: Share) -> str:
    return "{:.0f}-{:.0f}".format(*share.interval) if share.total else ""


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
    say(f"{result.attempt}: {_verdict(result)}\n", "bold yellow" if result.person is None else "bold green")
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
    table(
        ["voter", "answer", "closest", "score", "threshold", "adds", "quality", "problem"],
        rows,
        bold=result.groups,
    )
    if result.candidates:
        say()
        table(["candidate", "score"], ([c.person, _number(c.score)] for c in result.candidates))


def batch(results: Iterable[Answer], as_json: bool) -> None:
    if as_json:
        for result in results:
            answer(result, as_json)
        return
    for result in results:
        say(f"{result.attempt}: {_verdict(result)}", "bold")
        voters: dict[str, TraitAnswer | GroupAnswer] = {**result.traits, **result.groups}
        if votes := [
            f"{name} {_vote(v.person, v.score)}" for name, v in voters.items() if v.score is not None
        ]:
            say(f"  {', '.join(votes)}")
        for name, trait in result.traits.items():
            if trait.problem not in {None, NO_SAMPLE, NOT_CHOSEN}:
                say(f"  {name}: {trait.problem}", "yellow")


def training(result: Training, gallery: Path) -> None:
    for warning in result.warnings:
        say(warning, "yellow")
    people, samples = (
        count(len(result.people), "person", "people"),
        count(result.samples, "sample", "samples"),
    )
    say(f"Enrolled {people} from {samples} into {gallery}")


def enrolment(result: Enrolment, gallery: Path, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(result)))
        return
    for warning in result.warnings:
        say(warning, "yellow")
    samples, people = count(result.added, "sample", "samples"), count(result.people, "person", "people")
    done = (
        f"Enrolled {result.person} from {samples}" if result.is_new else f"Added {samples} of {result.person}"
    )
    say(f"{done}; {gallery} holds {people}")


def removal(person: str, gallery: Path) -> None:
    say(f"Erased {person} from {gallery}")


def info(result: GalleryInfo, gallery: Path, listed: Sequence[Person]) -> None:
    people = count(len(result.people), "person", "people")
    samples = count(sum(sum(counts.values()) for counts in result.people.values()), "sample", "samples")
    say(f"{gallery}: {people}, {samples}, recipe {result.recipe}, format {result.format_version}\n")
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
    table(
        ["voter", "method", "people", "threshold", "held-out right", "weight", "the promise rests on"],
        rows,
        bold=groups,
    )
    if listed:
        say()
        held = (
            [p.person, p.alias, ", ".join(f"{n} {trait}" for trait, n in p.samples.items())] for p in listed
        )
        table(["person", "alias", "samples"], held)
    notes(result.notes)


def results(result: Results, folder: Path) -> None:
    from polytrait.reports.paper import stated

    decisions = {name: outcome.decisions for name, outcome in result.outcomes.items()}
    rows = (
        [name, _share(d.right), _interval(d.right), stated(name), _share(d.rank_1), str(d.strangers_accepted)]
        for name, d in decisions.items()
    )
    groups = (name for name, setting in result.settings.items() if setting.is_group)
    table(["classifier", "right", "95% CI", "paper states", "rank-1", "strangers named"], rows, bold=groups)
    if other := result.beside:
        say(f"\nThe {other.recipe} recipe on the same samples:")
        rows = (
            [name, other.settings[name].method, _share(d.right), _share(d.rank_1), str(d.strangers_accepted)]
            for name, d in ((name, outcome.decisions) for name, outcome in other.outcomes.items())
        )
        table(
            ["classifier", "method", "right", "rank-1", "strangers named"],
            rows,
            bold=list(other.outcomes)[-1:],
        )
    unusable = (
        [f"Problems with samples, listed in the report: {len(result.problems)}"] if result.problems else []
    )
    notes([*result.notes, *unusable])
    say(f"\nReport: {folder / 'report.html'}")


def cohort(dataset: Dataset) -> None:
    people = {sample.person for sample in dataset.samples}
    strangers = people - {sample.person for sample in dataset.enrolment()}
    attempts = len(dataset.attempts())
    say(f"Wrote {dataset.name}: {len(people)} people ({len(strangers)} unknown), {attempts} attempts")
    notes(dataset.notes)


def inspection(result: Inspection, output: Path) -> None:
    if result.problem:
        say(f"{result.title}: {result.problem}", "yellow")
    say(f"Drew {len(result.stages)} steps into {output}")


def demo(result: Demo) -> None:
    for title, found in zip(("An enrolled person", "A stranger"), result.answers, strict=True):
        say(f"\n{title}:")
        answer(found)
    say("\nAll attempts:")
    results(result.results, result.report.parent)
    say(f"Try: polytrait identify {shlex.join([str(result.gallery), str(result.attempts[0])])}")
