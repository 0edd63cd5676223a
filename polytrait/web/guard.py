"""What a request must pass before its body is read."""

import hmac
from collections.abc import Collection, Mapping
from typing import Literal
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

Role = Literal["operator", "kiosk"]

MAX_BYTES = 64 * 10**6
MAX_REQUESTS = 24  # being read, waiting or at work
_PATIENCE = 60  # seconds, for a whole body
_KIOSK_PATHS = "/api/identify", "/api/session"
_TOO_LARGE = f"the upload is over the limit of {MAX_BYTES // 10**6} MB"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


class Guard:
    def __init__(self, app: ASGIApp, tokens: Mapping[Role, str], hosts: Collection[str]) -> None:
        self._app, self._tokens, self._hosts, self._busy = app, tokens, {host.lower() for host in hosts}, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers, is_api = Headers(scope=scope), scope["path"].startswith("/api/")
        try:
            self._check_place(headers)
            if is_api:
                scope["role"] = self._admit(scope["path"], headers)
        except HTTPException as error:
            return await refusal(error)(scope, receive, send_marked)
        self._busy += is_api
        try:
            return await self._app(scope, _bounded(receive), send_marked)
        finally:
            self._busy -= is_api

    def _check_place(self, headers: Headers) -> None:
        """Another site's page can reach this port, even under its own name, by rebinding that name."""
        host = headers.get("host", "").lower()
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            name = None
        if name not in self._hosts or "@" in host:
            raise HTTPException(403, "the Host header is not this server's; see --allow-host")
        if headers.get("origin", f"http://{host}").lower() not in {f"http://{host}", f"https://{host}"}:
            raise HTTPException(403, "requests from other sites' pages are refused")

    def _admit(self, path: str, headers: Headers) -> Role:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        roles = [
            r
            for r, token in self._tokens.items()
            if hmac.compare_digest(given.strip().encode(), token.encode())
        ]
        if scheme.lower() != "bearer" or not roles:
            raise HTTPException(401, "a valid bearer token is needed", {"WWW-Authenticate": "Bearer"})
        if roles[0] == "kiosk" and path not in _KIOSK_PATHS:
            raise HTTPException(403, "this token may only identify")
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > MAX_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        if self._busy >= MAX_REQUESTS:
            raise HTTPException(503, "the server is busy; try again", {"Retry-After": "1"})
        return roles[0]


def _bounded(receive: Receive) -> Receive:
    """For a body that does not state its length, or that never ends."""
    read, deadline = 0, anyio.current_time() + _PATIENCE

    async def receive_within_limits() -> Message:
        nonlocal read
        with anyio.CancelScope(deadline=deadline):
            message = await receive()
            if (read := read + len(message.get("body", b""))) > MAX_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message
        raise HTTPException(408, f"the upload took over {_PATIENCE} seconds")

    return receive_within_limits
