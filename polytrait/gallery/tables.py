"""What a gallery holds: SQLite tables of PNG pictures, JSON facts and plain arrays. Nothing is pickled."""

import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from polytrait.arrays import State
from polytrait.gallery.arrays import from_pieces, to_pieces

SCHEMA = """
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
"""
# From format 1 to 2, and the end of every new gallery's schema. An alias stands for a person in logs.
UPGRADE = """
    ALTER TABLE people ADD alias TEXT;
    UPDATE people SET alias = lower(hex(randomblob(8)));
    CREATE INDEX samples_by_person ON samples (person);
    CREATE INDEX samples_by_digest ON samples (digest);
"""
# All that can be made again from the samples. Sample 0 stands for what was fitted on them all.
_CACHE = """
    CREATE TABLE cache (
        sample INTEGER NOT NULL, owner TEXT NOT NULL, name TEXT NOT NULL, position INTEGER NOT NULL,
        crc32 INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (sample, owner, name, position)
    )
"""
_FITTED = 0


@dataclass(frozen=True)
class StoredSample:
    gallery: Path
    id: int
    person: str
    trait: str
    digest: str


def _among(columns: Mapping[str, Collection[str]]) -> tuple[str, list[str]]:
    tests = "".join(f" AND {column} IN (SELECT value FROM json_each(?))" for column in columns)
    return tests, [json.dumps(list(values)) for values in columns.values()]


class Reader:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self._database = path, database

    def fact(self, name: str) -> Any:
        row = self._database.execute(
            "SELECT CAST(json AS BLOB), crc32 FROM facts WHERE name = ?", (name,)
        ).fetchone()
        if row is None or zlib.crc32(row[0]) != row[1]:
            raise sqlite3.DatabaseError(f"its {name} record is missing or altered")
        return json.loads(row[0])

    def samples(self, **among: Collection[str]) -> list[StoredSample]:
        """All, or those whose `name`, `trait` or `digest` is among the given ones."""
        tests, values = _among(among)
        rows = self._database.execute(
            "SELECT samples.id, name, trait, digest FROM samples, people"
            f" WHERE people.id = person{tests} ORDER BY 1",
            values,
        )
        path = self.path.absolute()
        return [StoredSample(path, *row) for row in rows]

    def aliases(self, names: Collection[str] | None = None) -> dict[str, str]:
        tests, values = _among({} if names is None else {"name": names})
        return dict(self._database.execute(f"SELECT name, alias FROM people WHERE true{tests}", values))

    def holdings(self, names: Collection[str] | None = None) -> Iterator[tuple[str, str, int]]:
        """Each person, trait and number of samples."""
        tests, values = _among({} if names is None else {"name": names})
        return self._database.execute(
            f"SELECT name, trait, count(*) FROM people, samples WHERE people.id = person{tests}"
            " GROUP BY person, trait ORDER BY min(samples.id)",
            values,
        )

    def counts(self) -> Counter[str]:
        """Of samples, by trait."""
        return Counter(dict(self._database.execute("SELECT trait, count(*) FROM samples GROUP BY trait")))

    def pngs(self, sample: int) -> list[bytes]:
        rows = self._database.execute("SELECT png FROM frames WHERE sample = ? ORDER BY position", (sample,))
        return [png for (png,) in rows]

    def has_cache(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM sqlite_master WHERE name = 'cache'").fetchone())

    def fitted(self, name: str) -> State:
        return self._arrays(_FITTED, name, f"{name} classifier")

    def templates(self, sample: int) -> dict[str, State]:
        """By the trait that each is of."""
        traits = self._database.execute("SELECT DISTINCT owner FROM cache WHERE sample = ?", (sample,))
        return {trait: self._arrays(sample, trait, f"template {sample}") for (trait,) in traits.fetchall()}

    def _arrays(self, sample: int, owner: str, what: str) -> State:
        rows = self._database.execute(
            "SELECT name, position, data, crc32 FROM cache WHERE sample = ? AND owner = ? ORDER BY 1, 2",
            (sample, owner),
        )
        return from_pieces(rows, what)


class Writer(Reader):
    def add_sample(self, person: str, trait: str, digest: str, pngs: Sequence[bytes]) -> StoredSample:
        self._database.execute(
            "INSERT OR IGNORE INTO people (name, alias) VALUES (?, lower(hex(randomblob(8))))", (person,)
        )
        [(sample,)] = self._database.execute(
            "INSERT INTO samples (person, trait, digest) SELECT id, ?, ? FROM people WHERE name = ?"
            " RETURNING id",
            (trait, digest, person),
        )
        self._database.executemany(
            "INSERT INTO frames VALUES (?, ?, ?)",
            ((sample, position, png) for position, png in enumerate(pngs)),
        )
        return StoredSample(self.path, sample, person, trait, digest)

    def delete_person(self, person: str) -> None:
        self.delete_samples([sample.id for sample in self.samples(name=[person])])

    def delete_samples(self, samples: Sequence[int]) -> None:
        """A person goes with their last sample."""
        for table, column in (("cache", "sample"), ("frames", "sample"), ("samples", "id")):
            self._database.executemany(f"DELETE FROM {table} WHERE {column} = ?", ((n,) for n in samples))
        self._database.execute(
            "DELETE FROM people WHERE NOT EXISTS (SELECT 1 FROM samples WHERE person = people.id)"
        )

    def set_fact(self, name: str, value: object) -> None:
        text = json.dumps(value, allow_nan=False).encode()
        self._database.execute("REPLACE INTO facts VALUES (?, ?, ?)", (name, text, zlib.crc32(text)))

    def empty_cache(self) -> None:
        """Leaves the tables that hold what cannot be made again, and a new cache."""
        tables = self._database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for table in {name for (name,) in tables} - {"people", "samples", "frames", "facts"}:
            self._database.execute(f'DROP TABLE "{table.replace(chr(34), 2 * chr(34))}"')
        self._database.execute(_CACHE)

    def forget_fitted(self, name: str | None = None) -> None:
        self._database.execute(
            "DELETE FROM cache WHERE sample = ? AND owner = coalesce(?, owner)", (_FITTED, name)
        )

    def set_fitted(self, name: str, state: Mapping[str, Any]) -> None:
        self._set_arrays(_FITTED, name, state)

    def set_template(self, sample: int, trait: str, arrays: Mapping[str, Any]) -> None:
        self._set_arrays(sample, trait, arrays)

    def _set_arrays(self, sample: int, owner: str, arrays: Mapping[str, Any]) -> None:
        """Only the pieces that changed are written."""
        rows = self._database.execute(
            "SELECT name, position, crc32, length(data) FROM cache WHERE sample = ? AND owner = ?",
            (sample, owner),
        )
        old = {(name, position): (checksum, length) for name, position, checksum, length in rows}
        for name, position, data, checksum in to_pieces(arrays):
            if old.pop((name, position), None) != (checksum, len(data)):
                self._database.execute(
                    "REPLACE INTO cache VALUES (?, ?, ?, ?, ?, ?)",
                    (sample, owner, name, position, checksum, data),
                )
        self._database.executemany(
            "DELETE FROM cache WHERE sample = ? AND owner = ? AND name = ? AND position = ?",
            ((sample, owner, *key) for key in old),
        )
