"""queue.sqlite: who is invited, and every test with its state.

The site writes what members ask for, and the serving process takes it from here. So whatever has
been acknowledged is on disk, and a restart needs no other state.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from arena.errors import BadInput
from arena.model.record import timestamp
from arena.service.accounts import ORGANISER, Accounts, objection_to
from arena.standings.listed import Figures, ListedTest
from arena.storage.database import Format
from arena.text import appearance
from referee.games.interface import suggest

VERSION = 1
MAX_PRIORITY = 1000
_TABLES = """
CREATE TABLE members (
    name TEXT PRIMARY KEY,
    token_sha256 TEXT UNIQUE    -- NULL once it is revoked
);
CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    author TEXT NOT NULL,
    submitted_at TEXT NOT NULL,
    key TEXT NOT NULL,          -- the same for two submissions of the same test
    heading TEXT NOT NULL,      -- JSON: its name, kind, commits, bounds and subject
    priority INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'running', 'stopped', 'finished', 'broken')),
    figures TEXT NOT NULL DEFAULT '{}',     -- JSON
    revision INTEGER NOT NULL,  -- the highest belongs to the test that changed last
    so_far TEXT NOT NULL DEFAULT '',
    problem TEXT NOT NULL DEFAULT '',
    exit_status INTEGER,
    said TEXT NOT NULL DEFAULT '[]',        -- JSON
    submission TEXT NOT NULL,   -- JSON
    UNIQUE (author, key)
);
CREATE INDEX tests_by_state ON tests (state);
CREATE INDEX tests_by_revision ON tests (revision);
"""
_LISTED = "SELECT id, author, submitted_at, heading, priority, state, figures FROM tests"
_ACTIVE = "state IN ('waiting', 'running')"
_NEXT_REVISION = "(SELECT coalesce(max(revision), 0) + 1 FROM tests)"


class Heading(NamedTuple):
    name: str
    kind: str
    commits: Mapping[str, str]
    bounds: Sequence[float] | None
    subject: str = ""


class Progress(NamedTuple):
    figures: Figures
    so_far: str
    """The figures in one line."""
    said: Sequence[Sequence[str]]
    """The latest messages of its runs, each after its time."""


class Details(NamedTuple):
    so_far: str
    problem: str
    """Why it is stopped or broken, or why the queue cannot play it just now."""
    exit_status: int | None
    """For a broken test, the status with which a local run would have ended."""
    said: Sequence[Sequence[str]]


class Register(Accounts):
    """Each method is one durable step, unless it is called within `changing`."""

    format = Format("queue", b"QrnQ", VERSION, _TABLES)
    people = "members"

    def members(self) -> list[str]:
        return [name for (name,) in self.db.execute("SELECT name FROM members ORDER BY rowid")]

    def invite(self, name: str) -> str:
        """Returns the new member's token. Raises BadInput."""
        with self.changing():
            members = self.members()
            if appearance(name) == ORGANISER:
                raise BadInput(f"{name} is the name of the queue's own link; choose another")
            alike = next((each for each in members if appearance(each) == appearance(name)), None)
            if objection := objection_to(name, name in members, alike):
                raise BadInput(objection)
            self.db.execute("INSERT INTO members (name) VALUES (?)", [name])
            return self.issue_token(name)

    def member(self, name: str) -> str:
        """Raises BadInput if nobody has that name."""
        if name not in (members := self.members()):
            raise BadInput(f"nobody is invited as {name[:100]!r}; {suggest(name, members)[:300]}")
        return name

    def test(self, number: int) -> ListedTest | None:
        return next(iter(self._tests("WHERE id = ?", [number])), None)

    def find(self, author: str, key: str) -> ListedTest | None:
        return next(iter(self._tests("WHERE author = ? AND key = ?", [author, key])), None)

    def active(self) -> list[ListedTest]:
        """The highest priority first, and then the oldest."""
        return self._tests(f"WHERE {_ACTIVE} ORDER BY priority DESC, id")

    def changed_since(self, revision: int) -> tuple[int, list[ListedTest]]:
        """The present revision, and the tests that have changed after the given one."""
        (latest,) = self.db.execute("SELECT coalesce(max(revision), 0) FROM tests").fetchone()
        return latest, self._tests("WHERE revision > ?", [revision])

    def details(self, number: int) -> Details:
        query = "SELECT so_far, problem, exit_status, said FROM tests WHERE id = ?"
        so_far, problem, status, said = self.db.execute(query, [number]).fetchone()
        return Details(so_far, problem, status, json.loads(said))

    def submission(self, number: int) -> str:
        query = "SELECT submission FROM tests WHERE id = ?"
        return str(self.db.execute(query, [number]).fetchone()[0])

    def add(self, author: str, key: str, heading: Heading, priority: int, submission: str) -> int:
        added = self.db.execute(
            "INSERT INTO tests (author, submitted_at, key, heading, priority, submission, state, "
            f"revision) VALUES (?, ?, ?, ?, ?, ?, 'waiting', {_NEXT_REVISION})",
            (author, timestamp(), key, json.dumps(heading), priority, submission),
        )
        assert added.lastrowid
        return added.lastrowid

    def stop(self, number: int, by: str) -> None:
        self._set(number, _ACTIVE, state="stopped", problem=f"{by} stopped it.")

    def resume(self, number: int) -> None:
        ended = "state IN ('stopped', 'broken')"
        self._set(number, ended, state="waiting", problem="", exit_status=None)

    def set_priority(self, number: int, priority: int) -> None:
        self._set(number, "TRUE", priority=priority)

    def set_progress(self, number: int, progress: Progress) -> None:
        figures, said = json.dumps(asdict(progress.figures)), json.dumps(progress.said)
        self._set(number, "TRUE", figures=figures, so_far=progress.so_far, said=said)

    def set_activity(self, number: int, has_cores: bool, trouble: str) -> None:
        """It does not undo a stop."""
        self._set(number, _ACTIVE, state="running" if has_cores else "waiting", problem=trouble)

    def set_finished(self, number: int) -> None:
        self._set(number, "TRUE", state="finished", problem="")

    def set_broken(self, number: int, problem: str, exit_status: int) -> None:
        self._set(number, _ACTIVE, state="broken", problem=problem, exit_status=exit_status)

    def _set(self, number: int, condition: str, **values: object) -> None:
        columns = "".join(f"{name} = ?, " for name in values)
        self.db.execute(
            f"UPDATE tests SET {columns} revision = {_NEXT_REVISION} WHERE id = ? AND {condition}",
            (*values.values(), number),
        )

    def _tests(self, rest: str, values: Sequence[object] = ()) -> list[ListedTest]:
        return [*map(_listed, self.db.execute(f"{_LISTED} {rest}", values))]


def _listed(row: Sequence[Any]) -> ListedTest:
    number, author, date, heading, priority, state, figures = row
    name, kind, commits, bounds, subject = Heading(*json.loads(heading))
    figures = Figures(**json.loads(figures))
    return ListedTest(
        f"tests/{number}/",
        name,
        author,
        date,
        kind,
        commits,
        bounds,
        state,
        figures,
        number,
        priority,
        subject,
    )
