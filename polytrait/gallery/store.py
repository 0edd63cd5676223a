"""Opening the gallery file. Every change is one SQLite transaction, so it happens whole or not at all.

A gallery is never opened as a plain file, nor renamed over: the first would drop this process's locks on
it, and the second would hand its journal to whoever still has the old one open.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from polytrait.errors import GalleryError
from polytrait.files import publish, remove_scratch, scratch_for
from polytrait.gallery.tables import SCHEMA, Reader, Writer

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"PlTr")
_PATIENCE = 600  # seconds to wait for another writer
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is still in use by another process",
    sqlite3.SQLITE_NOTADB: "not a Polytrait gallery, or a damaged one",
    **dict.fromkeys(
        (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN),
        "cannot be read or written, and is unchanged",
    ),
}


class GalleryExistsError(GalleryError):
    pass


def _connect(path: Path) -> sqlite3.Connection:
    """For writing wherever that is allowed, since a reader may have to undo a killed writer's work."""
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", _PATIENCE, isolation_level=None, uri=True)


def is_database(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size < 100:  # the length of SQLite's header
        return False
    try:
        with closing(_connect(path)) as database:
            database.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode not in {sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN}
    return True


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "the gallery is damaged")
        raise GalleryError(f"{path}: {cause}: {error}") from error


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise GalleryError(f"{path}: {'is a folder, not a gallery' if path.is_dir() else 'no such gallery'}")
    with _explained(path), closing(_connect(path)) as database:
        if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise GalleryError(f"{path}: not a Polytrait gallery, or a damaged one")
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version != FORMAT_VERSION:
            raise GalleryError(
                f"{path}: has format {version}; this Polytrait reads {FORMAT_VERSION}, so upgrade it"
            )
        database.execute("PRAGMA secure_delete = ON")
        yield database


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """One state of the gallery throughout. A writer waits for the block to end."""
    with _opened(path) as database:
        database.execute("BEGIN")
        yield Reader(path, database)


@contextmanager
def changing(path: Path, *, erases: bool = False) -> Iterator[Writer]:
    """Other writers wait; readers see the old state until the block ends well."""
    with _opened(path) as database:
        database.execute("BEGIN IMMEDIATE")
        yield Writer(path, database)
        if erases:
            remove_scratch(path)
        database.execute("COMMIT")
        # What was deleted is zeroed already. This clears stray copies of rows that once moved between pages.
        if erases:
            with suppress(sqlite3.OperationalError):  # a full disk must not stand in the way of erasure
                database.execute("VACUUM")


@contextmanager
def creating(path: Path, *, overwrite: bool) -> Iterator[Writer]:
    """The gallery appears, whole, only if the block ends well."""
    taken = GalleryExistsError(f"{path}: already exists; pass --force to replace it")
    with _explained(path), scratch_for(path) as scratch, closing(_connect(scratch)) as database:
        if not overwrite and path.exists():
            raise taken
        # The scratch file is thrown away on failure, so it needs no journal.
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON;"
            f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; {SCHEMA}"
        )
        database.execute("BEGIN")
        writer = Writer(path, database)
        writer.empty_cache()
        writer.set_fact("extractor versions", {})
        yield writer
        database.execute("COMMIT")
        if overwrite and _is_gallery(path):
            with _opened(path) as old:
                database.backup(old)
            return
        database.close()
        if overwrite or not path.exists():
            # A former gallery's journal would be undone into this one.
            Path(f"{path.resolve()}-journal").unlink(missing_ok=True)
        try:
            publish(scratch, path, overwrite=overwrite)
        except FileExistsError:
            raise taken from None


def _is_gallery(path: Path) -> bool:
    with suppress(GalleryError), reading(path) as gallery:
        gallery.fact("recipe")
        return True
    return False
