"""Removes what a league no longer needs, so that its disk does not fill by itself."""

import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from arena.builds import cache
from arena.league import uploads
from arena.league.register import Register, Submission
from arena.league.settings import Settings
from arena.model.versions import Version
from arena.storage.bot_logs import log_path
from arena.storage.folder import earlier_seasons
from arena.storage.live import read_live
from arena.storage.store import has_event, reading

EVERY = 60
"""Seconds between two rounds of pruning."""
LOGS_KEPT = 64 << 20
"""Bytes of each entrant's error output that are kept, from the newest on."""
_PRACTICE_LOGS_KEPT = 10
_BLOCK = 4096  # what the smallest file takes on disk


class Pruner:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._settings = settings
        self._clock = clock
        self._next_at = 0.0
        self._unused: set[Path] = set()
        """The builds that nothing used in the last round."""

    def step(self, register: Register) -> None:
        """A build goes once two rounds have found it unused, so that no game is still on it."""
        if self._clock() < self._next_at:
            return
        self._next_at, settings = self._clock() + EVERY, self._settings
        builds = set(cache.owned_by(settings.builds_prefix("")))
        used = tuple(settings.builds_prefix(each.upload) for each in _in_use(settings, register))
        unused = {each for each in builds if not each.name.startswith(used)}
        for build in unused & self._unused:
            cache.remove_build(build)
        self._unused = unused
        uploads.remove(settings.folder, dropped := register.dropped)
        if dropped:
            with register.changing():
                register.dropped = [each for each in register.dropped if each not in dropped]
        _prune_logs(settings, register)


def remove_builds(settings: Settings, submissions: Iterable[Submission]) -> None:
    for each in submissions:
        for build in cache.owned_by(settings.builds_prefix(each.upload)) if each.upload else ():
            cache.remove_build(build)


def _in_use(settings: Settings, register: Register) -> list[Submission]:
    folder, versions = settings.folder, list[Version | None]()
    if has_event(folder.path):
        with reading(folder.path) as store:
            versions += map(Version._make, (store.versions or {}).items())
    for game in read_live(folder.path) or ():
        versions += map(Version.named, (game["first"], game["second"]))
    for match in register.practice_queue():
        versions += Version(match.entrant, match.version), Version.named(match.opponent)
    versions += (Version(each.entrant, each.number) for each in register.finalists or ())
    others = map(register.submission, filter(None, versions))
    return [
        each for each in (*register.chosen(), *register.queue(), *others) if each and each.upload
    ]


def _prune_logs(settings: Settings, register: Register) -> None:
    """A forfeit keeps the end of its output in the store, so it can still be explained."""
    folder, used = settings.folder, defaultdict[str, int](int)
    ladders = [folder.path, *reversed(earlier_seasons(folder.path))]
    chosen = register.chosen()
    for each in (*chosen, *(one for one in register.submissions() if one not in chosen)):
        for ladder in ladders:
            with suppress(FileNotFoundError):
                logs = log_path(ladder, each.version.name, "").parent
                used[each.entrant] += sum(max(f.stat().st_size, _BLOCK) for f in logs.iterdir())
                if used[each.entrant] > LOGS_KEPT:
                    shutil.rmtree(logs)
    for member in register.members():
        for match in register.practice_matches(member.name)[_PRACTICE_LOGS_KEPT:]:
            with suppress(FileNotFoundError):
                shutil.rmtree(folder.practice(match.number) / "logs")
