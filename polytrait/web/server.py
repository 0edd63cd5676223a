"""Starting the server."""

import ipaddress
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import polytrait
from polytrait.errors import PolytraitError
from polytrait.files import PathLike, refuse_overwriting
from polytrait.liveness.detector import Liveness
from polytrait.pipeline.identification import checked_rate
from polytrait.web import DEFAULT_PORT, LOOPBACK

if TYPE_CHECKING:
    from polytrait.web.guard import Role

_VARIABLES: "dict[Role, str]" = {"operator": "POLYTRAIT_TOKEN", "kiosk": "POLYTRAIT_KIOSK_TOKEN"}
_SHORTEST_TOKEN = 16  # where other machines can try them


def serve(
    gallery: PathLike,
    *,
    port: int = DEFAULT_PORT,
    host: str = LOOPBACK,
    allow_hosts: Collection[str] = (),
    liveness: Liveness = None,
    fpir: float | None = None,
    log: PathLike | None = None,
    open_page: bool = False,
) -> None:
    """Serve the page and the API until interrupted, and print the links that sign in.

    Args:
        allow_hosts: Names, besides `host` and the loopback ones, that a Host header may give.
        fpir: The rate for requests that set none, and for all of a kiosk's.
        log: By default the gallery's name with `.log` added.
    """
    try:
        import uvicorn

        from polytrait.web.app import create_app
        from polytrait.web.audit import Audit
        from polytrait.web.station import Station
    except ModuleNotFoundError as error:
        raise PolytraitError(f"serving needs {error.name}: pip install 'polytrait[web]'") from error
    if not Path(gallery).exists():
        raise PolytraitError(f"{gallery}: no such gallery; pass --create to start with an empty one")
    with _listening(host, port) as listener:
        address, port = listener.getsockname()[:2]
        tokens = _tokens(is_private=ipaddress.ip_address(address).is_loopback and not allow_hosts)
        loaded = polytrait.Gallery(gallery, liveness=liveness)
        checked_rate(fpir, loaded.model, gallery)
        refuse_overwriting(log := Path(log or f"{gallery}.log"), [gallery, liveness])
        app = create_app(
            Station(loaded, Audit(log), fpir), tokens, {LOOPBACK, "::1", "localhost", host, *allow_hosts}
        )
        name = (
            LOOPBACK if ipaddress.ip_address(address).is_unspecified else f"[{host}]" if ":" in host else host
        )
        links = {
            role: f"http://{name}:{port}/#token={quote(token, safe='')}" for role, token in tokens.items()
        }
        print(
            f"Serving {gallery} at {links['operator']}\nIdentify only: {links['kiosk']}\nLog: {log}",
            flush=True,
        )
        (warming := threading.Thread(target=_warm_up, args=(loaded, stop := threading.Event()))).start()
        if open_page:
            threading.Thread(target=webbrowser.open, args=(links["operator"],), daemon=True).start()
        # No access log, since a query may hold a name.
        config = uvicorn.Config(app, access_log=False, log_level="warning", server_header=False, ws="none")
        try:
            uvicorn.Server(config).run([listener])
        finally:
            stop.set()
            warming.join()


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise PolytraitError(f"cannot listen on {host}, port {port}: {cause}") from error
    # Connections inherit this. Without it, each reply's second packet waits 40 ms for the first's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _tokens(*, is_private: bool) -> "dict[Role, str]":
    tokens = {
        role: os.environ.get(name, "").strip() or secrets.token_urlsafe(24)
        for role, name in _VARIABLES.items()
    }
    for role, token in tokens.items():
        if not (token.isascii() and token.isprintable()):
            raise PolytraitError(f"{_VARIABLES[role]} must be plain ASCII, as it goes in a header")
        if not is_private and len(token) < _SHORTEST_TOKEN:
            raise PolytraitError(
                f"{_VARIABLES[role]} needs {_SHORTEST_TOKEN} characters where other machines can reach it"
            )
    if len(set(tokens.values())) < len(tokens):
        raise PolytraitError(f"{' and '.join(_VARIABLES.values())} must differ")
    return tokens


def _warm_up(gallery: "polytrait.Gallery", stop: threading.Event) -> None:
    """So that the first visitor does not wait for each matcher to load."""
    with suppress(PolytraitError):
        for trait in gallery.model.classifiers:
            if not stop.is_set():
                gallery.identify({trait: polytrait.draw(trait, 0)})
