"""league.sqlite: who is invited, what they handed in, and what they asked for.

The site writes requests here, and the league's other threads take them from here. So whatever has
been acknowledged is on disk, and a restart needs no other state.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from arena.league.folder import LeagueFolder
from arena.model.record import timestamp
from arena.model.versions import Version
from arena.service.accounts import Accounts
from arena.storage.database import Fact, Format

VERSION = 1
_TABLES = """
CREATE TABLE entrants (
    name TEXT PRIMARY KEY,      -- as first given; amendments hold any later one
    columns TEXT NOT NULL,      -- JSON: its other cells in the roster
    token_sha256 TEXT UNIQUE,   -- NULL once it is revoked
    chosen INTEGER              -- the version that is to play
);
CREATE TABLE versions (
    entrant TEXT NOT NULL REFERENCES entrants,
    number INTEGER NOT NULL,
    upload TEXT NOT NULL,       -- a file in uploads/
    submitted_at TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'building', 'passed', 'failed')),
    started_at TEXT,
    problem TEXT NOT NULL DEFAULT '',
    log TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (entrant, number)
);
CREATE INDEX versions_by_state ON versions (state);
CREATE TABLE practice (
    number INTEGER PRIMARY KEY,
    entrant TEXT NOT NULL REFERENCES entrants,
    version INTEGER NOT NULL,
    opponent TEXT NOT NULL,     -- a bot of the ladder
    asked_at TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'played', 'failed')),
    outcome TEXT NOT NULL DEFAULT ''
);
"""
_ENTRANTS = "SELECT name, columns, token_sha256 IS NOT NULL, chosen FROM entrants"
_VERSIONS = "SELECT entrant, number, upload, submitted_at, state, problem FROM versions"
_UNBUILT = "state IN ('waiting', 'building')"
_ONE = "entrant = ? AND number = ?"

HELD = (
    "The league could not build it just now, through no fault of yours. It keeps trying, "
    "and its organiser has been told."
)
"""The `problem` of a version that keeps its place, in the queue or as its entrant's choice."""
GIVEN_UP = "The league could not build it, through no fault of yours, and has stopped trying."
"""The `problem` of a held version, once the organiser has taken it out of the queue."""


class Member(NamedTuple):
    """An entrant of the league."""

    name: str
    columns: Mapping[str, str]
    has_link: bool
    chosen: int | None


class Submission(NamedTuple):
    entrant: str
    number: int
    upload: str
    """Its file in uploads/. It is empty once the zip has been removed."""
    submitted_at: str
    state: Literal["waiting", "building", "passed", "failed"]
    problem: str
    """Why it failed or is held; or, if it passed, why the ladder could not start it."""

    @property
    def is_held(self) -> bool:
        return self.problem == HELD

    @property
    def version(self) -> Version:
        return Version(self.entrant, self.number)


class Practice(NamedTuple):
    number: int
    entrant: str
    version: int
    opponent: str
    asked_at: str
    state: Literal["waiting", "played", "failed"]
    outcome: str


class Finalist(NamedTuple):
    name: str
    """The bot's name in the final, which is its entrant's name when the entries froze."""
    entrant: str
    number: int


class Season(NamedTuple):
    """An earlier season."""

    closed_at: str
    finalists: list[Finalist] | None


class Announcement(NamedTuple):
    time: str
    text: str
    """Markdown."""


class Task(NamedTuple):
    """Work that needs the league at rest: to close a season, or else to erase an entrant."""

    season: int = 0
    entrant: str = ""
    names: Sequence[str] = ()
    """Every name that the entrant has had."""
    pseudonym: str = ""
    has_begun: bool = False


def _finalists(rows: Any) -> list[Finalist] | None:
    return None if rows is None else [Finalist(*each) for each in rows]


