"""event.sqlite: the truth about an event. Every other file is derived from it.

In a process that has the store open, nothing but SQLite may open its files: closing any descriptor
of a file drops all of the process's locks on it, and a reader then deletes the write-ahead log.
"""

import json
import os
import secrets
import shutil
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from arena.errors import BadInput, CannotRun
from arena.model.amendment import Amendment, Amendments
from arena.model.notice import Notice
from arena.model.record import Packed, Record, Result, timestamp
from arena.text import counted

NAME = "event.sqlite"
VERSION = 2
"""A store stays at 1 until it is amended. A release that ignored amendments must not open it."""
_REQUEST = "request "
_BUSY_SECONDS = 30
_MAX_PATH = 500
_APPLICATION_ID = int.from_bytes(b"Qrna")

_RESULT_COLUMNS = """
    pair TEXT NOT NULL,
    first TEXT NOT NULL,
    second TEXT NOT NULL,
    result TEXT NOT NULL CHECK (result IN ('first', 'second', 'draw')),
    reason TEXT NOT NULL,
    fingerprint INTEGER,
    stalls INTEGER NOT NULL,
    stall_ms REAL NOT NULL,
    lag_ms REAL NOT NULL,
    first_cpu_ms INTEGER,
    second_cpu_ms INTEGER
"""
_GAME_COLUMNS = """
    header TEXT NOT NULL,  -- JSON
    moves BLOB NOT NULL,   -- JSON, compressed with zlib
    output BLOB            -- after a forfeit, the end of the loser's error output
"""
_SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = 1;
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE results (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, {_RESULT_COLUMNS});
CREATE TABLE games (number INTEGER PRIMARY KEY REFERENCES results, {_GAME_COLUMNS});
CREATE TABLE history (
    superseded INTEGER NOT NULL,  -- by the update with this number
    number INTEGER NOT NULL,      -- from 1 in each update
    id TEXT NOT NULL, {_RESULT_COLUMNS}, {_GAME_COLUMNS},
    PRIMARY KEY (superseded, number)
);
COMMIT;
"""
_COLUMNS = [name for name in Result._fields if name != "late_seat"]
_RESULT = ", ".join(_COLUMNS)
_GAMES = "results LEFT JOIN games USING (number)"
_GAMES_HEADER = "(SELECT header FROM games WHERE games.number = results.number)"


def _result_fields(header: str) -> str:
    """What to select for a Result. Only a game that was drawn on time needs its header read."""
    late_seat = (
        "CASE WHEN result = 'draw' AND reason = 'time' "
        f"THEN json_extract({header}, '$.last_try.seat') END"
    )
    return ", ".join(name if name in _COLUMNS else late_seat for name in Result._fields)


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path, games: str = _GAMES) -> None:
        self._db = connection
        self.path = path
        self._games = games
        self._records = f"SELECT {_result_fields('header')}, header, moves FROM {games}"
        self._renames = Amendments()

    def __contains__(self, game_id: object) -> bool:
        query = self._db.execute("SELECT 1 FROM results WHERE id = ?", (game_id,))
        return query.fetchone() is not None

    def fact(self, key: str, default: Any = None) -> Any:
        """`event` and `bots` hold identities. `open` says that derived files may lag, and
        `games` how many there were when a run last ended. `updates` lists each time that games
        became history, and `updating` the bots for which `--update` has been acted on.
        `broken` says why each bot that was left out did not start, and `notices` holds warnings.
        `out_of_time` says that `--max-time` ended the last run. `amendments` lists those, and
        `settled` holds the rounds that they leave standing. `columns` has each bot's other cells in
        the roster. `versions`, only in a league, has the version that plays for each entrant,
        and `entrants` all who are invited. `memo` spares a reader from pairing the rounds again.
        """
        row = self._db.execute("SELECT value FROM facts WHERE key = ?", (key,)).fetchone()
        return self._parse(row[0]) if row else default

    def set_facts(self, facts: Mapping[str, Any]) -> None:
        with self._db:
            self._write_facts(facts)
        self._db.execute("PRAGMA wal_checkpoint(PASSIVE)")  # the move log cannot restore facts

    def names(self) -> list[str]:
        """Every bot of the standings, with those that did not start."""
        return list(self.fact("bots") | self.fact("broken", {}))

    def notices(self) -> list[Notice]:
        return [Notice(*each) for each in self.fact("notices", ())]

    def amendments(self) -> Amendments:
        try:
            return Amendments(Amendment(**each) for each in self.fact("amendments", ()))
        except TypeError:
            raise BadInput(f"{self.path} is damaged: its amendments cannot be read") from None

    def requests(self) -> dict[str, Amendment]:
        """The amendments that were asked for and have no answer yet, by their keys."""
        query = "SELECT key FROM facts WHERE key GLOB ? ORDER BY rowid"
        keys = self._db.execute(query, (f"{_REQUEST}*",)).fetchall()
        return {
            key: Amendment(**asked) for (key,) in keys if (asked := self.fact(key, {}).get("asked"))
        }

    @contextmanager
    def request(self, amendment: Amendment) -> Iterator[str]:
        """Leaves it for whoever holds the folder, who sets that fact to `made` or `refused`."""
        key = _REQUEST + secrets.token_hex(8)
        try:
            self.set_facts({key: {"asked": asdict(amendment)}})
            yield key
        finally:
            with self._db:
                self._db.execute("DELETE FROM facts WHERE key = ?", (key,))

    def amend(self, amendment: Amendment, facts: Mapping[str, Any]) -> None:
        """Appends it, makes history of any game that it annuls, and sets the facts, as one step."""
        made = [*self.fact("amendments", ()), asdict(amendment)]
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("PRAGMA user_version = 2")
            if amendment.history:
                self._move_to_history(amendment.history, "id = ?", [amendment.game])
            self._write_facts({**facts, "amendments": made})
        self.make_whole()

    def make_whole(self) -> bool:
        """Moves every game into the main file. False if a long read is in the way."""
        self._db.execute("PRAGMA busy_timeout = 1500")
        _, logged, moved = self._db.execute("PRAGMA wal_checkpoint(FULL)").fetchone()
        self._db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
        return bool(logged == moved)

    def copy_to(self, folder: Path) -> None:
        """The store as this view has it."""
        with closing(sqlite3.connect(folder / NAME)) as copy:
            self._db.backup(copy)

    def supersede(self, names: Sequence[str], facts: Mapping[str, Any]) -> int:
        """Makes history of these bots' games and sets the facts: all of that, or none.

        Returns how many games it was. The others are numbered from 1 again, in the same order.
        """
        updates, bots = self.fact("updates", []), self.fact("bots")
        number, marks = self.history_count() + 1, ", ".join("?" * len(names))
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            theirs = f"first IN ({marks}) OR second IN ({marks})"
            games = self._move_to_history(number, theirs, [*names] * 2)
            for table in ("games", "results"):
                left = db.execute(f"SELECT number FROM {table} ORDER BY number").fetchall()
                db.executemany(
                    f"UPDATE {table} SET number = ? WHERE number = ?",
                    ((new, old) for new, (old,) in enumerate(left, 1) if new != old),
                )
            update = {"number": number, "time": timestamp(), "bots": names, "games": games}
            update["identities"] = {name: bots[name] for name in names}
            self._write_facts({**facts, "updates": [*updates, update], "games": len(left)})
        self.make_whole()
        return games

    def history_count(self) -> int:
        """How often games have become history, by an update or an annulment."""
        annulments = [each for each in self.amendments().made if each.history]
        return len(self.fact("updates", ())) + len(annulments)

    def history(self, number: int | None) -> "Store":
        """A view whose `records` and `find` give the games that became history that time."""
        if number is None:
            return self
        if not 1 <= number <= (count := self.history_count()):
            raise BadInput(
                f"{self.path.parent} has no history {number}: "
                f"updates and annulments have replaced games {counted(count, 'time')}"
            )
        return Store(self._db, self.path, f"(SELECT * FROM history WHERE superseded = {number:d})")

    def renamed(self) -> "Store":
        """A view whose `records` and `find` give the bots their present names."""
        view = Store(self._db, self.path, self._games)
        view._renames = self.amendments()
        return view

    def add(self, games: Sequence[tuple[Record, bytes | None]]) -> None:
        """Stores games, each with any error output: all of them durably, or none."""
        marks = ", ".join("?" * len(_COLUMNS))
        with self._db:
            for (result, header, moves, packed), output in games:
                row = self._db.execute(
                    f"INSERT INTO results ({_RESULT}) VALUES ({marks})", result[: len(_COLUMNS)]
                )
                self._db.execute(
                    "INSERT INTO games VALUES (?, ?, ?, ?)",
                    (row.lastrowid, *(packed or Packed.of(header, moves)), output),
                )

    def results(self) -> Iterator[Result]:
        query = f"SELECT {_result_fields(_GAMES_HEADER)} FROM results ORDER BY number"
        return map(Result._make, self._db.execute(query))

    def results_after(self, number: int) -> Iterator[tuple[int, Result]]:
        """The games that finished after the one with this number, each with its own."""
        fields = _result_fields(_GAMES_HEADER)
        query = f"SELECT number, {fields} FROM results WHERE number > ? ORDER BY 1"
        return ((row[0], Result._make(row[1:])) for row in self._db.execute(query, (number,)))

    def count_after(self, number: int) -> int:
        query = "SELECT count(*) FROM results WHERE number > ?"
        return int(self._db.execute(query, (number,)).fetchone()[0])

    def number_of(self, game_id: str) -> int | None:
        row = self._db.execute("SELECT number FROM results WHERE id = ?", (game_id,)).fetchone()
        return int(row[0]) if row else None

    def players(self) -> set[str]:
        rows = self._db.execute("SELECT first FROM results UNION SELECT second FROM results")
        return {name for (name,) in rows}

    def records(self) -> Iterator[Record]:
        """In the order in which they finished."""
        return map(self._record, self._db.execute(f"{self._records} ORDER BY number"))

    def headers(self) -> Iterator[str]:
        """Of the records, as JSON. A line of the move log begins with the same text."""
        rows = self._db.execute("SELECT header FROM games ORDER BY number")
        return (header for (header,) in rows)

    def playings(self) -> set[tuple[str, str]]:
        """The id of each game, with when it began. Those of the history are among them."""
        columns = "id, json_extract(header, '$.started_at')"
        query = f"SELECT {columns} FROM {_GAMES} UNION ALL SELECT {columns} FROM history"
        return set(self._db.execute(query))

    def find(self, game: str) -> Record:
        """By its number, its id, or the start of its id."""
        rows = []
        if game.isdecimal() and len(game) < 10:
            rows = self._db.execute(f"{self._records} WHERE number = ?", (int(game),)).fetchall()
        elif game.isascii():
            query = f"{self._records} WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 6"
            rows = self._db.execute(query, (game.lower(),)).fetchall()
        if len(rows) > 1:
            raise BadInput(
                f"{game!r} fits several games, such as {', '.join(row[0] for row in rows)}"
            )
        if not rows:
            (count,) = self._db.execute(f"SELECT max(number) FROM {self._games}").fetchone()
            known = f"give an id, or a number from 1 to {count}" if count else "it has none yet"
            if self._games == _GAMES and any(each.game for each in self.amendments().made):
                known += ". Annulled games are in the history, and get new numbers when replayed"
            raise BadInput(f"{self.path.parent} has no game {game!r}; {known}")
        return self._record(rows[0])

    def output_of(self, game_id: str) -> bytes:
        query = "SELECT output FROM results JOIN games USING (number) WHERE id = ?"
        return self._db.execute(query, (game_id,)).fetchone()[0] or b""

    def damage(self) -> list[str]:
        """What SQLite finds wrong with the file."""
        return [row[0] for row in self._db.execute("PRAGMA quick_check(5)") if row[0] != "ok"]

    def _move_to_history(self, number: int, where: str, values: Sequence[object]) -> int:
        moved = self._db.execute(
            f"INSERT INTO history SELECT {number:d}, row_number() OVER (ORDER BY number), "
            f"{_RESULT}, header, moves, output FROM {_GAMES} WHERE {where}",
            values,
        ).rowcount
        for table in ("games", "results"):
            gone = f"SELECT number FROM results WHERE {where}"
            self._db.execute(f"DELETE FROM {table} WHERE number IN ({gone})", values)
        return moved

    def _write_facts(self, facts: Mapping[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in facts.items()]
        self._db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def _record(self, row: Sequence[Any]) -> Record:
        *result, header, moves = row
        try:
            text = zlib.decompress(moves).decode()
            return self._renames.in_record(Record(Result._make(result), self._parse(header), text))
        except (zlib.error, TypeError, UnicodeError) as error:
            raise BadInput(f"{self.path} is damaged at game {row[0]}: {error}") from None

    def _parse(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError as error:
            raise BadInput(f"{self.path} is damaged: {error}") from None


@contextmanager
def reading(folder: Path) -> Iterator[Store]:
    """One consistent view of the store, even while a run writes to it."""
    path = folder / NAME
    if not os.path.isfile(path):
        raise BadInput(f"{folder} holds no {NAME}; give the folder that `arena run` wrote")
    with _connect(path, _uri_to_read(path)) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        store = Store(connection, path)
        if _is_new(connection, path) or not store.fact("event"):
            raise BadInput(f"{folder} holds no event yet")
        yield store


def has_event(folder: Path) -> bool:
    """False until a run has got as far as its first game."""
    if not os.path.isfile(path := folder / NAME):
        return False
    with _connect(path, _uri_to_read(path)) as connection:
        return not _is_new(connection, path) and bool(Store(connection, path).fact("event"))


def stored_amendments(folder: Path) -> Amendments:
    if not has_event(folder):
        return Amendments()
    with reading(folder) as store:
        return store.amendments()


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """Creates the store if need be. The caller holds the folder's lock, or only makes a request."""
    path = folder / NAME
    with _connect(path, path.absolute().as_uri()) as connection:
        new = _is_new(connection, path)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")  # a reported game survives a power cut
        connection.execute("PRAGMA fullfsync = ON")  # and on macOS
        if new:
            connection.executescript(_SCHEMA)
        yield Store(connection, path)


