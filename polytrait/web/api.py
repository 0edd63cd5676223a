"""The routes under `/api/`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

import anyio
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

import polytrait
from polytrait.pipeline import DEFAULT_TOP
from polytrait.pipeline.assessment import Assessment
from polytrait.pipeline.description import People
from polytrait.pipeline.enrolment import Enrolment
from polytrait.pipeline.identification import FPIR_RANGE
from polytrait.reports.results import Setting
from polytrait.web.guard import MAX_BYTES, Role
from polytrait.web.station import ShownAnswer, Station
from polytrait.web.uploads import form_schema, read_upload

Result = TypeVar("Result")

_REFUSALS = {
    400: "Bad input.",
    401: "No valid token.",
    403: "Not for this token, or from a foreign Host or Origin.",
    404: "The person is not enrolled.",
    408: "The upload took too long.",
    409: "The enrolment is refused, and the gallery is as it was.",
    413: "Past a limit.",
    415: "Not a multipart form.",
    503: "Busy, or the gallery or the log cannot be used just now.",
}


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid")  # or a misspelt `require` would be dropped without a word


class Asking(_Options):
    traits: str | None = Field(None, description="Use only these, as `a,b`.")
    require: str | None = Field(None, description="Each of these must, alone, bear the answer out.")
    top: str = Field(str(DEFAULT_TOP), pattern="^([1-9][0-9]{0,8}|all)$", description="How many candidates.")
    fpir: float | None = Field(
        None, ge=FPIR_RANGE[0], le=FPIR_RANGE[1], description="Strangers who may be named."
    )
    pictures: bool = Field(False, description="Add pictures of the samples beside what they matched.")


class Enrolling(_Options):
    replace: bool = Field(False, description="First erase what is held of them.")
    allow_duplicate: bool = Field(False, description="Go ahead though the samples match someone else.")
    force: bool = Field(
        False, description="Skip unusable samples, and accept ones that do not match their own."
    )


class Listing(_Options):
    search: str = Field("", description="A part of the id in any letter case, or a whole alias.")
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=1000)


@dataclass(frozen=True)
class Refusal:
    error: str


@dataclass(frozen=True)
class Session:
    role: Role
    traits: Sequence[str]  # the recipe's
    enrolled_traits: Sequence[str]
    checks_liveness: bool
    max_bytes: int


@dataclass(frozen=True)
class GallerySummary:
    format_version: int
    recipe: str
    people: int
    samples: Mapping[str, int]
    settings: Mapping[str, Setting]
    notes: Sequence[str]


def _reply(text: str) -> Response:
    return Response(text, media_type="application/json")


def routes(station: Station) -> APIRouter:
    router = APIRouter(
        prefix="/api",
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the document; the guard has checked it
        responses={status: {"model": Refusal, "description": text} for status, text in _REFUSALS.items()},
        generate_unique_id_function=lambda route: route.name,
    )
    # Changes wait for each other, and lists for nothing, without taking a place from identifications.
    lanes = {"match": os.cpu_count() or 1, "change": 1, "look": 2}
    limiters = {lane: anyio.CapacityLimiter(width) for lane, width in lanes.items()}

    async def run(
        lane: Literal["match", "change", "look"], call: Callable[..., Result], *args: Any, **options: Any
    ) -> Result:
        return await anyio.to_thread.run_sync(partial(call, *args, **options), limiter=limiters[lane])

    async def answer(request: Request, asking: Asking, *, person: bool) -> Response:
        role: Role = request.scope["role"]
        if role == "kiosk" and (asking.pictures or asking.fpir is not None or asking.top != str(DEFAULT_TOP)):
            raise HTTPException(403, "this token may not set pictures, fpir or top")
        options: dict[str, Any] = asking.model_dump() | {
            "top": None if asking.top == "all" else int(asking.top)
        }
        upload = await read_upload(request, person=person)
        return _reply(await run("match", lambda: station.answer(upload, role, **options).to_json()))

    @router.post("/identify", response_model=ShownAnswer, openapi_extra=form_schema())
    async def identify(request: Request, asking: Annotated[Asking, Query()]) -> Response:
        """Say who the samples show. `person` is null for unknown."""
        return await answer(request, asking, person=False)

    @router.post("/verify", response_model=ShownAnswer, openapi_extra=form_schema(person=True))
    async def verify(request: Request, asking: Annotated[Asking, Query()]) -> Response:
        """Say whether the samples show the person."""
        return await answer(request, asking, person=True)

    @router.post("/enroll", openapi_extra=form_schema(person=True))
    async def enroll(request: Request, enrolling: Annotated[Enrolling, Query()]) -> Enrolment:
        """Add a person, or more samples of one."""
        return await run(
            "change", station.enroll, await read_upload(request, person=True), **enrolling.model_dump()
        )

    @router.post("/assess", openapi_extra=form_schema())
    async def assess(request: Request) -> Sequence[Assessment]:
        """Give each sample's quality or problem. Nothing is stored."""
        return await run("match", polytrait.assess, station.gallery, (await read_upload(request)).samples)

    @router.get("/people")
    async def people(listing: Annotated[Listing, Query()]) -> People:
        """List the enrolled people, or search them."""
        return await run("look", polytrait.people, station.gallery.place, **listing.model_dump())

    @router.delete("/remove", status_code=204)
    async def remove(person: str) -> None:
        """Erase a person's name, alias, samples and templates."""
        await run("change", station.remove, person)

    @router.get("/gallery", response_model=GallerySummary)
    async def gallery() -> Response:
        """The recipe, the numbers of people and samples, and what decisions rest on."""
        return _reply(await run("look", lambda: polytrait.info(station.gallery).to_json()))

    @router.get("/session")
    async def session(request: Request) -> Session:
        """What this token may do, and which traits the gallery takes."""
        model = await run("look", lambda: station.gallery.model)
        checks = station.gallery.detector is not None
        return Session(
            request.scope["role"], list(model.recipe.traits), list(model.classifiers), checks, MAX_BYTES
        )

    return router
