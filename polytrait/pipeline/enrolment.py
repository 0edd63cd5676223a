"""Adding and removing people, one at a time."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from polytrait.datasets.samples import Sample, parse_person
from polytrait.datasets.sources import Samples, read_attempt
from polytrait.datasets.synthetic.marking import notes_with_warning
from polytrait.errors import EnrolmentError, NotEnrolledError
from polytrait.files import PathLike
from polytrait.gallery.store import GalleryExistsError, changing, creating
from polytrait.gallery.tables import Reader, Writer
from polytrait.liveness.detector import Detector, Liveness
from polytrait.matchers.rows import Rowwise
from polytrait.pipeline import DEFAULT_RECIPE
from polytrait.pipeline.cascade import Search
from polytrait.pipeline.duplicates import search_for, someone_else
from polytrait.pipeline.extraction import Extracted, extract
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.growing import Held, grown
from polytrait.pipeline.keeping import keep_model, keep_sample, kept_model, kept_recipe, kept_templates
from polytrait.pipeline.large import FEW_PEOPLE, scales, shrunk
from polytrait.pipeline.model import Model
from polytrait.pipeline.recipe import load_recipe
from polytrait.pipeline.training import check_size, current_model, problems_of
from polytrait.superclassifiers.weighing import contributions
from polytrait.traits import feeding
from polytrait.work import run_all

# Up to this many templates, a trait's scorer is fitted afresh, which is quick and learns the most.
_FEW_TEMPLATES = 400
# Up to this many people, a removal fits everything again.
_REFITTED = 150
# A log-likelihood ratio under this says that samples are not of the named person.
_UNLIKE = -2.0


@dataclass(frozen=True)
class Enrolment:
    """What `enroll` did."""

    person: str
    is_new: bool
    added: int  # samples
    people: int  # now in the gallery
    warnings: Sequence[str]
    alias: str  # a random id that stands for them in logs


def enroll(
    gallery: PathLike,
    person: str,
    samples: Samples,
    *,
    replace: bool = False,
    allow_duplicate: bool = False,
    force: bool = False,
    liveness: Liveness = None,
) -> Enrolment:
    """Add a person, or more samples of one. A gallery that does not exist is made, with the default recipe.

    Args:
        gallery: The gallery's file.
        person: Their id.
        samples: A folder of `<trait>/<files>`, or `{trait: samples}` with paths or arrays.
        replace: First erase what the gallery holds of them.
        allow_duplicate: Go ahead though the samples match someone else.
        force: Go ahead without any unusable samples, and though the samples do not match the person's own.
        liveness: A model by which a fake finger refuses the whole enrolment, whatever else is passed.

    Raises:
        EnrolmentError: If it is refused. The gallery is then as it was.
    """
    path = Path(gallery)
    detector = None if liveness is None else Detector.load(liveness)
    request = _Request(
        parse_person(person, path), read_attempt(samples).samples, allow_duplicate, force, detector
    )
    if not path.exists():
        # Should another process make it first, theirs is added to.
        with suppress(GalleryExistsError), creating(path, overwrite=False) as writer:
            return _add(request, _begin(writer), writer)
    with changing(path, erases=replace) as writer:
        model = current_model(writer)
        if replace and writer.samples(name=[request.person]):
            model = _erase(request.person, model, writer)
        return _add(request, model, writer)


def create(gallery: PathLike) -> None:
    """Make a gallery of nobody, with the default recipe."""
    with creating(Path(gallery), overwrite=False) as writer:
        _begin(writer)


def _begin(gallery: Writer) -> Model:
    gallery.set_fact("seed", 0)
    gallery.set_fact("notes", [])
    keep_model(model := Model(load_recipe(DEFAULT_RECIPE), [], {}, {}), gallery)
    return model


def remove(gallery: PathLike, person: str) -> str:
    """Erase a person's name, samples and templates, and what was learned from them. Returns their alias."""
    path = Path(gallery)
    person = parse_person(person, path)
    with changing(path, erases=True) as writer:
        if (alias := writer.aliases([person]).get(person)) is None:
            raise NotEnrolledError(f"{path}: {person} is not enrolled")
        if model := kept_model(writer):
            _erase(person, model, writer)
        else:  # Erasure must not wait on a rebuild, which can fail. The next reader does that.
            writer.delete_person(person)
            writer.empty_cache()
            keep_model(Model(kept_recipe(writer), [], {}, {}), writer)
            writer.set_fact("extractor versions", {})
        mention = re.compile(rf"(?<![\w-]){re.escape(person)}(?![\w-])")
        writer.set_fact("notes", [note for note in writer.fact("notes") if not mention.search(note)])
    return alias


def _erase(person: str, model: Model, gallery: Writer) -> Model:
    gallery.delete_person(person)
    if len(model.people) <= _REFITTED or not scales(model.recipe):
        rest = kept_templates(gallery, model.recipe, gallery.samples())
        keep_model(model := fit_model(model.recipe, rest, gallery.fact("seed")), gallery)
    elif person in model.people:
        traits = list(model.classifiers)
        keep_model(model := shrunk(model, person, gallery, gallery.fact("seed")), gallery, traits)
    return model


