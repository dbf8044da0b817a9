"""event.sqlite: the truth about an event. Every other file is derived from it."""

import json
import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from arena.errors import BadInput
from arena.model.amendment import Amendment, Amendments
from arena.model.facts import EventFacts, Identity, Settled, UpdateFacts
from arena.model.notice import Notice
from arena.model.record import Packed, Record, Result, record_of, timestamp
from arena.storage.database import (
    BUSY_SECONDS,
    Database,
    Fact,
    Format,
    is_outdated,
    open_to_read,
    open_to_write,
)
from arena.storage.migrations import REQUESTS, migrate_store
from arena.text import counted

NAME = "event.sqlite"
VERSION = 3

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
_TABLES = f"""
CREATE TABLE results (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, {_RESULT_COLUMNS});
CREATE TABLE games (number INTEGER PRIMARY KEY REFERENCES results, {_GAME_COLUMNS});
CREATE TABLE history (
    superseded INTEGER NOT NULL,  -- by the update with this number
    number INTEGER NOT NULL,      -- from 1 in each update
    id TEXT NOT NULL, {_RESULT_COLUMNS}, {_GAME_COLUMNS},
    PRIMARY KEY (superseded, number)
);
CREATE TABLE {REQUESTS};
"""
_FORMAT = Format("store", b"Qrna", VERSION, _TABLES, migrate_store)
_COLUMNS = [name for name in Result._fields if name != "late_seat"]
_RESULT = ", ".join(_COLUMNS)
_ASK_AGAIN = "an entrant was erased meanwhile, so nothing was amended; try again"
_GAMES = "results LEFT JOIN games USING (number)"
_GAMES_HEADER = "(SELECT header FROM games WHERE games.number = results.number)"


def _result_fields(header: str) -> str:
    """What to select for a Result. Only a game that was drawn on time needs its header read."""
    late_seat = (
        "CASE WHEN result = 'draw' AND reason = 'time' "
        f"THEN json_extract({header}, '$.last_try.seat') END"
    )
    return ", ".join(name if name in _COLUMNS else late_seat for name in Result._fields)


class Origin(NamedTuple):
    time: str
    """When the event was first run, or submitted to a queue."""
    author: str
    """Empty if it is not known."""
    subject: str = ""
    """The first line of the tested commit's message."""


