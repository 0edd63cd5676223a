"""Real processes that write at once, are killed, or run out of disk."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import polytrait

HEAD = """
import sys, polytrait
path = sys.argv[1]
def veins(n): return {"vein": [polytrait.draw("vein", n, take) for take in range(3)]}
"""


def start(script, *arguments):
    command = [sys.executable, "-c", HEAD + script, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def who(gallery, person):
    return gallery.identify({"vein": polytrait.draw("vein", person, 0)}).person


def whole(path):
    """Who is enrolled, once everyone is seen to have all their samples and to be recognised."""
    people, gallery = polytrait.info(path).people, polytrait.Gallery(path)
    assert all(held == {"vein": 3} and who(gallery, int(name)) == name for name, held in people.items())
    assert sorted(gallery.model.people) == sorted(people)
    return set(people)


@pytest.fixture
def path(people, tmp_path):
    polytrait.train(people("012"), tmp_path / "g")
    return tmp_path / "g"


def test_writers_that_all_create_the_gallery_lose_nobody_and_a_reader_sees_whole_states(tmp_path):
    path = tmp_path / "g"
    script = "for n in range(int(sys.argv[2]), 12, 3): polytrait.enroll(path, str(n), veins(n))"
    writers = [start(script, path, first) for first in range(3)]
    while any(writer.poll() is None for writer in writers):
        if path.exists():
            assert all(held == {"vein": 3} for held in polytrait.info(path).people.values())
    assert [writer.communicate()[0] for writer in writers] == [""] * 3
    assert whole(path) == set(map(str, range(12)))
    assert list(tmp_path.iterdir()) == [path]


def test_a_kill_at_any_moment_leaves_the_old_state_or_the_new(path):
    script = """
own = veins(3)
polytrait.identify(path, own)
print(flush=True)
while True:
    polytrait.remove(path, "3") if "3" in polytrait.info(path).people else polytrait.enroll(path, "3", own)
"""
    for delay in np.random.default_rng(0).uniform(0, 0.4, 8):
        with start(script, path) as writer:
            assert writer.stdout.readline() == "\n"
            time.sleep(delay)
            writer.kill()
        assert whole(path) - {"3"} == set("012")


KILLED_MIDWAY = """
import os, signal
from polytrait.gallery.tables import Writer
def die(self, name, state):
    self.set_template(1, "more than SQLite holds back", {"x": [1.0] * 2_000_000})
    os.kill(os.getpid(), signal.SIGKILL)
Writer.set_fitted = die
"""


@pytest.mark.parametrize("then", ["read", "overwrite", "delete and train"])
def test_a_half_written_change_is_undone_and_never_into_another_gallery(path, people, then):
    with start(KILLED_MIDWAY + 'polytrait.remove(path, "1")', path) as writer:
        assert writer.wait() == -signal.SIGKILL
    assert Path(f"{path}-journal").stat().st_size > 0
    if then == "delete and train":
        path.unlink()
    if then != "read":
        polytrait.train(people("01234"), path, force=True)
    assert whole(path) == set("012" if then == "read" else "01234")
    assert list(path.parent.iterdir()) == [path]


def test_removal_also_erases_what_a_killed_training_left(path):
    with start(KILLED_MIDWAY + 'polytrait.train({"1": veins(1)}, path, force=True)', path) as writer:
        writer.wait()
    assert len(list(path.parent.iterdir())) > 1
    polytrait.remove(path, "1")
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("room", [0.1, 1.05])
@pytest.mark.parametrize("change", ['enroll(path, "3", veins(3))', 'remove(path, "1")'])
def test_a_full_disk_leaves_the_old_state_or_the_new(path, tmp_path_factory, change, room):
    before = shutil.copy(path, tmp_path_factory.mktemp("before"))
    script = f"""
import resource
polytrait.identify(path, veins(0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
try:
    polytrait.{change}
except polytrait.PolytraitError as error:
    print(error)
"""
    with start(script, path, int(room * path.stat().st_size)) as writer:
        said = writer.stdout.read()
    assert whole(path) == (whole(Path(before)) if said else set("02"))
    assert said == "" or "is unchanged" in said