@contextmanager
def _connect(path: Path, uri: str) -> Iterator[sqlite3.Connection]:
    if len(os.fsencode(path.resolve())) > _MAX_PATH:
        raise BadInput(f"SQLite takes paths of up to {_MAX_PATH} bytes, and this is longer: {path}")
    try:
        # `Results.games` keeps a connection in a generator, which any thread may advance.
        connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, check_same_thread=False)
        with closing(connection):
            yield connection
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise BadInput(f"{path} is damaged, or is no store of Quarena's: {error}") from None
        raise CannotRun(f"cannot use {path}: {error}") from None


def _uri_to_read(path: Path) -> str:
    # A reader of a write-ahead log makes files beside the store, and needs write access to take
    # them away again. If it cannot make them and no run has, then nobody is writing.
    writable = os.access(path.parent, os.W_OK) and os.access(path, os.W_OK)
    mode = "rw" if writable and shutil.disk_usage(path.parent).free >= 1 << 16 else "ro"
    if mode == "ro" and not os.path.exists(f"{path}-wal"):
        mode += "&immutable=1"
    return f"{path.absolute().as_uri()}?mode={mode}"


def _is_new(connection: sqlite3.Connection, path: Path) -> bool:
    (owner,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if not owner and not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        return True
    if owner != _APPLICATION_ID:
        raise BadInput(f"{path} is a database of some other program's")
    if version > VERSION:
        raise BadInput(
            f"{path} is from a newer release of Quarena (store format {version}; this release "
            f"reads up to {VERSION}). Upgrade to open it."
        )
    return False
