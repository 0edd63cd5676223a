import csv
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polytrait.errors import PolytraitError
from polytrait.files import entries, replacing, unguard, walk, write_csv, write_text


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "file"
    target.write_text("old")

    def write():
        with replacing(target) as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


def test_a_link_is_written_through_and_a_pipe_is_never_replaced(tmp_path):
    (tmp_path / "link").symlink_to("file")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "file").read_text() == "new"
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(PolytraitError, match="name a file"):
        write_text(tmp_path / "pipe", "new")


def test_entries_are_in_natural_order_without_litter(tmp_path):
    for name in ("10.png", "2.PNG", "Thumbs.db", ".DS_Store", "._2.png", "__MACOSX"):
        (tmp_path / name).touch()
    assert [path.name for path in entries(tmp_path)] == ["2.PNG", "10.png"]


def test_walk_survives_a_loop_of_links(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert list(walk(tmp_path)) == [tmp_path / "file"]


@given(text=st.text("'=+-@a1 ,\"é", min_size=1))
def test_csv_text_is_never_a_formula_and_reads_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    write_csv(path, [[text]])
    [[cell]] = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert cell[0] not in "=+-@"
    assert unguard(cell) == text
