"""The server: its cost over the API, and its answers under load."""

import re
import statistics
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

import polytrait
from benchmarks.speed import COMMAND, complete_attempts, owners_of

CLIENTS, SECONDS = 16, 120


@contextmanager
def _served(gallery: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    with psutil.Popen([*COMMAND, "serve", gallery, "--port=0"], stdout=subprocess.PIPE, text=True) as server:
        address, token = re.search(r"(http://\S+)/#token=(\S+)", server.stdout.readline()).groups()
        try:
            with httpx.Client(
                base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False
            ) as client:
                yield client, server
        finally:
            server.terminate()


def _form(files: dict[str, list[Path]]) -> list:
    return [
        (trait, (f"{path.name}/{frame.name}" if path.is_dir() else path.name, frame.read_bytes()))
        for trait, paths in files.items()
        for path in paths
        for frame in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]


def measure_serving(manifest: Path, output: Path) -> None:
    polytrait.train(manifest, path := output / "served.gallery", force=True)
    attempts, gallery = complete_attempts(manifest), polytrait.Gallery(path)
    print(f"\nHTTP against the API, on {manifest.stem}; each reads the files (target: at most 20% slower)")
    with _served(path) as (client, server):
        time.sleep(5)  # it loads its matchers meanwhile
        for trait in (None, "face", "right-finger", "vein"):
            seconds = []
            for files in attempts if trait is None else [{trait: files[trait]} for files in attempts]:
                marks = [time.perf_counter()]
                expected = gallery.identify(files)
                marks.append(time.perf_counter())
                found = client.post("/api/identify", files=_form(files)).json()
                seconds.append((marks[1] - marks[0], time.perf_counter() - marks[1]))
                assert found["person"] == expected.person
            api, http = (1000 * statistics.median(own) for own in zip(*seconds, strict=True))
            print(
                f"  {trait or 'nine traits':14}{api:5.0f} ms, {http:5.0f} ms: {http / api - 1:+.0%}",
                flush=True,
            )
        _under_load(client, server, manifest, set(gallery.model.people))


def _under_load(client: httpx.Client, server: psutil.Process, manifest: Path, enrolled: set[str]) -> None:
    owners, own = owners_of(manifest), defaultdict(list)
    for files in complete_attempts(manifest):
        own[owners[files["face"][0]]].append(_form(files))
    newcomers = sorted(own.keys() - enrolled)[:2]
    probes = [(person, form) for person, forms in own.items() for form in forms[1:]]
    counts, end = Counter(), time.monotonic() + SECONDS

    def ask(person: str, form: list, allowed: set[str | None]) -> None:
        reply = client.post("/api/identify", files=form)
        counts[f"status {reply.status_code}"] += 1
        counts["wrong answers"] += reply.is_success and reply.json()["person"] not in allowed

    def identify(number: int) -> None:
        while time.monotonic() < end:
            person, form = probes[(number := number + CLIENTS) % len(probes)]
            ask(
                person,
                form,
                {person} if person in enrolled else {None, person} if person in newcomers else {None},
            )

    def change(person: str) -> None:
        while time.monotonic() < end:
            counts["enrolments"] += (
                client.post("/api/enroll", data={"person": person}, files=own[person][0])
                .raise_for_status()
                .is_success
            )
            ask(person, own[person][1], {person})
            counts["removals"] += (
                client.delete("/api/remove", params={"person": person}).raise_for_status().is_success
            )
            ask(person, own[person][1], {None})

    memory = []
    with ThreadPoolExecutor(CLIENTS) as pool:
        work = [
            *(pool.submit(change, p) for p in newcomers),
            *(pool.submit(identify, n) for n in range(CLIENTS - len(newcomers))),
        ]
        while time.monotonic() < end:
            memory.append(server.memory_info().rss / 1e6)
            time.sleep(0.5)
        for future in work:
            future.result()
    quarters = (max(memory[n * len(memory) // 4 : (n + 1) * len(memory) // 4]) for n in range(4))
    print(f"  {CLIENTS} clients for {SECONDS} s, two of them enrolling and removing: {dict(counts)}")
    print("  peak memory in each quarter, MB:", *(f"{peak:.0f}" for peak in quarters))
