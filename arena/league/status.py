"""How a league is doing, for `arena league status` and the organiser's page."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from arena.builds import cache
from arena.league import uploads
from arena.league.entry_rules import in_words, is_closed
from arena.league.final import is_decided
from arena.league.grades import standings_in
from arena.league.register import Register, Submission, time_of
from arena.league.settings import Settings
from arena.model.amendment import Amendments
from arena.model.versions import owner_of
from arena.standings.levels import LevelTable
from arena.storage.store import stored_amendments
from arena.text import counted

_LISTED = 50
_COUNTED = {
    "uploaded": "uploads",
    "version_passed": "admitted",
    "version_failed": "failed",
    "signed_in": "sign_ins",
    "forfeit": "forfeits",
}
"""The figure of `Activity` that each of these events of the log adds to."""
_NEWS = {
    "cores": "The league started.",
    "season_begun": "Season {season} began.",
    "erased": "An entrant was erased, and is now {entrant}.",
    "amended": "Amendment {number} was made: {action}.",
    "entry_rules_changed": "The limits or the deadline were changed.",
    **dict.fromkeys(("house_bot_changed", "deadline", "final_finished"), "{message}"),
}
"""The events that are listed besides warnings and errors, with their words."""


@dataclass(frozen=True)
class EntrantStatus:
    name: str
    has_link: bool
    submissions: int
    last_submitted_at: str | None
    version: int | None
    """The version that they have chosen to play."""
    level: int | None
    """None if the league has no levels."""
    testing_level: int | None
    upload_bytes: int


@dataclass(frozen=True)
class Queued:
    name: str
    state: str
    """`waiting`, `building`, `held`, or `joining` while it is built again or started."""
    submitted_at: str


@dataclass(frozen=True)
class Failure:
    name: str
    submitted_at: str
    problem: str


@dataclass(frozen=True)
class Disk:
    """In bytes."""

    uploads: int
    results: int
    """All else in the league's folder: the games, the logs and the register."""
    builds: int
    free: int

    def in_words(self) -> str:
        return (
            f"Uploads take {_mib(self.uploads)}, games and logs {_mib(self.results)}, and builds "
            f"{_mib(self.builds)}. {_mib(self.free)} are free."
        )


@dataclass(frozen=True)
class News:
    time: str
    message: str
    times: int
    """How often the same thing was logged. `time` is the latest."""


@dataclass(frozen=True)
class Activity:
    """The last 24 hours."""

    since: str
    news: list[News]
    """Newest first."""
    games: int = 0
    forfeits: int = 0
    uploads: int = 0
    admitted: int = 0
    failed: int = 0
    sign_ins: int = 0

    def in_words(self) -> str:
        return (
            f"Since {in_words(self.since)}: {counted(self.games, 'game')} with "
            f"{counted(self.forfeits, 'forfeit')}; {counted(self.uploads, 'upload')}, "
            f"{self.admitted:,} admitted and {self.failed:,} failed; "
            f"{counted(self.sign_ins, 'sign-in')}."
        )


@dataclass(frozen=True)
class Status:
    season: int
    stage: str
    """`ladder`, `closing` between the deadline and the final, `final` or `finished`."""
    is_served: bool
    trouble: str | None
    house_troubles: list[str]
    entrants: list[EntrantStatus]
    queue: list[Queued]
    failures: list[Failure]
    disk: Disk
    activity: Activity


def status_of(settings: Settings, register: Register) -> Status:
    folder = settings.folder
    named, is_served = stored_amendments(folder.path).present_name, folder.is_served()
    return Status(
        folder.season,
        stage_of(settings, register),
        is_served,
        (is_served and register.trouble) or None,
        list(house_troubles(settings)),
        list(_entrants(settings, register)),
        [Queued(named(e.version.name), _state(e), e.submitted_at) for e in queue_of(register)],
        [Failure(named(e.version.name), e.submitted_at, e.problem) for e in failures_of(register)],
        disk_of(settings),
        activity_of(settings),
    )


def house_troubles(settings: Settings) -> Iterator[str]:
    """A sentence for each house bot of league.toml that does not play as it should."""
    ladder = standings_in(settings.folder.path)
    first_name = Amendments(ladder.amendments if ladder else ()).first_name
    for row in ladder or ():
        if owner_of(first_name(row.name)) not in settings.ladder.names:
            continue
        if why := row.broken:
            yield f"{row.name} is not playing, because it {why.splitlines()[0]}"
        elif forfeits := sum(row.forfeits.values()):
            yield (
                f"{row.name} has forfeited {forfeits:,} of its {counted(row.games, 'game')}. "
                "Such a game helps nobody to pass a level."
            )