class Store(Database):
    event = Fact[EventFacts]({})
    """It is empty until a run has got as far as its first game."""
    chance_seed = Fact[str]("")
    """The secret behind every draw, if the game needs one. It is kept apart from `event`, so that
    no report can show it by accident."""
    origin = Fact[Origin | None](None, lambda row: row and Origin(*row))
    """An earlier release did not record it. `began` gives one for every event."""
    bots = Fact[dict[str, Identity]]({})
    broken = Fact[dict[str, str]]({})
    """Why each bot that was left out did not start."""
    columns = Fact[dict[str, Mapping[str, str]]]({})
    """Each bot's other cells in the roster."""
    notices = Fact[list[Notice]]([], lambda listed: [Notice(*each) for each in listed])
    open = Fact[bool](False)
    """Whether the derived files may lag, because a run is going on or was killed."""
    games = Fact[int | None](None)
    """How many there were when a run last ended."""
    out_of_time = Fact[bool](False)
    """Whether `--max-time` ended the last run."""
    updates = Fact[list[UpdateFacts]]([])
    updating = Fact[list[str]]([])
    """The bots for which `--update` has been acted on."""
    settled = Fact[Settled]([], lambda parts: Settled(*parts))
    memo = Fact[dict[str, Any]]({})
    """What a schedule has worked out, so that a reader need not pair the rounds again."""
    entrants = Fact[list[str]]([])
    """The people who have been invited to a league. Each has a bot for each of their versions."""
    versions = Fact[dict[str, int] | None](None)
    """The version that plays for each of those, and for each house bot that has changed. It is None
    outside a league."""
    house = Fact[dict[str, int | None]]({})
    """Every version of a league's past and present house bots, with its level if it has one."""
    _amendments = Fact[list[Amendment]]([], lambda listed: [Amendment(**each) for each in listed])

    def __init__(self, connection: sqlite3.Connection, path: Path, games: str = _GAMES) -> None:
        super().__init__(connection, path)
        self._games = games
        self._records = f"SELECT {_result_fields('header')}, header, moves FROM {games}"
        self._renames = Amendments()

    def __contains__(self, game_id: object) -> bool:
        query = self.db.execute("SELECT 1 FROM results WHERE id = ?", (game_id,))
        return query.fetchone() is not None

    def names(self) -> list[str]:
        """Every bot of the standings, with those that did not start."""
        return list(dict.fromkeys([*self.bots, *self.broken]))

    def began(self) -> Origin:
        """Without an origin, it gives the time of the first game, if there is one."""
        first = "SELECT json_extract(header, '$.started_at') FROM games ORDER BY number LIMIT 1"
        return self.origin or Origin((self.db.execute(first).fetchone() or [""])[0], "")

    def amendments(self) -> Amendments:
        return Amendments(self._amendments)

    def amend(self, amendment: Amendment) -> None:
        """Appends it, and makes history of any game that it annuls."""
        with self.changing():
            if amendment.history:
                self._move_to_history(amendment.history, "id = ?", [amendment.game])
            self._amendments = [*self._amendments, amendment]

    def replace_amendments(self, amendments: Sequence[Amendment]) -> None:
        """Only for an erasure. Any request is dropped, since it may name the person."""
        self._amendments = list(amendments)
        self.db.execute(
            "UPDATE requests SET amendment = '{}', answer = ?", [json.dumps(_ASK_AGAIN)]
        )

    def rewrite_games(
        self, is_concerned: Callable[[str], bool], change: Callable[[Record], Record]
    ) -> None:
        """Only for an erasure. Changes each game of the concerned bots, in the history too."""
        columns = ", ".join(f"{name} = ?" for name in ("id", "pair", "first", "second"))
        for results, games in (("results", "games"), ("history", "history")):
            listed = self.db.execute(f"SELECT rowid, first, second FROM {results}").fetchall()
            for row in (row for row, *bots in listed if any(map(is_concerned, bots))):
                query = f"SELECT header, moves FROM {games} WHERE rowid = ?"
                text, moves = self.db.execute(query, [row]).fetchone()
                old = record_of(json.loads(text), json.loads(zlib.decompress(moves)))
                result, header, moves, _ = change(old)
                query = f"UPDATE {results} SET {columns} WHERE rowid = ?"
                self.db.execute(query, (*result[:4], row))
                self.db.execute(
                    f"UPDATE {games} SET header = ?, moves = ?, output = iif(?, NULL, output) "
                    "WHERE rowid = ?",
                    (*Packed.of(header, moves), is_concerned(old.result.offender or ""), row),
                )

    @contextmanager
    def request(self, amendment: Amendment) -> Iterator[int]:
        """Leaves it for whoever holds the folder, and gives the request's number."""
        query = "INSERT INTO requests (amendment) VALUES (?)"
        number = self.db.execute(query, [json.dumps(asdict(amendment))]).lastrowid or 0
        try:
            yield number
        finally:
            self.db.execute("DELETE FROM requests WHERE number = ?", [number])

    def requests(self) -> dict[int, Amendment]:
        """The requested amendments that have no answer yet, by the request's number."""
        rows = self.db.execute("SELECT number, amendment FROM requests WHERE answer IS NULL")
        return {number: Amendment(**json.loads(asked)) for number, asked in rows}

    def set_answer(self, request: int, answer: int | str) -> None:
        """The answer is the number of the amendment that was made, or else why it was refused."""
        query = "UPDATE requests SET answer = ? WHERE number = ?"
        self.db.execute(query, (json.dumps(answer), request))

    def answer(self, request: int) -> int | str | None:
        (text,) = self.db.execute(
            "SELECT answer FROM requests WHERE number = ?", [request]
        ).fetchone()
        return json.loads(text) if text else None

    def make_whole(self) -> bool:
        """Moves every game into the main file. False if a long read is in the way."""
        self.db.execute("PRAGMA busy_timeout = 1500")
        _, logged, moved = self.db.execute("PRAGMA wal_checkpoint(FULL)").fetchone()
        self.db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        return bool(logged == moved)

    def supersede(self, names: Sequence[str]) -> int:
        """Makes history of these bots' games, and returns how many those were. The other games are
        numbered from 1 again, in the same order."""
        number, marks = self.history_count() + 1, ", ".join("?" * len(names))
        with self.changing():
            theirs = f"first IN ({marks}) OR second IN ({marks})"
            games = self._move_to_history(number, theirs, [*names] * 2)
            for table in ("games", "results"):
                left = self.db.execute(f"SELECT number FROM {table} ORDER BY number").fetchall()
                self.db.executemany(
                    f"UPDATE {table} SET number = ? WHERE number = ?",
                    ((new, old) for new, (old,) in enumerate(left, 1) if new != old),
                )
            were = {name: bot for name, bot in self.bots.items() if name in names}
            update = UpdateFacts(
                number=number, time=timestamp(), bots=names, games=games, identities=were
            )
            self.updates, self.games = [*self.updates, update], len(left)
        return games

    def history_count(self) -> int:
        """How often games have become history, by an update or an annulment."""
        annulments = [each for each in self.amendments().made if each.history]
        return len(self.updates) + len(annulments)

    def times_replaced(self) -> Counter[str]:
        """How many games the history has with each id."""
        return Counter(game_id for (game_id,) in self.db.execute("SELECT id FROM history"))

    def history(self, number: int | None) -> "Store":
        """A view whose `records` and `find` give the games that became history that time."""
        if number is None:
            return self
        if not 1 <= number <= (count := self.history_count()):
            raise BadInput(
                f"{self.path.parent} has no history {number}: "
                f"updates and annulments have replaced games {counted(count, 'time')}"
            )
        return Store(self.db, self.path, f"(SELECT * FROM history WHERE superseded = {number:d})")

    def renamed(self) -> "Store":
        """A view whose `records` and `find` give the bots their present names."""
        view = Store(self.db, self.path, self._games)
        view._renames = self.amendments()
        return view

    def add(self, games: Sequence[tuple[Record, bytes | None]]) -> None:
        """Stores games, each with any error output: all of them durably, or none."""
        marks = ", ".join("?" * len(_COLUMNS))
        with self.changing(checkpoint=False):
            for (result, header, moves, packed), output in games:
                row = self.db.execute(
                    f"INSERT INTO results ({_RESULT}) VALUES ({marks})", result[: len(_COLUMNS)]
                )
                self.db.execute(
                    "INSERT INTO games VALUES (?, ?, ?, ?)",
                    (row.lastrowid, *(packed or Packed.of(header, moves)), output),
                )

    def results(self) -> Iterator[Result]:
        query = f"SELECT {_result_fields(_GAMES_HEADER)} FROM results ORDER BY number"
        return map(Result._make, self.db.execute(query))

    def results_after(self, number: int) -> Iterator[tuple[int, Result]]:
        """The games that finished after the one with this number, each with its own."""
        fields = _result_fields(_GAMES_HEADER)
        query = f"SELECT number, {fields} FROM results WHERE number > ? ORDER BY 1"
        return ((row[0], Result._make(row[1:])) for row in self.db.execute(query, (number,)))

    def workers_between(self, first: int, last: int) -> list[str]:
        """The worker of each game with these numbers. It is empty for a game of no cluster."""
        worker = "coalesce(json_extract(header, '$.worker'), '')"
        query = f"SELECT {worker} FROM games WHERE number BETWEEN ? AND ? ORDER BY number"
        return [name for (name,) in self.db.execute(query, (first, last))]

    def count_after(self, number: int) -> int:
        query = "SELECT count(*) FROM results WHERE number > ?"
        return int(self.db.execute(query, (number,)).fetchone()[0])

    def number_of(self, game_id: str) -> int | None:
        row = self.db.execute("SELECT number FROM results WHERE id = ?", (game_id,)).fetchone()
        return int(row[0]) if row else None

    def players(self) -> set[str]:
        rows = self.db.execute("SELECT first FROM results UNION SELECT second FROM results")
        return {name for (name,) in rows}

    def records(self) -> Iterator[Record]:
        """Every game's record, in the order in which the games finished."""
        return map(self._record, self.db.execute(f"{self._records} ORDER BY number"))

    def headers(self) -> Iterator[str]:
        """Each record's header, as JSON. A line of the move log begins with the same text."""
        rows = self.db.execute("SELECT header FROM games ORDER BY number")
        return (header for (header,) in rows)

    def playings(self) -> set[tuple[str, str]]:
        """The id of each game, with when it began. Those of the history are among them."""
        columns = "id, json_extract(header, '$.started_at')"
        query = f"SELECT {columns} FROM {_GAMES} UNION ALL SELECT {columns} FROM history"
        return set(self.db.execute(query))

    def find(self, game: str) -> Record:
        """Finds a game by its number, its id, or the start of its id."""
        rows = []
        if game.isdecimal() and len(game) < 10:
            rows = self.db.execute(f"{self._records} WHERE number = ?", (int(game),)).fetchall()
        elif game.isascii():
            query = f"{self._records} WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 6"
            rows = self.db.execute(query, (game.lower(),)).fetchall()
        if len(rows) > 1:
            raise BadInput(
                f"{game!r} fits several games, such as {', '.join(row[0] for row in rows)}"
            )
        if not rows:
            (count,) = self.db.execute(f"SELECT max(number) FROM {self._games}").fetchone()
            known = f"give an id, or a number from 1 to {count}" if count else "it has none yet"
            if self._games == _GAMES and any(each.game for each in self.amendments().made):
                known += ". Annulled games are in the history, and get new numbers when replayed"
            raise BadInput(f"{self.path.parent} has no game {game!r}; {known}")
        return self._record(rows[0])

    def output_of(self, game_id: str) -> bytes:
        query = "SELECT output FROM results JOIN games USING (number) WHERE id = ?"
        return self.db.execute(query, (game_id,)).fetchone()[0] or b""

    def damage(self) -> list[str]:
        """What SQLite finds wrong with the file."""
        return [row[0] for row in self.db.execute("PRAGMA quick_check(5)") if row[0] != "ok"]

    def _move_to_history(self, number: int, where: str, values: Sequence[object]) -> int:
        moved = self.db.execute(
            f"INSERT INTO history SELECT {number:d}, row_number() OVER (ORDER BY number), "
            f"{_RESULT}, header, moves, output FROM {_GAMES} WHERE {where}",
            values,
        ).rowcount
        for table in ("games", "results"):
            gone = f"SELECT number FROM results WHERE {where}"
            self.db.execute(f"DELETE FROM {table} WHERE number IN ({gone})", values)
        return moved

    def _record(self, row: Sequence[Any]) -> Record:
        *result, header, moves = row
        try:
            text = zlib.decompress(moves).decode()
            return self._renames.in_record(Record(Result._make(result), json.loads(header), text))
        except (zlib.error, TypeError, ValueError) as error:
            raise BadInput(f"{self.path} is damaged at game {row[0]}: {error}") from None


@contextmanager
def reading(folder: Path) -> Iterator[Store]:
    """One consistent view of the store, even while a run writes to it."""
    if not os.path.isfile(path := folder / NAME):
        raise BadInput(f"{folder} holds no {NAME}; give the folder that `arena run` wrote")
    with open_to_read(path, _FORMAT) as db:
        if not (db and (store := Store(db, path)).event):
            raise BadInput(f"{folder} holds no event yet")
        yield store


def has_event(folder: Path) -> bool:
    """False until a run has got as far as its first game."""
    if not os.path.isfile(path := folder / NAME):
        return False
    with open_to_read(path, _FORMAT) as db:
        return bool(db and Store(db, path).event)


def stored_amendments(folder: Path) -> Amendments:
    if not os.path.isfile(path := folder / NAME):
        return Amendments()
    with open_to_read(path, _FORMAT) as db:
        return Store(db, path).amendments() if db else Amendments()


def needs_migration(folder: Path) -> bool:
    return is_outdated(folder / NAME, _FORMAT)


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """Creates the store if need be. The caller holds the folder's lock."""
    with open_to_write(folder / NAME, _FORMAT, create=True) as db:
        yield Store(db, folder / NAME)
