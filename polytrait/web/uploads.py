"""Samples from a multipart form. They stay in memory, and their names are only ever shown."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from polytrait.datasets.samples import MAX_FRAMES, MAX_NAME_LENGTH, Encoded
from polytrait.datasets.sources import Samples
from polytrait.files import natural_order
from polytrait.traits import SEQUENCES, TRAITS, parse_trait
from polytrait.web.guard import MAX_BYTES

MAX_SAMPLES = 100
_FORM = "multipart/form-data"


class _InMemory(MultiPartParser):
    spool_max_size = MAX_BYTES  # beyond this, Starlette would put a probe in a temporary file


@dataclass(frozen=True)
class Upload:
    samples: Samples
    person: str | None


def form_schema(*, person: bool = False) -> dict[str, Any]:
    """The request body, for the OpenAPI document."""
    files = {"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}}
    walks = {"description": "Frames. Those whose file names share a folder, or have none, are one walk."}
    properties: dict[str, Any] = {trait: files | (walks if trait in SEQUENCES else {}) for trait in TRAITS}
    if person:
        properties["person"] = {"type": "string", "minLength": 1, "maxLength": MAX_NAME_LENGTH}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    schema |= {"minProperties": 1 + person} | ({"required": ["person"]} if person else {})
    return {"requestBody": {"required": True, "content": {_FORM: {"schema": schema}}}}


async def read_upload(request: Request, *, person: bool = False) -> Upload:
    if not request.headers.get("content-type", "").lower().startswith(_FORM):
        raise HTTPException(415, f"send the pictures as {_FORM}, each under its trait's name")
    try:
        form = await _InMemory(request.headers, request.stream(), max_files=MAX_FRAMES + MAX_SAMPLES).parse()
    except (MultiPartException, ClientDisconnect, ValueError) as error:
        raise HTTPException(400, f"the form cannot be read: {error}") from error
    files: dict[str, list[Encoded]] = defaultdict(list)
    names = []
    try:
        for field, value in form.multi_items():
            if field == "person" and person and isinstance(value, str):
                names.append(value)
            elif isinstance(value, UploadFile):
                files[parse_trait(field)].append(
                    Encoded((value.filename or field)[-MAX_NAME_LENGTH:], await value.read())
                )
            else:
                raise HTTPException(
                    400, f"{field[:40]!r} is text; send each picture as a file, and options in the query"
                )
    finally:
        await form.close()
    if len(names) != person:
        raise HTTPException(400, "give one person, in the form's field of that name")
    samples: dict[str, list[Any]] = {t: _walks(own) if t in SEQUENCES else own for t, own in files.items()}
    if (count := sum(map(len, samples.values()))) > MAX_SAMPLES:
        raise HTTPException(413, f"{count} samples are over the limit of {MAX_SAMPLES} a request")
    return Upload(samples, next(iter(names), None))


def _walks(frames: list[Encoded]) -> list[list[Encoded]]:
    walks = defaultdict(list)
    for frame in sorted(frames, key=lambda frame: natural_order(frame.name)):
        walks[frame.name.rpartition("/")[0]].append(frame)
    return list(walks.values())
