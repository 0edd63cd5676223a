import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from starlette.testclient import TestClient

import polytrait
from polytrait.preprocessing.decoding import encode
from polytrait.web.app import create_app
from polytrait.web.audit import Audit
from polytrait.web.guard import MAX_BYTES, MAX_REQUESTS
from polytrait.web.station import Station


def veins(person, takes=(9,)):
    return [("vein", (f"{take}.png", encode(polytrait.draw("vein", person, take)))) for take in takes]


def logged(server):
    return [json.loads(line) for line in Path(f"{server.path}.log").read_text().splitlines()]


def begin(server, length, token="for-the-operator"):
    """A request whose body never comes."""
    host, port = server.address.removeprefix("http://").split(":")
    connection = socket.create_connection((host, int(port)), 10)
    connection.sendall(
        f"POST /api/identify HTTP/1.1\r\nHost: {host}:{port}\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {length}\r\n\r\n".encode()
    )
    return connection


def test_the_answer_is_the_command_lines(server):
    walk = polytrait.draw("gait", 1, 9)
    frames = [
        ("gait", (f"walk/{n}.png", encode(walk[n]))) for n in np.random.default_rng(0).permutation(len(walk))
    ]
    expected = polytrait.identify(server.path, {"vein": polytrait.draw("vein", 1, 9), "gait": walk}, top=None)
    found = server.operator.post("/api/identify?top=all", files=veins(1) + frames).json()
    assert (found, found["person"]) == (json.loads(expected.to_json()), "second")
    for claimed, answer in (("second", "second"), ("first", None)):
        assert (
            server.operator.post("/api/verify", data={"person": claimed}, files=veins(1)).json()["person"]
            == answer
        )
    shown = server.operator.post("/api/identify?pictures=true", files=veins(1)).json()["pictures"]
    assert shown["vein"][0][1]["url"].startswith("data:image/png;base64,")


def test_a_person_comes_and_goes_and_the_log_keeps_no_name(server):
    name, client = "../Zoë %2F?#", server.operator
    done = client.post("/api/enroll", data={"person": name}, files=veins(5, range(2))).json()
    assert (done["added"], done["people"]) == (2, 4)
    assert client.post("/api/identify", files=veins(5)).json()["person"] == name
    listed = {"total": 1, "people": [{"person": name, "alias": done["alias"], "samples": {"vein": 2}}]}
    for search in ("ZOË", done["alias"]):
        assert client.get("/api/people", params={"search": search}).json() == listed
    assert client.post("/api/enroll", data={"person": "twin"}, files=veins(5)).status_code == 409
    assert [client.delete("/api/remove", params={"person": name}).status_code for _ in range(2)] == [204, 404]
    assert client.post("/api/identify", files=veins(5)).json()["person"] is None
    assert [entry["event"] for entry in logged(server) if entry["alias"] == done["alias"]] == [
        "enroll",
        "identify",
        "remove",
    ]
    assert "Zo" not in str(logged(server))
    assert done["alias"].encode() not in server.path.read_bytes()
    assert Path(f"{server.path}.log").stat().st_mode & 0o077 == 0


def test_a_change_from_elsewhere_shows_at_once(server):
    polytrait.enroll(server.path, "late", {"vein": polytrait.draw("vein", 6)})
    assert server.operator.post("/api/identify", files=veins(6)).json()["person"] == "late"
    assert server.operator.get("/api/gallery").json()["people"] == 4
    polytrait.remove(server.path, "late")
    assert server.operator.post("/api/identify", files=veins(6)).json()["person"] is None


def test_each_sample_is_assessed(server):
    good, bad = server.operator.post("/api/assess", files=[*veins(0), ("palm", ("a.png", b"text"))]).json()
    assert (good["is_usable"], bad["is_usable"], bad["sample"]) == (True, False, "a.png")
    assert good["quality"] > 0.3
    assert bad["problem"].startswith("not a JPEG")


