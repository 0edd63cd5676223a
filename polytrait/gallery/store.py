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
from polytrait.gallery.schema import FILE_SETTINGS, FORMAT_VERSION, bring_up_to_date, format_of
from polytrait.gallery.tables import Reader, Writer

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


def connect(path: Path, patience: float = _PATIENCE) -> sqlite3.Connection:
    """For writing wherever that is allowed, since a reader may have to undo a killed writer's work."""
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", patience, isolation_level=None, uri=True)


def is_database(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size < 100:  # the length of SQLite's header
        return False
    try:
        with closing(connect(path)) as database:
            database.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode not in {sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN}
    return True


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "the gallery is damaged")
        raise GalleryError(f"{path}: {cause}: {error}") from error


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise GalleryError(f"{path}: {'is a folder, not a gallery' if path.is_dir() else 'no such gallery'}")
    with explained(path), closing(connect(path)) as database:
        if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise GalleryError(f"{path}: not a Polytrait gallery, or a damaged one")
        database.execute("PRAGMA secure_delete = ON")
        if 0 < format_of(database) < FORMAT_VERSION:
            database.executescript(f"{FILE_SETTINGS} VACUUM; BEGIN IMMEDIATE")
            bring_up_to_date(database)
            database.execute("COMMIT")
        if (version := format_of(database)) != FORMAT_VERSION:
            raise GalleryError(
                f"{path}: has format {version}; this Polytrait reads {FORMAT_VERSION}, so upgrade it"
            )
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
        yield (writer := Writer(path, database))
        if erases:
            writer.clear_strays()
            remove_scratch(path)
        database.execute("COMMIT")


@contextmanager
def creating(path: Path, *, overwrite: bool) -> Iterator[Writer]:
    """The gallery appears, whole, only if the block ends well."""
    with explained(path), scratch_for(path) as scratch, closing(connect(scratch)) as database:
        refuse_existing(path, overwrite)
        # The scratch file is thrown away on failure, so it needs no journal.
        database.executescript(f"{FILE_SETTINGS} PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON; BEGIN")
        yield begin_gallery(path, database)
        database.execute("COMMIT")
        put_in_place(database, scratch, path, overwrite=overwrite)


def refuse_existing(path: Path, overwrite: bool) -> None:
    if not overwrite and path.exists():
        raise GalleryExistsError(f"{path}: already exists; pass --force to replace it")


def begin_gallery(path: Path, database: sqlite3.Connection) -> Writer:
    bring_up_to_date(database)
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    writer = Writer(path, database)
    writer.empty_cache()
    writer.set_fact("extractor versions", {})
    return writer


def put_in_place(database: sqlite3.Connection, scratch: Path, path: Path, *, overwrite: bool) -> None:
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
        refuse_existing(path, overwrite)
        raise


def _is_gallery(path: Path) -> bool:
    with suppress(GalleryError), reading(path) as gallery:
        gallery.fact("recipe")
        return True
    return False
