import json
import re
import signal
import subprocess
import sys
import time

import pytest
from PIL import Image

import polytrait

COMMAND = [sys.executable, "-m", "polytrait"]


def run(*arguments, cwd=None):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, check=False
    )


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return set(re.findall(r"\| +(\w+)", log))


def test_version_and_help_load_no_science():
    assert run("--version").stdout == f"polytrait {polytrait.__version__}\n"
    assert imported_by("--help") & {"typer", "numpy", "cv2"} == {"typer"}


def test_identifying_loads_no_training_library(gallery, attempt):
    assert imported_by("identify", gallery, attempt) & {"cv2", "torch", "sklearn", "matplotlib"} == {"cv2"}


def test_every_public_name_resolves():
    assert all(getattr(polytrait, name) for name in polytrait.__all__)


def test_identify_shows_every_voter_and_exits_by_the_answer(either_gallery, attempt):
    known = run("identify", either_gallery, attempt)
    assert known.returncode == 0
    assert all(re.search(rf"^{name} +\S", known.stdout, re.M) for name in (*polytrait.TRAITS, "mega"))
    stranger = run("identify", either_gallery, attempt.with_name("synthetic-005-1"))
    assert stranger.returncode == 1
    assert "unknown (" in stranger.stdout


def test_json(gallery, attempt, cohort):
    samples = [
        "--gait",
        attempt / "gait",
        "--right-finger",
        attempt / "right-finger/4.png",
        "--vein",
        attempt / "vein",
    ]
    answer = json.loads(run("identify", gallery, *samples, "--top", "2", "--json").stdout)
    assert set(answer) >= {"attempt", "person", "confidence", "reason", "candidates", "traits"}
    assert set(answer["traits"]["right-finger"]) >= {"person", "score", "quality", "problem"}
    assert (answer["person"], len(answer["candidates"])) == ("synthetic-001", 2)
    batch = run("identify", gallery, "--batch", cohort, "--top", "all", "--traits", "vein,Face", "--json")
    assert batch.returncode == 0
    assert [len(json.loads(line)["candidates"]) for line in batch.stdout.splitlines()] == [5] * 6


def test_from_folders_to_report(tmp_path):
    polytrait.synthesise(tmp_path, people=7, traits="vein")
    (tmp_path / "people/synthetic-001").rename(tmp_path / "people/[red]:smile:")
    assert (
        "6 people (1 unknown)" in run("cohort", "--vein", "folder:people", "-o", "c.csv", cwd=tmp_path).stdout
    )
    assert "Enrolled 6 people" in run("train", "people", "-o", "g", "--recipe", "paper", cwd=tmp_path).stdout
    assert re.search(
        r"\[red]:smile: +[0-9a-f]{16} +4 vein", run("info", "g", "--people", cwd=tmp_path).stdout
    )
    assert re.search(r"mega .*98\.89%", run("reproduce", "c.csv", "-o", "r", cwd=tmp_path).stdout)
    assert "Report: " in run("evaluate", "g", "cohort.csv", "-o", "e", cwd=tmp_path).stdout
    assert (
        run("inspect", "vein", "people/synthetic-002/vein/1.png", "-o", "s.png", cwd=tmp_path).returncode == 0
    )
    assert all((tmp_path / name).is_file() for name in ("r/voting.csv", "e/report.html", "s.png"))


def test_enrol_verify_and_remove(cohort, attempt, tmp_path):
    def status(*arguments):
        return run(*arguments, cwd=tmp_path).returncode

    veins, probe = cohort.parent / "people/synthetic-001/vein", ("--vein", attempt / "vein")
    assert "Enrolled a from 3 samples" in run("enroll", "g", "a", "--vein", veins, cwd=tmp_path).stdout
    assert (
        status("verify", "g", "a", *probe, "--fpir", "0.01", "--require", "vein", "--explain", "x.html") == 0
    )
    assert status("verify", "g", "a", "--vein", attempt.with_name("synthetic-002-1") / "vein") == 1
    assert re.fullmatch(
        "polytrait: .*match a.*--allow-duplicate.*\n", run("enroll", "g", "b", *probe, cwd=tmp_path).stderr
    )
    assert "prior alone" in run("info", "g", cwd=tmp_path).stdout
    assert [status("remove", "g", "a"), status("remove", "g", "a"), status("identify", "g", *probe)] == [
        0,
        2,
        1,
    ]


@pytest.fixture(scope="module")
def bad_files(tmp_path_factory, gallery):
    folder = tmp_path_factory.mktemp("bad")
    Image.new("1", (10_001, 10_000)).save(folder / "huge.png")
    (folder / "cut").write_bytes(gallery.read_bytes()[:9000])
    (folder / "columns.csv").write_text("person,path\n")
    (folder / "ear.csv").write_text("person,trait,path\na,ear,x\n")
    (folder / "g").symlink_to(gallery)
    return folder


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("identify g --face huge.png", "huge.png.*100 megapixels"),
        ("inspect face huge.png", "huge.png.*100 megapixels"),
        ("identify g --face absent.png", "absent.png: no such file"),
        ("identify g", "exactly one of"),
        ("identify cut --face huge.png", "cut: the gallery is damaged"),
        ("identify g --face huge.png --fpir nan", "fpir is nan"),
        ("verify g nobody --face huge.png", "g: nobody is not enrolled"),
        ("enroll ear.csv a --face huge.png", "ear.csv: not a Polytrait gallery"),
        ("enroll new a --face cut", "cut: not a JPEG"),
        ("info ear.csv", "ear.csv: not a Polytrait gallery"),
        ("identify g --batch columns.csv", "columns.csv: has no 'trait' column"),
        ("identify g --batch ear.csv --traits nose", "unknown trait 'nose'"),
        ("train ear.csv -o new", "ear.csv, line 2: unknown trait 'ear'"),
        ("train ear.csv -o cut", "cut: already exists"),
        ("train ear.csv -o cut/g", "cut"),
        ("train g -o new --recipe other", "other: no such recipe"),
        ("reproduce g -o cut", "cut: is a file"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(bad_files, command, message):
    before = sorted(bad_files.iterdir())
    result = run(*command.split(), cwd=bad_files)
    assert (result.returncode, result.stdout) == (2, "")
    assert re.fullmatch(f"polytrait: .*{message}.*\n", result.stderr)
    assert sorted(bad_files.iterdir()) == before


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_old_gallery_and_says_where_its_work_is(cohort, tmp_path, interrupt):
    (tmp_path / "g").write_text("old")
    with subprocess.Popen(
        [*COMMAND, "train", cohort, "-o", tmp_path / "g", "--force"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs inherit "ignore"
    ) as process:
        assert "Reading enrolment" in process.stderr.readline()
        time.sleep(0.2)
        process.send_signal(interrupt)
        assert "Traceback" not in (said := process.stderr.read())
    assert (process.returncode, (tmp_path / "g").read_text()) == (130, "old")
    assert all(str(file) in said for file in tmp_path.iterdir() if file.name != "g")
