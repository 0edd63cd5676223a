"""A gallery under construction, which outlasts an interruption so that training can go on from there."""

import json
import os
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from polytrait.errors import GalleryError, PolytraitError
from polytrait.files import lasting_scratch
from polytrait.gallery.schema import FILE_SETTINGS
from polytrait.gallery.store import begin_gallery, connect, explained, put_in_place, refuse_existing
from polytrait.gallery.tables import Writer

_SECONDS_A_COMMIT = 1


class Draft(Writer):
    """It notes what came of each sample, under a key that changes with the sample or with how it is read."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        super().__init__(path, database)
        self._committed, self.has_recalled = 0.0, False
        self.has_notes = bool(database.execute("SELECT 1 FROM progress").fetchone())

    def recall(self, wanted: Collection[str]) -> dict[str, Any]:
        """The notes under those keys. Everything else that an earlier run stored is erased."""
        notes = {
            key: (sample, note) for key, sample, note in self._database.execute("SELECT * FROM progress")
        }
        self.has_recalled = True
        if stale := [key for key in notes if key not in wanted]:
            self.delete_samples([sample for key in stale if (sample := notes.pop(key)[0]) is not None])
            self._database.executemany("DELETE FROM progress WHERE key = ?", ((key,) for key in stale))
            self.clear_strays()
        return {key: (sample, json.loads(note)) for key, (sample, note) in notes.items()}

    def note(self, key: str, sample: int | None, note: object) -> None:
        self._database.execute("INSERT INTO progress VALUES (?, ?, ?)", (key, sample, json.dumps(note)))
        if time.monotonic() - self._committed > _SECONDS_A_COMMIT:
            self.checkpoint()

    def checkpoint(self) -> None:
        self._database.executescript("BEGIN")  # a script first commits what is pending
        self._committed, self.has_notes = time.monotonic(), True


def _discard(draft: Path) -> None:
    for name in (draft, Path(f"{draft}-journal")):
        name.unlink(missing_ok=True)


def _locked(draft: Path, target: Path) -> sqlite3.Connection:
    if not draft.exists():
        _discard(draft)
        os.close(os.open(draft, os.O_CREAT | os.O_WRONLY, 0o600))
    database = connect(draft, patience=0)
    try:
        database.executescript(
            f"PRAGMA locking_mode = EXCLUSIVE; {FILE_SETTINGS} PRAGMA secure_delete = ON; BEGIN EXCLUSIVE"
        )
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            begin_gallery(target, database)
            database.execute("CREATE TABLE progress (key TEXT PRIMARY KEY, sample INTEGER, note TEXT)")
        database.execute("SELECT 1 FROM progress, pictures")  # or it is no draft of this format
    except sqlite3.Error as error:
        database.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise GalleryError(f"{target}: another process is training it") from error
        if error.sqlite_errorcode not in {
            sqlite3.SQLITE_ERROR,
            sqlite3.SQLITE_NOTADB,
            sqlite3.SQLITE_CORRUPT,
        }:
            raise
        _discard(draft)
        return _locked(draft, target)
    return database


@contextmanager
def drafting(path: Path, *, overwrite: bool) -> Iterator[Draft]:
    """The gallery appears only if the block ends well. The draft stays, unless the input is at fault."""
    draft = lasting_scratch(path)
    refuse_existing(path, overwrite)
    with explained(path), closing(_locked(draft, path)) as database:
        writer = Draft(path, database)
        try:
            yield writer
            database.executescript("BEGIN; DROP TABLE progress; COMMIT")
            put_in_place(database, draft, path, overwrite=overwrite)
        except BaseException as error:
            # A mistyped source fails before anything is recalled, and must not cost an earlier run's work.
            is_at_fault = writer.has_recalled and isinstance(error, PolytraitError) and not error.is_passing
            if is_at_fault or not writer.has_notes:
                _discard(draft)
            raise
    _discard(draft)