def stage_of(settings: Settings, register: Register) -> str:
    if register.finalists is None:
        return "closing" if is_closed(register) else "ladder"
    return "finished" if is_decided(settings.folder, register) else "final"


def is_at_rest(settings: Settings, register: Register) -> bool:
    """Whether every version is judged, playing and through its levels, and any final finished."""
    if (stage := stage_of(settings, register)) != "ladder" or register.task:
        return stage == "finished"
    ladder = standings_in(settings.folder.path)
    if ladder is None or ladder.state != "running" or not register.has_announced:
        return False
    if queue_of(register):
        return False
    amendments, playing = Amendments(ladder.amendments), {row.name for row in ladder}
    chosen = (each.version for each in register.chosen() if not each.problem)
    due = {amendments.present_name(e.name) for e in chosen if amendments.counts(e.entrant, e.name)}
    return due <= playing and due.isdisjoint(LevelTable(ladder).being_tested)


def queue_of(register: Register) -> list[Submission]:
    """The versions that are yet to be judged, and the chosen ones that are yet to be rebuilt."""
    joining = register.joining
    rebuilds = [e for e in register.chosen() if e.is_held or e.version.name in joining]
    return [*register.queue(), *rebuilds]


def failures_of(register: Register) -> list[Submission]:
    """The latest ones, newest first."""
    return [each for each in register.submissions() if each.problem and not each.is_held][:_LISTED]


def _state(submission: Submission) -> str:
    if submission.is_held:
        return "held"
    return "joining" if submission.state == "passed" else submission.state


def _entrants(settings: Settings, register: Register) -> Iterator[EntrantStatus]:
    amendments, ladder = stored_amendments(settings.folder.path), standings_in(settings.folder.path)
    table = LevelTable(ladder) if ladder and any(ladder.house.values()) else None
    for member in register.members():
        name, own = amendments.present_name(member.name), register.submissions_of(member.name)
        progress = table and table.of(name)
        yield EntrantStatus(
            name,
            member.has_link,
            len(own),
            own[0].submitted_at if own else None,
            member.chosen,
            progress.level if progress else None,
            progress.testing[0] if progress and progress.testing else None,
            uploads.size_of(settings.folder, (each.upload for each in own)),
        )


def disk_of(settings: Settings) -> Disk:
    folder = settings.folder
    zips = _size([folder.uploads])
    builds = _size(cache.owned_by(settings.builds_prefix("")))
    return Disk(zips, _size([folder.path]) - zips, builds, shutil.disk_usage(folder.path).free)


def _size(folders: Iterable[Path]) -> int:
    total, places = 0, [*map(str, folders)]
    while places:  # files come and go meanwhile, and a build may be too deep for os.walk
        with suppress(OSError), os.scandir(places.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    places.append(entry.path)
                else:
                    total += entry.stat(follow_symlinks=False).st_size
    return total


def _mib(size: int) -> str:
    return f"{size / (1 << 30):,.1f} GiB" if size >= 1 << 30 else f"{size / (1 << 20):,.1f} MiB"


def activity_of(settings: Settings) -> Activity:
    start = (datetime.now(UTC) - timedelta(days=1)).timestamp()
    since, counts, times, latest = time_of(start), Counter[str](), Counter[str](), dict[str, str]()
    for event in _logged([settings.folder.path, settings.folder.final], start):
        name, at = event["event"], event["timestamp"]
        if at < since:
            continue
        counts["games"] += name in ("game_over", "forfeit") and event.get("seat") == 0
        if name in _COUNTED:
            counts[_COUNTED[name]] += 1
        elif name in _NEWS or (event["level"] != "info" and "message" in event):
            words = _NEWS.get(name, "{message}").format_map(event).partition("\n")[0][:300]
            latest[words], times[words] = max(at, latest.get(words, "")), times[words] + 1
    newest_first = sorted(latest, key=latest.__getitem__, reverse=True)[:_LISTED]
    return Activity(since, [News(latest[e], e, times[e]) for e in newest_first], **counts)


def _logged(events: Iterable[Path], since: float) -> Iterator[dict[str, Any]]:
    for path in (path for results in events for path in results.glob("logs/arena.jsonl*")):
        with suppress(FileNotFoundError), open(path, "rb") as lines:
            for line in lines if path.stat().st_mtime >= since else ():
                with suppress(ValueError):  # a kill cut it short
                    yield json.loads(line)
