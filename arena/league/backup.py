"""Copies a league, which may be running, to a folder that can be served as it is."""

from contextlib import suppress
from pathlib import Path

from arena.errors import CannotRun
from arena.league import uploads
from arena.league.cores import move_to, physical_cores, share_out
from arena.league.folder import TASKS_LOCK, LeagueFolder
from arena.league.register import Register
from arena.league.restore import refuse_older_stores
from arena.league.settings import Settings
from arena.service.backup import copy_files, copy_store, whole_copy
from arena.storage.folder import FINAL, earlier_seasons


def back_up(settings: Settings, out: Path) -> tuple[int, int]:
    """Returns how many submissions and games the copy has. It is whole, or not there."""
    folder = settings.folder
    with whole_copy(folder, out) as copy:
        with suppress(CannotRun), folder.served():  # a league that is served has made this check
            refuse_older_stores(folder)
        with suppress(CannotRun):  # then it is not being served here
            move_to(share_out(physical_cores(), settings.ladder.concurrency).for_the_rest)
        with folder.kept_from_tasks(), Register.of(folder) as register:
            if register.task and register.task.has_begun:
                raise CannotRun("a new season or an erasure was cut short; serve the league first")
            return _copy(folder, LeagueFolder(copy))


def _copy(folder: LeagueFolder, copy: LeagueFolder) -> tuple[int, int]:
    """Each part is copied before those that it rests on, which by then can only have grown."""
    ladders = (folder.path, *earlier_seasons(folder.path))
    events = [each for ladder in ladders for each in (ladder / FINAL, ladder)]
    games = sum(copy_store(each, copy.path / each.relative_to(folder.path)) for each in events)
    with Register.of(folder) as register:
        register.copy_to(copy.path)
    with Register.of(copy) as register:
        submissions, matches = register.submissions(), register.practice_matches()
    uploads.copy_all(folder, copy)
    for match in matches:
        if match.state == "played":
            copy_store(folder.practice(match.number), copy.practice(match.number))
            copy_files(folder.practice(match.number), copy.practice(match.number))
    copied = (f"{folder.register.name}*", folder.lock.name, TASKS_LOCK, "uploads", "practice")
    copy_files(folder.path, copy.path, events, copied)
    return len(submissions), games
