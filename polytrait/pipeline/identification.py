"""Identifying and verifying people against a gallery."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from polytrait.datasets.samples import parse_person
from polytrait.datasets.sources import Samples, Source, read_attempt, read_source
from polytrait.errors import LimitError, PolytraitError
from polytrait.files import PathLike
from polytrait.gallery.store import changing, reading
from polytrait.liveness.detector import Detector, Liveness
from polytrait.pipeline import DEFAULT_TOP
from polytrait.pipeline.answering import Request, answer
from polytrait.pipeline.answers import Answer
from polytrait.pipeline.extraction import gather_evidence
from polytrait.pipeline.keeping import kept_model
from polytrait.pipeline.model import Model
from polytrait.pipeline.training import current_model
from polytrait.scores import DEFAULT_FPIR
from polytrait.superclassifiers.opinions import Question
from polytrait.traits import parse_traits

Traits: TypeAlias = str | Iterable[str] | None

FPIR_RANGE = 1e-9, 0.5


class Gallery:
    """A gallery, loaded once for any number of attempts, and again whenever its file has changed.

    If an extractor has changed since it was trained, it is first trained again from its own samples.
    With a `liveness` model, an attempt with a finger that is judged fake is unknown.
    """

    def __init__(self, path: PathLike, *, liveness: Liveness = None) -> None:
        self.detector = None if liveness is None else Detector.load(liveness)
        self.path, self._place = Path(path), Path(path).absolute()
        self._loaded = self._stamp(), _load(self.path)

    @property
    def model(self) -> Model:
        if (stamp := self._stamp()) != self._loaded[0]:
            self._loaded = stamp, _load(self._place)
        return self._loaded[1]

    def _stamp(self) -> object:
        status = self._place.stat() if self._place.exists() else None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns)

    def identify(
        self,
        samples: Samples,
        *,
        traits: Traits = None,
        require: Traits = None,
        top: int | None = DEFAULT_TOP,
        fpir: float | None = None,
        explain: PathLike | None = None,
    ) -> Answer:
        """Say who one attempt shows. An unreadable sample becomes its trait's problem.

        Args:
            samples: A folder of `<trait>/<files>`, or `{trait: samples}` with paths or arrays.
            traits: Use only these.
            require: Each of these must, alone, bear the answer out.
            top: How many candidates to give; None for everyone.
            fpir: The share of strangers who may be given a name; by default 0.001.
            explain: An HTML file to write, which shows the samples beside what they matched.
        """
        return self._answer(samples, self._request(None, traits, require, top, fpir), explain)

    def verify(
        self,
        person: str,
        samples: Samples,
        *,
        traits: Traits = None,
        require: Traits = None,
        top: int | None = DEFAULT_TOP,
        fpir: float | None = None,
        explain: PathLike | None = None,
    ) -> Answer:
        """As `identify`, but the answer is `person` or unknown. `fpir` is of strangers claiming that."""
        return self._answer(
            samples, self._request(parse_person(person, self.path), traits, require, top, fpir), explain
        )

    def identify_batch(
        self,
        source: Source,
        *,
        traits: Traits = None,
        require: Traits = None,
        top: int | None = DEFAULT_TOP,
        fpir: float | None = None,
    ) -> Iterator[Answer]:
        """An answer for each attempt among the source's probes, in order. No sample can stop the batch."""
        request = self._request(None, traits, require, top, fpir)
        attempts = read_source(source, need_people=False).attempts()
        return (
            answer(request, found)
            for found in gather_evidence(
                attempts, request.model.recipe, request.traits, detector=self.detector
            )
        )

    def _answer(self, samples: Samples, request: Request, explain: PathLike | None) -> Answer:
        [evidence] = gather_evidence(
            [read_attempt(samples)], request.model.recipe, request.traits, detector=self.detector
        )
        for result in evidence.samples:
            for problem in result.problems.values():
                if isinstance(problem, LimitError):
                    raise LimitError(f"{result.sample.label}: {problem}")
        found = answer(request, evidence)
        if explain is not None:
            from polytrait.pipeline.explanation import explain_answer

            explain_answer(found, request, evidence, self._place, Path(explain))
        return found

    def _request(
        self, claimed: str | None, traits: Traits, require: Traits, top: int | None, fpir: float | None
    ) -> Request:
        model = self.model
        if top is not None and top < 1:
            raise PolytraitError(f"top is {top}, and must be at least 1")
        if claimed is not None and claimed not in model.people:
            raise PolytraitError(f"{self.path}: {claimed} is not enrolled")
        held, required = model.classifiers.keys(), parse_traits(require or ())
        chosen = held & (held if traits is None else parse_traits(traits))
        if held and not chosen:
            raise PolytraitError(f"{self.path}: holds none of the chosen traits, only {', '.join(held)}")
        for trait in (trait for trait in required if trait not in chosen):
            raise PolytraitError(
                f"{self.path}: {trait} is required, but is not {'chosen' if trait in held else 'enrolled'}"
            )
        number = None if claimed is None else model.people.index(claimed)
        return Request(model, chosen, Question(checked_rate(fpir, model, self.path), number, required), top)


def checked_rate(fpir: float | None, model: Model, where: object) -> float:
    if fpir is None:
        return DEFAULT_FPIR
    if not FPIR_RANGE[0] <= fpir <= FPIR_RANGE[1]:
        raise PolytraitError(f"fpir is {fpir:g}, and must be from {FPIR_RANGE[0]:g} to {FPIR_RANGE[1]:g}")
    if not model.recipe.fusion.is_calibrated:
        raise PolytraitError(
            f"{where}: the {model.recipe.name} recipe is not calibrated, and can promise no fpir"
        )
    return fpir


def _load(path: Path) -> Model:
    with reading(path) as gallery:
        if model := kept_model(gallery):
            return model
    with changing(path) as writer:
        return current_model(writer)


def identify(
    gallery: PathLike,
    samples: Samples,
    *,
    traits: Traits = None,
    require: Traits = None,
    top: int | None = DEFAULT_TOP,
    fpir: float | None = None,
    explain: PathLike | None = None,
    liveness: Liveness = None,
) -> Answer:
    """`Gallery(gallery).identify(...)`, for a single attempt."""
    return Gallery(gallery, liveness=liveness).identify(
        samples, traits=traits, require=require, top=top, fpir=fpir, explain=explain
    )


def verify(
    gallery: PathLike,
    person: str,
    samples: Samples,
    *,
    traits: Traits = None,
    require: Traits = None,
    top: int | None = DEFAULT_TOP,
    fpir: float | None = None,
    explain: PathLike | None = None,
    liveness: Liveness = None,
) -> Answer:
    """`Gallery(gallery).verify(...)`, for a single attempt."""
    return Gallery(gallery, liveness=liveness).verify(
        person, samples, traits=traits, require=require, top=top, fpir=fpir, explain=explain
    )
