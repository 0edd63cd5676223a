"""The application: the page, the routes, and how each error is told."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from polytrait.errors import EnrolmentError, GalleryError, LimitError, NotEnrolledError, PolytraitError
from polytrait.version import __version__
from polytrait.web.api import routes
from polytrait.web.guard import Guard, Role, refusal
from polytrait.web.station import Station

_PAGE = Path(__file__).with_name("page")
_STATUSES = {
    NotEnrolledError: 404,
    EnrolmentError: 409,
    LimitError: 413,
    GalleryError: 503,
    PolytraitError: 400,
}


def create_app(station: Station, tokens: Mapping[Role, str], hosts: Collection[str]) -> FastAPI:
    # FastAPI's own pages load scripts from elsewhere.
    app = FastAPI(
        title="Polytrait", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False
    )
    app.include_router(routes(station))
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_middleware(Guard, tokens=tokens, hosts=hosts)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return Response((_PAGE / "index.html").read_bytes(), media_type="text/html")

    async def told(request: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            fault = error.errors()[0]
            error = HTTPException(400, f"{fault['loc'][-1]}: {fault['msg']}")
        elif isinstance(error, OSError):
            error = HTTPException(503, f"the server cannot use its files: {error.strerror}")
        elif not isinstance(error, HTTPException):
            status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
            message = str(error)
            for place in (
                station.gallery.place,
                station.gallery.path,
            ):  # the server's paths are its own affair
                message = message.removeprefix(f"{place}: ")
            error = HTTPException(
                status,
                message.replace("pass --allow-duplicate", "set allow_duplicate").replace("pass --", "set "),
            )
        return refusal(error)

    for kind in (HTTPException, RequestValidationError, PolytraitError, OSError):
        app.add_exception_handler(kind, told)
    _drop_unused_refusal(app.openapi())
    return app


def _drop_unused_refusal(document: dict[str, Any]) -> None:
    """FastAPI lists its own 422 for every route. Here that fault is a 400 like any other."""
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
    for name in ("HTTPValidationError", "ValidationError"):
        document["components"]["schemas"].pop(name, None)