class Register(Accounts):
    """Each method is one durable step, unless it is called within `changing`."""

    format = Format("league", b"QrnL", VERSION, _TABLES)
    people = "entrants"

    terms = Fact[dict[str, Any]]({})
    """The EntryRules that are in force."""
    terms_in_file = Fact[dict[str, Any]]({})
    """The EntryRules that league.toml had when it was last read."""
    finalists = Fact[list[Finalist] | None](None, _finalists)
    """Best first. None until the entries are frozen, and empty if there were fewer than two."""
    rulings_taken = Fact[int | None](None)
    """How many of the ladder's amendments the finalists reflect."""
    received_by = Fact[str | None](None)
    """A deadline by which the site has stored every upload that came in time."""
    trouble = Fact[str]("")
    """Why the ladder or the final is not being played."""
    held = Fact[dict[str, str]]({})
    """Why each held version is held."""
    joining = Fact[list[str]]([])
    """The chosen versions that are being built again or started, in the order of their turns."""
    went_back = Fact[dict[str, int]]({})
    """For each entrant who went back to a version, their newest version at that time."""
    dropped = Fact[list[str]]([])
    """Uploads that no version has any more, and that are yet to be deleted."""
    seasons = Fact[dict[str, Season]](
        {}, lambda rows: {key: Season(at, _finalists(field)) for key, (at, field) in rows.items()}
    )
    """The earlier seasons, by their numbers."""
    announcements = Fact[list[Announcement]]([], lambda rows: [Announcement(*e) for e in rows])
    """Oldest first."""
    erased = Fact[list[str]]([])
    """The pseudonyms of the entrants who have been erased."""
    task = Fact[Task | None](None, lambda row: row and Task(*row))
    has_announced = Fact[bool](False)
    """Whether the league that is being served has printed its address."""
    is_paused = Fact[bool](False)
    """Whether the site has yet to open again after a task."""

    def members(self) -> list[Member]:
        return [*map(_member, self.db.execute(f"{_ENTRANTS} ORDER BY rowid"))]

    def member(self, name: str) -> Member:
        return _member(self.db.execute(f"{_ENTRANTS} WHERE name = ?", (name,)).fetchone())

    def add_member(self, name: str, columns: Mapping[str, str]) -> None:
        values = name, json.dumps(columns)
        self.db.execute("INSERT INTO entrants (name, columns) VALUES (?, ?)", values)

    def erase(self, name: str, pseudonym: str, in_text: Callable[[str], str]) -> None:
        """Keeps only the numbers and times of the entrant's versions. Call it within `changing`."""
        self.db.execute("DELETE FROM practice WHERE entrant = ?", [name])
        for match in self.practice_matches():
            query = "UPDATE practice SET opponent = ? WHERE number = ?"
            self.db.execute(query, (in_text(match.opponent), match.number))
        self.db.execute(
            "UPDATE versions SET entrant = ?, upload = '', problem = '', log = '', "
            "state = iif(state = 'passed', state, 'failed') WHERE entrant = ?",
            (pseudonym, name),
        )
        self.db.execute(
            "UPDATE entrants SET name = ?, columns = '{}', token_sha256 = NULL, chosen = NULL "
            "WHERE name = ?",
            (pseudonym, name),
        )

    def finalists_of(self, folder: LeagueFolder, ladder: Path) -> list[Finalist] | None:
        """Of the season that has this ladder."""
        if ladder == folder.path:
            return self.finalists
        season = self.seasons.get(ladder.name)
        return season.finalists if season else None

    def choose(self, version: Version) -> None:
        query = "UPDATE entrants SET chosen = ? WHERE name = ?"
        self.db.execute(query, (version.number, version.entrant))

    def submission(self, version: Version) -> Submission | None:
        return next(iter(self._submissions(f"WHERE {_ONE}", version)), None)

    def submissions_of(self, entrant: str) -> list[Submission]:
        """Newest first."""
        return self._submissions("WHERE entrant = ? ORDER BY number DESC", [entrant])

    def submissions(self) -> list[Submission]:
        """Everybody's, newest first."""
        return self._submissions("ORDER BY rowid DESC")

    def chosen(self) -> list[Submission]:
        """The version that is to play, of each entrant who has one."""
        return self._submissions("JOIN entrants ON (name, chosen) = (entrant, number)")

    def queue(self) -> list[Submission]:
        """Those yet to be judged. The entrant who has waited longest for a build comes first."""
        last_start = "SELECT max(started_at) FROM versions AS own WHERE own.entrant = v.entrant"
        order = f"state = 'waiting', ({last_start}), rowid"
        return self._submissions(f"AS v WHERE {_UNBUILT} ORDER BY {order}")

    def ahead_of(self, version: Version) -> int:
        """How many that were handed in before it are yet to be judged."""
        own = f"SELECT rowid FROM versions WHERE {_ONE}"
        query = f"SELECT count(*) FROM versions WHERE {_UNBUILT} AND rowid < ({own})"
        return int(self.db.execute(query, version).fetchone()[0])

    def log_of(self, version: Version) -> str:
        return str(self.db.execute(f"SELECT log FROM versions WHERE {_ONE}", version).fetchone()[0])

    def add_submission(self, entrant: str, upload: str, at: str | None = None) -> Version:
        with self.changing():
            numbers = [each.number for each in self.submissions_of(entrant)]
            version = Version(entrant, max(numbers, default=0) + 1)
            self.db.execute(
                "INSERT INTO versions (entrant, number, upload, submitted_at, state) "
                "VALUES (?, ?, ?, ?, 'waiting')",
                (*version, upload, at or timestamp()),
            )
        return version

    def put_back(self, version: Version, upload: Path) -> None:
        """Lists a version that has joined the ladder, as handed in when its zip was written."""
        written = upload.stat().st_mtime if upload.exists() else None
        self.db.execute(
            "INSERT INTO versions (entrant, number, upload, submitted_at, state) "
            "VALUES (?, ?, ?, ?, 'passed')",
            (*version, upload.name, time_of(written) if written else timestamp()),
        )

    def drop_upload(self, submission: Submission) -> None:
        with self.changing():
            self.db.execute(f"UPDATE versions SET upload = '' WHERE {_ONE}", submission.version)
            self.dropped = [*self.dropped, submission.upload]

    def start_build(self, version: Version) -> None:
        query = f"UPDATE versions SET state = 'building', started_at = ?, log = '' WHERE {_ONE}"
        self.db.execute(query, (timestamp(), *version))

    def set_log(self, version: Version, log: str) -> None:
        self.db.execute(f"UPDATE versions SET log = ? WHERE {_ONE}", (log, *version))

    def set_outcome(self, version: Version, state: str, problem: str, log: str) -> None:
        query = f"UPDATE versions SET state = ?, problem = ?, log = ? WHERE {_ONE}"
        self.db.execute(query, (state, problem, log, *version))

    def set_problem(self, version: Version, problem: str) -> None:
        self.db.execute(f"UPDATE versions SET problem = ? WHERE {_ONE}", (problem, *version))

    def hold(self, version: Version, why: str) -> bool:
        """`why` is for the organiser alone. Returns whether it is news."""
        with self.changing():
            before, held = self.submission(version), self.held
            assert before
            if before.state == "failed":  # the organiser has given it up meanwhile
                return False
            state = "passed" if before.state == "passed" else "waiting"
            query = f"UPDATE versions SET state = ?, problem = ? WHERE {_ONE}"
            self.db.execute(query, (state, HELD, *version))
            self.held = held | {version.name: why}
        return not before.is_held

    def practice_matches(self, entrant: str | None = None) -> list[Practice]:
        """One entrant's or everybody's, newest first."""
        query = "SELECT * FROM practice WHERE ?1 IS NULL OR entrant = ?1 ORDER BY number DESC"
        return [*map(Practice._make, self.db.execute(query, (entrant,)))]

    def practice_queue(self) -> list[Practice]:
        query = "SELECT * FROM practice WHERE state = 'waiting' ORDER BY number"
        return [*map(Practice._make, self.db.execute(query))]

    def add_practice(self, version: Version, opponent: str) -> None:
        self.db.execute(
            "INSERT INTO practice (entrant, version, opponent, asked_at, state) "
            "VALUES (?, ?, ?, ?, 'waiting')",
            (*version, opponent, timestamp()),
        )

    def end_practice(self, number: int, state: str, outcome: str) -> None:
        query = "UPDATE practice SET state = ?, outcome = ? WHERE number = ?"
        self.db.execute(query, (state, outcome, number))

    def _submissions(self, rest: str, values: Sequence[object] = ()) -> list[Submission]:
        return [*map(Submission._make, self.db.execute(f"{_VERSIONS} {rest}", values))]


def time_of(seconds: float) -> str:
    """Seconds since the epoch, as `timestamp` writes a time."""
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _member(row: Sequence[Any]) -> Member:
    return Member(row[0], json.loads(row[1]), bool(row[2]), row[3])
