"""Identifying and verifying people against a gallery."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from polytrait.datasets.samples import Attempt, parse_person
from polytrait.datasets.sources import Samples, Source, read_attempt, read_source
from polytrait.errors import LimitError, NotEnrolledError, PolytraitError
from polytrait.files import PathLike
from polytrait.liveness.detector import Detector, Liveness
from polytrait.pipeline import DEFAULT_TOP
from polytrait.pipeline.answering import Request, answer
from polytrait.pipeline.answers import Answer
from polytrait.pipeline.extraction import Evidence, gather_evidence
from polytrait.pipeline.loading import Loader
from polytrait.pipeline.model import Model
from polytrait.scores import DEFAULT_FPIR
from polytrait.superclassifiers.opinions import Question
from polytrait.traits import TRAITS, fed_by, parse_traits
from polytrait.work import run_all

if TYPE_CHECKING:
    from polytrait.pipeline.explanation import Explanation

Traits: TypeAlias = str | Iterable[str] | None

FPIR_RANGE = 1e-9, 0.5


class Gallery:
    """A gallery, loaded once for any number of attempts, and again whenever its file has changed.

    If an extractor has changed since it was trained, it is first trained again from its own samples.

    Args:
        liveness: A model by which an attempt with a fake finger is unknown.
        shortlist: How many people reach the costly comparisons. By default all of up to 400, and beyond
            that a tenth, from 200 to 1,000.
        preload: Load every trait's templates now. If not, each is loaded when an attempt first needs it.
    """

    def __init__(
        self, path: PathLike, *, liveness: Liveness = None, shortlist: int | None = None, preload: bool = True
    ) -> None:
        if shortlist is not None and shortlist < 1:
            raise PolytraitError(f"shortlist is {shortlist}, and must be at least 1")
        self.path, self.shortlist = Path(path), shortlist
        self.detector = None if liveness is None else Detector.load(liveness)
        self._loader = Loader(self.path, TRAITS if preload else ())

    @classmethod
    def of(cls, gallery: "PathLike | Gallery") -> "Gallery":
        return gallery if isinstance(gallery, Gallery) else cls(gallery, preload=False)

    @property
    def model(self) -> Model:
        return self._loader.current(TRAITS).model

    @property
    def outline(self) -> Model:
        """The model, in which a trait that has not been needed yet may have no templates."""
        return self._loader.current().model

    @property
    def aliases(self) -> Mapping[str, str]:
        """For each person a random id, which can stand for them in a log. Removal erases it."""
        return self._loader.current().aliases

    @property
    def place(self) -> Path:
        """Its file, whatever the working folder has become."""
        return self._loader.place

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
        return self._answer(None, samples, traits, require, top, fpir, explain)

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
        return self._answer(parse_person(person, self.path), samples, traits, require, top, fpir, explain)

    def explain(
        self,
        samples: Samples,
        person: str | None = None,
        *,
        traits: Traits = None,
        require: Traits = None,
        top: int | None = DEFAULT_TOP,
        fpir: float | None = None,
    ) -> "Explanation":
        """As `identify`, or with a person as `verify`; and pictures of what the samples matched."""
        from polytrait.pipeline.explanation import explain_answer

        claimed = None if person is None else parse_person(person, self.path)
        attempt = read_attempt(samples)
        request = self._request(attempt, claimed, traits, require, top, fpir)
        evidence = self._evidence(attempt, request)
        return explain_answer(answer(request, evidence), claimed, request.model.recipe, evidence, self.place)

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
        request = self._request(None, None, traits, require, top, fpir)
        attempts = read_source(source, need_people=False).attempts()
        probes = gather_evidence(attempts, request.model.recipe, request.traits, detector=self.detector)
        return run_all(
            partial(answer, request),
            map(Evidence.light, probes),
            None,
            on="threads",
            total=len(attempts),
            far=True,
        )

    def _answer(
        self,
        claimed: str | None,
        samples: Samples,
        traits: Traits,
        require: Traits,
        top: int | None,
        fpir: float | None,
        page: PathLike | None,
    ) -> Answer:
        if page is not None:
            explanation = self.explain(samples, claimed, traits=traits, require=require, top=top, fpir=fpir)
            explanation.write(page)
            return explanation.answer
        attempt = read_attempt(samples)
        request = self._request(attempt, claimed, traits, require, top, fpir)
        return answer(request, self._evidence(attempt, request))

    def _evidence(self, attempt: Attempt, request: Request) -> Evidence:
        [evidence] = gather_evidence([attempt], request.model.recipe, request.traits, detector=self.detector)
        for result in evidence.samples:
            for problem in result.problems.values():
                if isinstance(problem, LimitError):
                    raise LimitError(f"{result.sample.label}: {problem}")
        return evidence

    def _request(
        self,
        attempt: Attempt | None,
        claimed: str | None,
        traits: Traits,
        require: Traits,
        top: int | None,
        fpir: float | None,
    ) -> Request:
        wanted = set(TRAITS if traits is None else parse_traits(traits))
        brought = (
            wanted if attempt is None else {t for sample in attempt.samples for t in fed_by(sample.trait)}
        )
        model = self._loader.current(wanted & brought).model
        if top is not None and top < 1:
            raise PolytraitError(f"top is {top}, and must be at least 1")
        if claimed is not None and claimed not in model.people:
            raise NotEnrolledError(f"{self.path}: {claimed} is not enrolled")
        held, required = model.classifiers.keys(), parse_traits(require or ())
        chosen = held & wanted
        if held and not chosen:
            raise PolytraitError(f"{self.path}: holds none of the chosen traits, only {', '.join(held)}")
        for trait in (trait for trait in required if trait not in chosen):
            raise PolytraitError(
                f"{self.path}: {trait} is required, but is not {'chosen' if trait in held else 'enrolled'}"
            )
        number = None if claimed is None else model.people.index(claimed)
        return Request(
            model,
            chosen,
            Question(checked_rate(fpir, model, self.path), number, required),
            top,
            self.shortlist,
        )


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
    return Gallery(gallery, liveness=liveness, preload=False).identify(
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
    return Gallery(gallery, liveness=liveness, preload=False).verify(
        person, samples, traits=traits, require=require, top=top, fpir=fpir, explain=explain
    )
