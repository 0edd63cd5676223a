import sqlite3
import stat
import zlib
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import polytrait
from polytrait.errors import GalleryError
from polytrait.gallery.store import creating, reading


@pytest.fixture
def copy(gallery, tmp_path):
    path = tmp_path / "copy #1?.gallery"
    path.write_bytes(gallery.read_bytes())
    return path


def change(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement, values)


def test_what_is_written_reads_back_from_one_private_file(tmp_path):
    path = tmp_path / "g"
    with creating(path, overwrite=False) as writer:
        for person in ("007", "7", "x'); DROP TABLE people; --"):
            writer.add_sample(person, "gait", "digest", [b"a", b"b"])
        writer.set_fact("notes", ["é"])
        writer.set_fitted("face", {"weights": np.eye(2)})
    assert list(tmp_path.iterdir()) == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with reading(path) as reader:
        assert [sample.person for sample in reader.samples()] == ["007", "7", "x'); DROP TABLE people; --"]
        assert reader.pngs(2) == [b"a", b"b"]
        assert reader.fact("notes") == ["é"]
        assert np.array_equal(reader.fitted("face")["weights"], np.eye(2))


def test_a_file_that_appears_during_training_is_not_overwritten(tmp_path):
    path = tmp_path / "g"
    with pytest.raises(GalleryError, match="already exists"), creating(path, overwrite=False):
        path.write_text("mine")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.99])
def test_a_cut_gallery_is_damaged(copy, share):
    whole = copy.read_bytes()
    copy.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(GalleryError, match=r"copy #1.*damaged"):
        polytrait.Gallery(copy)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 99", "format 99"),
        ("PRAGMA application_id = 0", "not a Polytrait gallery"),
        ("DELETE FROM cache WHERE sample = 0 AND owner = 'face'", "damaged"),
        ("DROP TABLE facts", "damaged"),
        ("UPDATE facts SET json = CAST(replace(json, '001', '002') AS BLOB)", "damaged"),
        ("UPDATE facts SET json = 'text'", "damaged"),
    ],
)
def test_altered_galleries_are_refused(copy, statement, message):
    change(copy, statement)
    with pytest.raises(GalleryError, match=message):
        polytrait.Gallery(copy)


def test_a_flipped_weight_is_noticed(copy):
    piece = "owner = 'face scorer' AND name = '' AND position = 0"
    with closing(sqlite3.connect(copy)) as database:
        [(data,)] = database.execute(f"SELECT data FROM cache WHERE {piece}")
    change(copy, f"UPDATE cache SET data = ? WHERE {piece}", data[:-1] + bytes([data[-1] ^ 1]))
    with pytest.raises(GalleryError, match="face scorer"):
        polytrait.Gallery(copy)


def test_bytes_are_never_read_as_objects(copy):
    layout = b'{"owners": ["|O", [15]]}'
    change(
        copy,
        "UPDATE cache SET data = ?, crc32 = ? WHERE sample = 0 AND name = ''",
        layout,
        zlib.crc32(layout),
    )
    with pytest.raises(GalleryError, match="damaged"):
        polytrait.Gallery(copy)


@given(
    st.lists(
        arrays(st.sampled_from(["u1", "<u8", "<f4", "?"]), array_shapes(min_dims=0, min_side=0)),
        min_size=2,
        max_size=2,
    )
)
def test_arrays_come_back_as_they_were_last_set(tmp_path_factory, versions):
    path = tmp_path_factory.mktemp("arrays") / "g"
    with creating(path, overwrite=False) as writer:
        writer.set_fitted("x", {"gone": np.ones(300_000), "kept": versions[0]})
        writer.set_fitted("x", {"kept": versions[1].T})
        [(name, found)] = writer.fitted("x").items()
    assert (name, found.dtype, found.shape) == ("kept", versions[1].dtype, versions[1].T.shape)
    assert found.tobytes() == versions[1].T.tobytes()


def test_training_from_a_gallery_with_a_damaged_sample_leaves_it_alone(copy):
    change(copy, "UPDATE pictures SET data = x'00' WHERE sample = 2")
    before = copy.read_bytes()
    with pytest.raises(GalleryError, match="sample 2"):
        polytrait.train(copy, copy, force=True)
    assert copy.read_bytes() == before
