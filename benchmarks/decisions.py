"""Whether answers can be trusted: the promise, attempts of few or mixed traits, and pictures of nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tasks import TASKS
from polytrait.datasets.samples import Attempt, Sample
from polytrait.datasets.sources import read_source
from polytrait.pipeline.answering import Request, answer
from polytrait.pipeline.extraction import Evidence, Extracted, extract, gather_evidence
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.model import Model
from polytrait.pipeline.recipe import Recipe, load_recipe
from polytrait.pipeline.training import extract_enrolment
from polytrait.scores.decisions import Share
from polytrait.superclassifiers.opinions import Question
from polytrait.work import run_all

SIZES = {1: 6, 2: 6, 5: 4, 20: 2, None: 1}  # people enrolled, and how many such galleries are drawn
RATE = 0.01
STRANGERS_A_GALLERY = 250
DRAWS = 600


@dataclass(frozen=True)
class Study:
    """A manifest's samples, read once."""

    recipe: Recipe
    enrolment: Sequence[Extracted]
    probes: Sequence[Evidence]

    @classmethod
    def of(cls, manifest: Path, traits: Iterable[str] | None = None) -> "Study":
        dataset = read_source(manifest)
        recipe = load_recipe("standard").settled(dataset.enrolled_traits())
        if traits:
            recipe = Recipe(recipe.name, {trait: recipe.traits[trait] for trait in traits}, recipe.fusion)
        probes = gather_evidence(dataset.attempts(), recipe, recipe.traits)
        return cls(recipe, list(extract_enrolment(dataset, recipe)), list(probes))


def _owner(evidence: Evidence) -> str:
    return evidence.attempt.samples[0].person


def _names(model: Model, probes: Sequence[Evidence], fpir: float = Question().fpir) -> list[str | None]:
    request = Request(model, model.classifiers, Question(fpir), 1)
    return list(run_all(lambda evidence: answer(request, evidence).person, probes, None, on="threads"))


def count(model: Model, probes: Sequence[Evidence], fpir: float = Question().fpir) -> Counter[str]:
    counts: Counter[str] = Counter()
    for evidence, name in zip(probes, _names(model, probes, fpir), strict=True):
        kind = "enrolled" if _owner(evidence) in model.people else "strangers"
        outcome = "unnamed" if name is None else "right" if name == _owner(evidence) else "wrong"
        counts.update([kind, f"{kind} {outcome}"])
    return counts


def summary(counts: Counter[str]) -> str:
    named, right = (
        Share(counts["strangers wrong"], counts["strangers"]),
        Share(counts["enrolled right"], counts["enrolled"]),
    )
    return (
        f"strangers named {named} ({named.percent or 0:.2f}%), "
        f"identified {right} ({right.percent or 0:.1f}%), misnamed {counts['enrolled wrong']}"
    )


def promise_on(study: Study) -> dict[int | None, Counter[str]]:
    random, counts = np.random.default_rng(0), {}
    people = sorted({result.sample.person for result in study.enrolment})
    for size, galleries in SIZES.items():
        counts[size] = Counter()
        for _ in range(galleries if (size or 0) < len(people) else 0):
            chosen = set(random.choice(people, size or len(people), replace=False))
            model = fit_model(study.recipe, [r for r in study.enrolment if r.sample.person in chosen], 0)
            strangers = [evidence for evidence in study.probes if _owner(evidence) not in chosen]
            strangers = [strangers[n] for n in random.permutation(len(strangers))[:STRANGERS_A_GALLERY]]
            counts[size] += count(
                model, [*(e for e in study.probes if _owner(e) in chosen), *strangers], RATE
            )
    return counts


def measure_promise(data: Path) -> None:
    print(f"\nSingle traits at fpir {RATE}: percent of strangers named / of enrolled people identified")
    print(f"  {'people enrolled':24}{''.join(str(size or 'all').rjust(14) for size in SIZES)}")
    pooled = {size: Counter() for size in SIZES}
    for task in TASKS:
        counts = promise_on(Study.of(data / f"{task.manifest}.csv", [task.trait]))
        print(f"  {task!s:24}{''.join(f'{_cell(c):>14}' for c in counts.values())}", flush=True)
        pooled = {size: pooled[size] + counts[size] for size in SIZES}
    for size, total in pooled.items():
        print(f"  pooled, {size or 'all'}: {summary(total)}")
    print("  Targets: at most 1% named; 90% identified with all enrolled, and 85% with 2, 5 and 20.")


def _cell(counts: Counter[str]) -> str:
    shares = (
        Share(counts["strangers wrong"], counts["strangers"]),
        Share(counts["enrolled right"], counts["enrolled"]),
    )
    return " / ".join("-" if share.percent is None else f"{share.percent:.1f}" for share in shares)


def _joined(samples: Sequence[Extracted]) -> Evidence:
    return Evidence(Attempt("drawn", [result.sample for result in samples]), samples)


def measure_cohort(study: Study, name: str) -> None:
    print(f"\nDecisions on {name}, by default")
    model, random = fit_model(study.recipe, study.enrolment, 0), np.random.default_rng(0)
    print(f"  all traits: {summary(count(model, study.probes))}")
    for pictures, target in ((3, " (target 98%)"), (2, "")):
        drawn = [study.probes[n].samples for n in random.integers(len(study.probes), size=2 * DRAWS)]
        few = [
            _joined([samples[n] for n in random.permutation(len(samples))[:pictures]]) for samples in drawn
        ]
        print(f"  any {pictures} pictures: {summary(count(model, few))}{target}")

    known = [evidence for evidence in study.probes if _owner(evidence) in model.people]
    for title, most in (("half each", None), ("one trait each", 2)):
        mixed = []
        while len(mixed) < DRAWS:
            pair = [known[n] for n in random.integers(len(known), size=2)]
            own = [{result.sample.trait: result for result in evidence.samples} for evidence in pair]
            traits = random.permutation(sorted(own[0].keys() & own[1].keys()))[:most]
            if _owner(pair[0]) != _owner(pair[1]):
                mixed.append(_joined([own[n % 2][trait] for n, trait in enumerate(traits)]))
        print(f"  two people, {title}: {sum(map(bool, _names(model, mixed)))}/{DRAWS} accepted")

    junk = list(
        run_all(
            lambda s: _joined([extract(s, recipe=study.recipe, traits=model.classifiers)]),
            _junk(study),
            None,
            on="threads",
        )
    )
    print(f"  blank, noise and wrong-trait pictures: {sum(map(bool, _names(model, junk)))}/{len(junk)} named")


def _junk(study: Study) -> list[Sample]:
    random = np.random.default_rng(0)
    pictures = [np.full((300, 400), level, np.uint8) for level in (0, 128, 255)]
    for blur in (0.1, 0.1, 1, 2, 3, 5, 8, 12):
        noise = cv2.GaussianBlur(random.random((300, 400)), (0, 0), blur)
        pictures.append(cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8))
    labels = sorted({result.sample.trait for result in study.enrolment})
    junk = [Sample(label, (picture,), "") for label in labels for picture in pictures]
    for result in (result for evidence in study.probes[:60:4] for result in evidence.samples):
        frames = result.sample.read()
        others = (label for label in labels if label.split("-")[-1] != result.sample.trait.split("-")[-1])
        junk += [Sample(label, (frames[len(frames) // 2],), "") for label in others]
    return junk
