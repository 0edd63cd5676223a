"""The gallery file: SQLite, with PNG pictures, JSON facts and NumPy arrays inside. Nothing is pickled."""

import io
import json
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from polytrait.arrays import State
from polytrait.errors import GalleryError
from polytrait.files import replacing

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"PlTr")
_SQLITE_MAGIC = b"SQLite format 3\0"
_SCHEMA = f"""
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE samples (
        id INTEGER PRIMARY KEY, person INTEGER NOT NULL REFERENCES people, trait TEXT NOT NULL,
        digest TEXT NOT NULL
    );
    CREATE TABLE frames (
        sample INTEGER NOT NULL REFERENCES samples, position INTEGER NOT NULL, png BLOB NOT NULL,
        PRIMARY KEY (sample, position)
    );
    CREATE TABLE facts (name TEXT PRIMARY KEY, json BLOB NOT NULL, crc32 INTEGER NOT NULL);
    CREATE TABLE fitted (name TEXT PRIMARY KEY, npz BLOB NOT NULL);
"""


@dataclass(frozen=True)
class StoredSample:
    gallery: Path
    id: int
    person: str
    trait: str
    digest: str

    def pngs(self) -> list[bytes]:
        with reading(self.gallery) as reader:
            return reader.pngs(self.id)


class Reader:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self._path, self._database = path, database

    def fact(self, name: str) -> Any:
        row = self._database.execute(
            "SELECT CAST(json AS BLOB), crc32 FROM facts WHERE name = ?", (name,)
        ).fetchone()
        if row is None or zlib.crc32(row[0]) != row[1]:
            raise sqlite3.DatabaseError(f"its {name} record is missing or altered")
        return json.loads(row[0])

    def fitted(self, name: str) -> State:
        row = self._database.execute("SELECT npz FROM fitted WHERE name = ?", (name,)).fetchone()
        try:
            with np.load(io.BytesIO(row[0]), allow_pickle=False) as arrays:
                if arrays.zip.testzip():
                    raise ValueError("a checksum fails")
                return dict(arrays)
        except (TypeError, ValueError, OSError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
            raise sqlite3.DatabaseError(f"its {name} classifier is missing or altered") from error

    def samples(self) -> list[StoredSample]:
        rows = self._database.execute(
            "SELECT samples.id, name, trait, digest FROM samples JOIN people ON people.id = person ORDER BY 1"
        )
        return [StoredSample(self._path.absolute(), *row) for row in rows]

    def pngs(self, sample: int) -> list[bytes]:
        rows = self._database.execute("SELECT png FROM frames WHERE sample = ? ORDER BY position", (sample,))
        return [png for (png,) in rows]


class Writer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add_sample(self, person: str, trait: str, digest: str, pngs: Sequence[bytes]) -> None:
        self._database.execute("INSERT OR IGNORE INTO people (name) VALUES (?)", (person,))
        sample = self._database.execute(
            "INSERT INTO samples (person, trait, digest) SELECT id, ?, ? FROM people WHERE name = ?",
            (trait, digest, person),
        ).lastrowid
        self._database.executemany(
            "INSERT INTO frames VALUES (?, ?, ?)",
            ((sample, position, png) for position, png in enumerate(pngs)),
        )

    def add_fact(self, name: str, value: object) -> None:
        text = json.dumps(value, allow_nan=False).encode()
        self._database.execute("INSERT INTO facts VALUES (?, ?, ?)", (name, text, zlib.crc32(text)))

    def add_fitted(self, name: str, state: Mapping[str, Any]) -> None:
        file = io.BytesIO()
        np.savez(file, **state)
        self._database.execute("INSERT INTO fitted VALUES (?, ?)", (name, file.getbuffer()))


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    if not path.is_file():
        raise GalleryError(f"{path}: {'is a folder, not a gallery' if path.is_dir() else 'no such gallery'}")
    if not is_database(path):
        raise GalleryError(f"{path}: not a Polytrait gallery, or a damaged one")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise GalleryError(f"{path}: a database, but not a Polytrait gallery")
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version != FORMAT_VERSION:
                raise GalleryError(
                    f"{path}: has format {version}; this Polytrait reads {FORMAT_VERSION}, so upgrade it"
                )
            yield Reader(path, database)
    except sqlite3.Error as error:
        raise GalleryError(f"{path}: the gallery is damaged: {error}") from error


@contextmanager
def creating(path: Path, *, overwrite: bool) -> Iterator[Writer]:
    """The file appears, whole, only if the block ends well."""

    def refuse_to_overwrite() -> None:
        if not overwrite and path.exists():
            raise GalleryError(f"{path}: already exists; pass --force to replace it")

    try:
        with replacing(path) as scratch:
            refuse_to_overwrite()
            with closing(sqlite3.connect(scratch)) as database:
                # The scratch file is thrown away on failure, so it needs no journal.
                database.executescript(f"PRAGMA journal_mode = OFF; {_SCHEMA}")
                yield Writer(database)
                database.commit()
            refuse_to_overwrite()  # training takes long enough for one to have appeared
    except sqlite3.Error as error:
        raise GalleryError(f"{path}: cannot be written: {error}") from error