def test_a_kiosk_identifies_and_learns_nothing_more(server):
    assert server.kiosk.post("/api/identify", files=veins(0)).json()["person"] == "first"
    mixed = [("gait", (f"{n}.png", encode(frame))) for n, frame in enumerate(polytrait.draw("gait", 1, 0))]
    for files in (veins(7), veins(0) + mixed):
        assert "second" not in server.kiosk.post("/api/identify", files=files).text
    for path in ("identify?fpir=0.5", "identify?pictures=true", "verify", "enroll", "assess"):
        assert server.kiosk.post(f"/api/{path}", files=veins(0)).status_code == 403
    assert [server.kiosk.get(f"/api/{path}").status_code for path in ("people", "gallery")] == [403, 403]
    assert server.kiosk.delete("/api/remove?person=first").status_code == 403


def test_refusals_come_before_the_body(server):
    for length, token, status in ((99, "wrong", b" 401 "), (MAX_BYTES + 1, "for-the-operator", b" 413 ")):
        with begin(server, length, token) as connection:
            assert status in connection.recv(99)
    assert server.nobody.get("/api/anything").status_code == 401


def test_a_body_of_no_stated_length_is_cut_off(server):
    head = b'--x\r\nContent-Disposition: form-data; name="vein"; filename="a"\r\n\r\n'
    body, kind = iter([head, *[bytes(10**6)] * 65]), {"Content-Type": "multipart/form-data; boundary=x"}
    assert server.operator.post("/api/identify", content=body, headers=kind).status_code == 413


def test_overload_is_refused_and_passes(server):
    def reaches(status):
        return any(
            server.operator.get("/api/session").status_code == status or time.sleep(0.05) for _ in range(200)
        )

    with ExitStack() as waiting:
        for _ in range(MAX_REQUESTS + 1):
            waiting.enter_context(begin(server, 99))
        time.sleep(0.5)  # or the next request might take a place before them
        assert reaches(503)
    assert reaches(200)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ],
)
def test_foreign_hosts_and_origins(server, headers):
    assert [server.operator.get(path, headers=headers).status_code for path in ("/", "/api/people")] == [
        403,
        403,
    ]


@pytest.mark.parametrize(
    ("path", "request_", "status", "message"),
    [
        ("identify", {"json": {"vein": "a.png"}}, 415, "multipart"),
        ("identify", {"files": {"vein": (None, "a.png")}}, 400, "as a file"),
        ("identify", {"files": {"ear": b"x"}}, 400, "unknown trait 'ear'"),
        ("identify?requires=face", {"files": {"vein": b"x"}}, 400, "requires: Extra"),
        ("identify?require=face", {"files": {"vein": b"x"}}, 400, "face is required"),
        ("identify", {"files": [("vein", b"x")] * 101}, 413, "101 samples"),
        ("verify", {"files": {"vein": b"x"}}, 400, "give one person"),
        ("verify", {"files": {"vein": b"x"}, "data": {"person": "nobody"}}, 404, "nobody is not enrolled"),
    ],
)
def test_bad_requests_are_told_why_without_the_servers_paths(server, path, request_, status, message):
    reply = server.operator.post(f"/api/{path}", **request_)
    assert (reply.status_code, message in reply.json()["error"]) == (status, True)
    assert str(server.path) not in reply.text


def test_a_large_probe_never_reaches_the_disk(server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    app = create_app(
        Station(polytrait.Gallery(server.path), Audit(tmp_path / "log")), {"operator": "t"}, ["testserver"]
    )
    padded = veins(0)[0][1][1] + bytes(3 * 10**6)
    reply = TestClient(app).post(
        "/api/identify", files={"vein": padded}, headers={"Authorization": "Bearer t"}
    )
    assert reply.json()["person"] == "first"


def test_what_cannot_be_served(server, tmp_path):
    port = server.address.rpartition(":")[2]
    for arguments, message in (
        ([tmp_path / "none"], "--create"),
        ([server.path, f"--port={port}"], "already in use"),
    ):
        command = [sys.executable, "-m", "polytrait", "serve", *arguments]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        assert (ended.returncode, message in ended.stderr) == (2, True)


def test_the_server_keeps_to_its_document(server, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.address}/openapi.json"]
    command += ["--header=Authorization: Bearer for-the-operator", "--max-examples=10", "--seed=0"]
    # No schema can say which bytes are a picture, so these two checks cannot tell valid from invalid.
    command += [
        "--phases=coverage,fuzzing",
        "--exclude-checks=positive_data_acceptance,negative_data_rejection",
    ]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stdout
    assert "Tested: 8" in ended.stdout
