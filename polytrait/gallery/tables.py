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
from polytrait.gallery.schema import SMALL_TABLES, add_pictures, pngs_of, run, table_of_pieces

_FITTED = 0  # in the cache, this sample stands for what was fitted on them all
_KIB_HELD_BACK = 2**20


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
        return pngs_of(self._arrays(sample, "", f"sample {sample}", "pictures"))

    def has_cache(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM sqlite_master WHERE name = 'cache'").fetchone())

    def fitted(self, name: str) -> State:
        return self._arrays(_FITTED, name, name)

    def templates(self, sample: int) -> dict[str, State]:
        """By the trait that each is of."""
        traits = self._database.execute("SELECT DISTINCT owner FROM cache WHERE sample = ?", (sample,))
        return {trait: self._arrays(sample, trait, f"template {sample}") for (trait,) in traits.fetchall()}

    def _arrays(self, sample: int, owner: str, what: str, table: str = "cache") -> State:
        rows = self._database.execute(
            f"SELECT name, position, data, crc32 FROM {table} WHERE sample = ? AND owner = ? ORDER BY 1, 2",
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
        add_pictures(self._database, sample, pngs)
        return StoredSample(self.path, sample, person, trait, digest)

    def delete_person(self, person: str) -> None:
        self.delete_samples([sample.id for sample in self.samples(name=[person])])

    def delete_samples(self, samples: Sequence[int]) -> None:
        """A person goes with their last sample."""
        for table, column in (("cache", "sample"), ("pictures", "sample"), ("samples", "id")):
            self._database.executemany(f"DELETE FROM {table} WHERE {column} = ?", ((n,) for n in samples))
        self._database.execute(
            "DELETE FROM people WHERE NOT EXISTS (SELECT 1 FROM samples WHERE person = people.id)"
        )

    def clear_strays(self) -> None:
        """Zero every copy of a deleted name, digest or fact, by writing their tables afresh."""
        # In memory, so that nothing reaches another file and no page of an index is written twice.
        run(self._database, f"PRAGMA temp_store = MEMORY; PRAGMA cache_size = -{_KIB_HELD_BACK}")
        for table in SMALL_TABLES:
            run(
                self._database,
                f"CREATE TEMP TABLE kept AS SELECT * FROM {table}; DELETE FROM {table};"
                f"INSERT INTO {table} SELECT * FROM kept; DROP TABLE kept",
            )

    def set_fact(self, name: str, value: object) -> None:
        text = json.dumps(value, allow_nan=False).encode()
        self._database.execute("REPLACE INTO facts VALUES (?, ?, ?)", (name, text, zlib.crc32(text)))

    def empty_cache(self) -> None:
        """Leaves the tables that hold what cannot be made again, and a new cache."""
        tables = self._database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for table in {name for (name,) in tables} - {*SMALL_TABLES, "pictures"}:
            self._database.execute(f'DROP TABLE "{table.replace(chr(34), 2 * chr(34))}"')
        self._database.execute(table_of_pieces("cache"))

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
                    "REPLACE INTO cache (sample, owner, name, position, crc32, data)"
                    " VALUES (?, ?, ?, ?, ?, ?)",
                    (sample, owner, name, position, checksum, data),
                )
        self._database.executemany(
            "DELETE FROM cache WHERE sample = ? AND owner = ? AND name = ? AND position = ?",
            ((sample, owner, *key) for key in old),
        )
