"""What is erased leaves no byte in the file, however its rows were moved about before."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from polytrait.gallery.store import changing, creating, reading

MARK = 16


def add(writer, mark, random):
    """Everything of the person is made of their mark, so that any remnant shows."""
    for _ in range(random.integers(1, 4)):
        pngs = [mark * int(np.exp(random.uniform(0, 8))) for _ in range(random.integers(1, 4))]
        sample = writer.add_sample(mark.decode(), "vein", mark.decode() * 4, pngs)
        writer.set_template(sample.id, "vein", {"cells": np.frombuffer(mark * random.integers(1, 300), "u1")})


def keep_everyone(writer, marks):
    writer.set_fact("model", [mark.decode() for mark in marks])
    writer.set_fitted("vein", {"rows": np.frombuffer(b"".join(mark * 200 for mark in marks), "u1")})


# With `secure_delete` alone, the first two leave stray samples and the others stray names or digests.
@pytest.mark.parametrize("seed", [3, 15, 17, 27])
def test_nobody_who_left_is_found_and_everyone_else_is_whole(tmp_path, seed):
    random, path = np.random.default_rng(seed), tmp_path / "g"
    marks = [random.bytes(MARK // 2).hex().encode() for _ in range(330)]
    here, waiting = marks[:300], marks[300:]
    with creating(path, overwrite=False) as writer:
        for mark in here:
            add(writer, mark, random)
        keep_everyone(writer, here)
    size = path.stat().st_size
    for newcomer in waiting:
        gone = [here.pop(random.integers(len(here))) for _ in range(8)]
        with changing(path, erases=True) as writer:
            for mark in gone:
                writer.delete_person(mark.decode())
            keep_everyone(writer, here)
        left = path.read_bytes()
        assert not [mark for mark in gone if mark in left]
        with changing(path) as writer:
            add(writer, newcomer, random)
            here.append(newcomer)
    assert path.stat().st_size < size / 2
    with reading(path) as reader, closing(sqlite3.connect(path)) as database:
        assert {(s.person.encode(), reader.pngs(s.id)[-1][-MARK:]) for s in reader.samples()} == {
            (m, m) for m in here
        }
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_an_enrolment_that_is_undone_leaves_nothing_in_the_room_that_others_left(tmp_path):
    def fail_to_enrol():
        with changing(path) as writer:
            writer.add_sample("new", "vein", "", [b"undone" * 10**6])
            raise KeyboardInterrupt

    with creating(path := tmp_path / "g", overwrite=False) as writer:
        writer.add_sample("old", "vein", "", [b"erased" * 10**6])
    with changing(path, erases=True) as writer:
        writer.delete_person("old")
    with pytest.raises(KeyboardInterrupt):
        fail_to_enrol()
    assert b"undone" not in path.read_bytes()
