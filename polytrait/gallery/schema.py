"""The gallery's tables, and the step to each format from the one before. A new gallery takes every step.

Erasure needs more than `secure_delete`. That zeroes a deleted row and its overflow pages, but not the copies
that it left as SQLite moved it between its table's own pages. So pictures and templates are kept out of
those pages, and the other tables are small enough to be written afresh.
"""

import sqlite3
from collections.abc import Sequence

import numpy as np

from polytrait.arrays import State
from polytrait.gallery.arrays import to_pieces

_PAGE = 4096
# With no free pages, a change that is undone leaves nothing behind, and the file shrinks as people leave.
FILE_SETTINGS = f"PRAGMA page_size = {_PAGE}; PRAGMA auto_vacuum = FULL;"
SMALL_TABLES = "people", "samples", "facts"


def run(database: sqlite3.Connection, statements: str) -> None:
    """Unlike `executescript`, within the open transaction."""
    for statement in statements.split(";"):
        database.execute(statement)


def table_of_pieces(name: str) -> str:
    """Less than a page of a row lies in its table's own pages, so all that follows `gap` is in overflow."""
    return f"""
        CREATE TABLE {name} (
            sample INTEGER NOT NULL, owner TEXT NOT NULL, name TEXT NOT NULL, position INTEGER NOT NULL,
            gap BLOB DEFAULT (zeroblob({_PAGE})), crc32 INTEGER NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (sample, owner, name, position)
        )
    """


def add_pictures(database: sqlite3.Connection, sample: int, pngs: Sequence[bytes]) -> None:
    arrays = {
        "ends": np.cumsum(list(map(len, pngs)), dtype="<i8"),
        "pngs": np.frombuffer(b"".join(pngs), "u1"),
    }
    database.executemany(
        "INSERT INTO pictures (sample, owner, name, position, data, crc32) VALUES (?, '', ?, ?, ?, ?)",
        ((sample, *piece) for piece in to_pieces(arrays)),
    )


def pngs_of(arrays: State) -> list[bytes]:
    return [png.tobytes() for png in np.split(arrays["pngs"], arrays["ends"])[:-1]]


def _to_1(database: sqlite3.Connection) -> None:
    run(
        database,
        """
        CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
        CREATE TABLE samples (
            id INTEGER PRIMARY KEY, person INTEGER NOT NULL REFERENCES people, trait TEXT NOT NULL,
            digest TEXT NOT NULL
        );
        CREATE TABLE frames (sample, position, png);
        CREATE TABLE facts (name TEXT PRIMARY KEY, json BLOB NOT NULL, crc32 INTEGER NOT NULL)
        """,
    )


def _to_2(database: sqlite3.Connection) -> None:
    """An alias stands for a person in logs."""
    run(
        database,
        """
        ALTER TABLE people ADD alias TEXT;
        UPDATE people SET alias = lower(hex(randomblob(8)));
        CREATE INDEX samples_by_person ON samples (person);
        CREATE INDEX samples_by_digest ON samples (digest)
        """,
    )


def _to_3(database: sqlite3.Connection) -> None:
    run(database, f"DROP TABLE IF EXISTS cache; {table_of_pieces('pictures')}")
    for (sample,) in database.execute("SELECT id FROM samples").fetchall():
        frames = database.execute("SELECT png FROM frames WHERE sample = ? ORDER BY position", (sample,))
        add_pictures(database, sample, [png for (png,) in frames])
    database.execute("DROP TABLE frames")


_STEPS = _to_1, _to_2, _to_3
FORMAT_VERSION = len(_STEPS)


def format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def bring_up_to_date(database: sqlite3.Connection) -> None:
    """Within the open transaction."""
    for version in range(format_of(database), FORMAT_VERSION):
        _STEPS[version](database)
        database.execute(f"PRAGMA user_version = {version + 1}")
