import os
import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest

import polytrait

TOKENS = {"POLYTRAIT_TOKEN": "for-the-operator", "POLYTRAIT_KIOSK_TOKEN": "for-the-kiosk"}


@pytest.fixture(scope="session")
def serving():
    """Starts `polytrait serve` on a free port of this machine."""

    @contextmanager
    def start(gallery, *options, tokens=TOKENS):
        command = [sys.executable, "-m", "polytrait", "serve", gallery, "--port=0", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | tokens) as process:
            try:
                links = [re.search(r"http://\S+", process.stdout.readline())[0] for _ in range(2)]
                address = links[0].partition("/#")[0]
                operator, kiosk, nobody = (
                    httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False)
                    for headers in [
                        *({"Authorization": f"Bearer {link.partition('=')[2]}"} for link in links),
                        {},
                    ]
                )
                with operator, kiosk, nobody:
                    yield SimpleNamespace(
                        path=gallery,
                        address=address,
                        links=links,
                        operator=operator,
                        kiosk=kiosk,
                        nobody=nobody,
                    )
            finally:
                process.terminate()

    return start


@pytest.fixture(scope="module")
def server(serving, people, tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "gallery"
    polytrait.train(people(["first", "second", "<img src=x onerror=alert(1)>"], ("vein", "gait")), path)
    with serving(path) as running:
        yield running
