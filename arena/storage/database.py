"""What the store and a league's register have in common: how they open, change and keep facts.

In a process that has one open, nothing but SQLite may open its files. Closing any descriptor of a
file drops all of the process's locks on it, and a reader then deletes the write-ahead log.
"""

import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, cast

from arena.errors import BadInput, CannotRun

T = TypeVar("T")

BUSY_SECONDS = 30
FACTS = "facts (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
_MAX_PATH = 500


class Format(NamedTuple):
    noun: str
    application_id: bytes
    version: int
    tables: str
    """The statements that make all its tables but `facts`."""
    migrate: Callable[[sqlite3.Connection, str], None] = lambda db, schema: None
    """Brings an earlier version's contents up to date. New tables go in the given schema."""


class Database:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.db = connection
        self.path = path

    @contextmanager
    def changing(self, checkpoint: bool = True) -> Iterator[None]:
        """All that is done within it is one durable step, and nobody else writes meanwhile.

        A checkpoint puts the change in the main file, in case that is copied without its -wal.
        """
        if self.db.in_transaction:
            yield
            return
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield
        if checkpoint:
            self.db.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def copy_to(self, folder: Path) -> None:
        with closing(sqlite3.connect(folder / self.path.name)) as copy:
            self.db.backup(copy)


class Fact(Generic[T]):
    """An attribute of a Database, kept as JSON in its table of facts under the attribute's name."""

    def __init__(self, default: object, parse: Callable[[Any], T] = lambda value: cast(T, value)):
        """`default` is the JSON value of a fact that was never set."""
        self._default = json.dumps(default)
        self._parse = parse

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = name.lstrip("_")

    def __get__(self, database: Database, owner: type) -> T:
        row = database.db.execute("SELECT value FROM facts WHERE key = ?", (self._key,)).fetchone()
        try:
            return self._parse(json.loads(row[0] if row else self._default))
        except (ValueError, TypeError) as error:
            raise BadInput(f"{database.path} is damaged at {self._key}: {error}") from None

    def __set__(self, database: Database, value: T) -> None:
        with database.changing():
            row = self._key, json.dumps(value, default=asdict)
            database.db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", row)


@contextmanager
def open_to_read(path: Path, format: Format) -> Iterator[sqlite3.Connection | None]:
    """One consistent view, or None if the file is still empty. An earlier version is migrated in
    memory, so that reading never changes a file and works in a read-only folder."""
    with _connect(path, format, _mode_to_read(path)) as db:
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute("BEGIN")
        if 0 < (version := _version(db, path, format)) < format.version:
            db.execute(f"CREATE TEMP TABLE {FACTS}")  # it hides the stored table
            db.execute("INSERT INTO temp.facts SELECT * FROM main.facts")
            format.migrate(db, "temp")
        db.execute("PRAGMA query_only = ON")
        yield db if version else None


def is_outdated(path: Path, format: Format) -> bool:
    with _connect(path, format, _mode_to_read(path)) as db:
        return 0 < _version(db, path, format) < format.version


@contextmanager
def open_to_write(path: Path, format: Format, create: bool) -> Iterator[sqlite3.Connection]:
    with _connect(path, format, "rwc" if create else "rw") as db:
        version = _version(db, path, format)
        if not (version or create):
            raise BadInput(f"{path} is empty")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = FULL")  # what has been reported survives a power cut
        db.execute("PRAGMA fullfsync = ON")  # and on macOS
        if version < format.version:
            with Database(db, path).changing():
                _bring_up_to_date(db, format, _version(db, path, format))
        yield db


def _bring_up_to_date(db: sqlite3.Connection, format: Format, version: int) -> None:
    if not version:
        for statement in f"CREATE TABLE {FACTS};\n{format.tables}".split(";\n"):
            db.execute(statement)
    elif version < format.version:  # or else another process has just done it
        format.migrate(db, "main")
    db.execute(f"PRAGMA application_id = {int.from_bytes(format.application_id)}")
    db.execute(f"PRAGMA user_version = {format.version}")


@contextmanager
def _connect(path: Path, format: Format, mode: str) -> Iterator[sqlite3.Connection]:
    if len(os.fsencode(path.resolve())) > _MAX_PATH:
        raise BadInput(f"SQLite takes paths of up to {_MAX_PATH} bytes, and this is longer: {path}")
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    try:
        # `Results.games` keeps a connection in a generator, which any thread may advance.
        db = sqlite3.connect(
            uri, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        with closing(db):
            yield db
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            words = f"{path} is damaged, or is no {format.noun} of Quarena's: {error}"
            raise BadInput(words) from None
        raise CannotRun(f"cannot use {path}: {error}") from None


def _mode_to_read(path: Path) -> str:
    # A reader of a write-ahead log makes files beside the store, and needs write access to take
    # them away again. If it cannot make them and no run has, then nobody is writing.
    writable = os.access(path.parent, os.W_OK) and os.access(path, os.W_OK)
    if writable and shutil.disk_usage(path.parent).free >= 1 << 16:
        return "rw"
    return "ro" if os.path.exists(f"{path}-wal") else "ro&immutable=1"


def _version(db: sqlite3.Connection, path: Path, format: Format) -> int:
    """0 for a new file. Raises BadInput for one that this release must not open."""
    (owner,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if not owner and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        return 0
    if owner != int.from_bytes(format.application_id):
        raise BadInput(f"{path} is a database of some other program's")
    if version > format.version:
        raise BadInput(
            f"{path} is from a newer release of Quarena ({format.noun} format {version}; this "
            f"release reads up to {format.version}). Upgrade to open it."
        )
    return int(version)
