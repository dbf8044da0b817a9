"""Copies a league, which may be running, to a folder that can be served as it is."""

import os
import shutil
import tempfile
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from arena.errors import BadInput, CannotRun
from arena.league import uploads
from arena.league.cores import move_to, physical_cores, share_out
from arena.league.folder import LOCK, REGISTER, TASKS_LOCK, LeagueFolder
from arena.league.register import Register
from arena.league.restore import refuse_older_stores
from arena.league.settings import Settings
from arena.runner.recorder import rewrite_derived_files
from arena.storage import store as stores
from arena.storage.folder import FINAL, OWN_NAMES, earlier_seasons

_NOT_AS_FILES = (*(OWN_NAMES - {"logs"}), f"{REGISTER}*", LOCK, TASKS_LOCK, "uploads", "practice")


def back_up(settings: Settings, out: Path) -> tuple[int, int]:
    """Returns how many submissions and games the copy has. It is whole, or not there."""
    folder = settings.folder
    if os.path.lexists(out):
        raise BadInput(f"{out} is there already; name a new folder")
    if out.resolve().is_relative_to(folder.path.resolve()):
        raise BadInput(f"{out} is within the league; name a folder outside it")
    with suppress(CannotRun), folder.served():  # a league that is served has made this check
        refuse_older_stores(folder)
    with suppress(CannotRun):  # then it is not being served here
        move_to(share_out(physical_cores(), settings.ladder.concurrency).for_the_rest)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        copy = LeagueFolder(Path(scratch, "league").absolute())
        with folder.kept_from_tasks(), Register.of(folder) as register:
            if register.task and register.task.has_begun:
                raise CannotRun("a new season or an erasure was cut short; serve the league first")
            counts = _copy(folder, copy)
        os.sync()
        copy.path.rename(out)
    return counts


def _copy(folder: LeagueFolder, copy: LeagueFolder) -> tuple[int, int]:
    """Each part is copied before those that it rests on, which by then can only have grown."""
    copy.path.mkdir(0o700)
    ladders = (folder.path, *earlier_seasons(folder.path))
    events = [each for ladder in ladders for each in (ladder / FINAL, ladder)]
    games = sum(_copy_store(each, copy.path / each.relative_to(folder.path)) for each in events)
    with Register.of(folder) as register:
        register.copy_to(copy.path)
    with Register.of(copy) as register:
        submissions, matches = register.submissions(), register.practice_matches()
    uploads.copy_all(folder, copy)
    for match in matches:
        if match.state == "played":
            _copy_store(folder.practice(match.number), copy.practice(match.number))
            _copy_files(folder.practice(match.number), copy.practice(match.number))
    _copy_files(folder.path, copy.path, events)
    return len(submissions), games


def _copy_store(results: Path, to: Path) -> int:
    if not stores.has_event(results):
        return 0
    to.mkdir(parents=True, exist_ok=True)
    with stores.reading(results) as store:
        store.copy_to(to)
    with stores.writing(to) as store:
        rewrite_derived_files(store)
        return store.count_after(0)


def _copy_files(source: Path, to: Path, events: Container[Path] = ()) -> None:
    """The settings, the logs, and whatever else the organiser keeps there."""

    def copy_file(path: str, target: str) -> None:
        with suppress(FileNotFoundError):  # an annulment has moved this log
            shutil.copy2(path, target)

    def left_out(parent: str, names: list[str]) -> set[str]:
        is_ours = Path(parent) == source or Path(parent) in events
        return shutil.ignore_patterns(*_NOT_AS_FILES)(parent, names) if is_ours else set()

    shutil.copytree(source, to, True, left_out, copy_file, dirs_exist_ok=True)