@dataclass(frozen=True)
class _Request:
    person: str
    samples: Sequence[Sample]
    allow_duplicate: bool
    force: bool
    detector: Detector | None


def _add(request: _Request, model: Model, gallery: Writer) -> Enrolment:
    person = request.person
    check_size(
        gallery.path, model.recipe, gallery.counts() + Counter(sample.trait for sample in request.samples)
    )
    model = replace(model, recipe=model.recipe.settled({sample.trait for sample in request.samples}))
    read = partial(
        extract, recipe=model.recipe, traits=model.recipe.traits, keep=True, detector=request.detector
    )
    results = list(run_all(read, [replace(sample, person=person) for sample in request.samples], None))
    if spoof := next((result.spoof for result in results if result.spoof), None):
        raise EnrolmentError(spoof)
    problems = [problem for result in results for problem in problems_of(result)]
    usable = [result for result in results if result.templates]
    if not usable or (len(usable) < len(results) and not request.force):
        first = next(problems_of(result)[0] for result in results if not result.templates)
        raise EnrolmentError(first + ("; pass --force to enrol the usable samples" if usable else ""))

    have = {(sample.trait, sample.digest) for sample in gallery.samples(name=[person])}
    new = list({key: r for r in usable if (key := (r.sample.trait, r.digest)) not in have}.values())
    warnings = [*model.recipe.warnings, *(f"Not used: {problem}" for problem in problems)]
    if copies := len(usable) - len(new):
        warnings.append(f"Copies of enrolled samples, which were left out: {copies}.")
    if new:
        number = model.people.index(person) if person in model.people else None
        searched = search_for(model, new, number)
        warnings += _check_identity(request, number, new, searched, gallery)
        model = _fit(model, person, new, searched, gallery)
        gallery.set_fact("notes", notes_with_warning(gallery.fact("notes"), model.people))
    return Enrolment(
        person, not have, len(new), len(model.people), warnings, gallery.aliases([person])[person]
    )


def _check_identity(
    request: _Request, number: int | None, new: Sequence[Extracted], searched: Search, gallery: Reader
) -> list[str]:
    """Raises, unless told to go ahead; then the objection is a warning."""
    person, copies = request.person, gallery.samples(digest=[result.digest for result in new])
    other = next((sample.person for sample in copies if sample.person != person), None)
    other = other or someone_else(searched, number)
    if other is not None:
        objection, allowed = f"the samples given for {person} match {other}", request.allow_duplicate
        advice = "pass --allow-duplicate to enrol them all the same"
    elif (place := searched.place(number)) is not None and (unlike := _unlike(searched, place)):
        objection, allowed = (
            f"the samples given for {person} do not match their {', '.join(unlike)}",
            request.force,
        )
        advice = "pass --force if they are theirs, such as of another eye, hand or finger"
    else:
        return []
    if not allowed:
        raise EnrolmentError(f"{objection}; {advice}")
    return [f"Enrolled, though {objection}."]


def _unlike(searched: Search, person: int) -> list[str]:
    """One trait may miss, being of another finger or a poor capture. But nobody has a second face."""
    parts = contributions(
        [
            support
            for scored in searched.scores.values()
            for support in searched.model.opinion(scored).supports
        ],
        person,
    )
    if sum(parts.values()) < _UNLIKE:
        return [trait for trait, part in parts.items() if part < 0]
    return ["face"] if parts.get("face", 0) < _UNLIKE else []


def _fit(model: Model, person: str, new: Sequence[Extracted], searched: Search, gallery: Writer) -> Model:
    seed, changed = gallery.fact("seed"), None
    if model.recipe.fusion.is_calibrated:
        changed = {trait for result in new for trait in result.templates}
        model = grown(model, person, new, searched, _held(gallery, model, changed, person), seed)
    else:
        model = fit_model(
            model.recipe, [*kept_templates(gallery, model.recipe, gallery.samples()), *new], seed
        )
    for result in new:
        keep_sample(result, gallery)
    keep_model(model, gallery, changed)
    return model


def _held(gallery: Reader, model: Model, traits: Iterable[str], person: str) -> dict[str, Held]:
    number, counts, held = {name: n for n, name in enumerate(model.people)}, gallery.counts(), {}
    own = gallery.samples(name=[person])
    for trait in traits:
        is_whole = (
            sum(counts[label] for label in feeding(trait)) <= _FEW_TEMPLATES
            or trait not in model.classifiers
            or len(model.classifiers[trait].people) <= FEW_PEOPLE
            or not isinstance(model.recipe.scorer(trait), Rowwise)
        )
        samples = gallery.samples(trait=feeding(trait)) if is_whole else own
        kept = [
            result for result in kept_templates(gallery, model.recipe, samples) if trait in result.templates
        ]
        held[trait] = Held(
            [r.templates[trait] for r in kept], [number[r.sample.person] for r in kept], is_whole
        )
    return held
