"""Bots from git: each commit is fetched and built once, in a cache. No working tree is touched."""

import fcntl
import hashlib
import json
import os
import shlex
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from arena.errors import CannotRun
from arena.event.git import Git, environment, wants_lfs
from arena.event.identity import Identity
from arena.event.model import Entrant, Event, GitSource
from arena.text import last_lines
from arena.waiting import Check, Note, announced
from referee.processes.task import run_task


def checked_out(
    event: Event, recorded: Mapping[str, Identity], note: Note, check: Check = lambda: None
) -> Event:
    """The event with each git bot built, unless a cluster's workers are to do that.

    One that has played keeps its recorded commit.
    """
    prepare = _pin if event.cluster else check_out
    entrants = (prepare(each, recorded.get(each.name), note, check) for each in event.entrants)
    return replace(event, entrants=tuple(entrants))


def check_out(
    entrant: Entrant, recorded: Identity | None, note: Note, check: Check = lambda: None
) -> Entrant:
    return build(_pin(entrant, recorded, note, check), note, check)


def _pin(entrant: Entrant, recorded: Identity | None, note: Note, check: Check) -> Entrant:
    source = entrant.git
    if source is None:
        return entrant
    if recorded and recorded.get("ref") == source.ref and (commit := recorded["commit"]):
        remark = ", as recorded with the stored games"
    else:
        git = _git(f"cannot read the repository {source.repo}", source, check)
        with announced(f"Looking up {source.ref} in {source.repo}", note):
            commit = git.resolve(source.repo, source.ref)
            changed = git.has_changes(source.repo, commit)
        remark = ", without the changes that are not committed" * changed
    note(f"{entrant.name} is commit {commit[:12]}{remark}")
    return replace(entrant, git=replace(source, commit=commit))


def build(entrant: Entrant, note: Note, check: Check = lambda: None) -> Entrant:
    """With the paths of its checkout, if it is a git bot. Its commit must be known."""
    if entrant.git is None:
        return entrant
    folder = _built(entrant.git, entrant.name, note, check)
    program = entrant.player.program
    cwd = os.path.normpath(folder / entrant.cwd)
    word, *arguments = program.command
    command = (os.path.normpath(os.path.join(cwd, word)) if "/" in word else word, *arguments)
    if sandbox := program.sandbox:
        sandbox = replace(sandbox, readable=(*sandbox.readable, str(folder)))
    program = replace(program, command=command, cwd=cwd, sandbox=sandbox)
    return replace(entrant, player=replace(entrant.player, program=program))


def _built(source: GitSource, name: str, note: Note, check: Check) -> Path:
    """Builds in the final place, since builds record their paths. A marker says it is whole."""
    assert source.commit
    recipe = hashlib.sha256(json.dumps([source.build, wants_lfs()]).encode()).hexdigest()[:8]
    folder = _cache() / f"{source.commit}-{recipe}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    done = folder.with_suffix(".done")
    waiting = f"Waiting for another build of {name}'s commit, in {folder}"
    with _locked(folder.with_suffix(".lock"), waiting, note, check):
        if done.exists() and folder.exists():
            return folder
        done.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        git = _git(f"cannot fetch commit {source.commit} from {source.repo}", source, check)
        with announced(f"Fetching {name} from {source.repo}", note):
            git.write_out(source.repo, source.commit, folder)
        if source.build:
            _compile(source, name, folder, note, check)
        done.touch()
    return folder


def _compile(source: GitSource, name: str, folder: Path, note: Note, check: Check) -> None:
    shown = source.build[2] if source.build[:2] == ("sh", "-c") else shlex.join(source.build)
    note(f"Building {name}: {shown}")
    in_time = _countdown(source, check)
    status, words, output = run_task(source.build, str(folder), environment(), in_time)
    if status != 0:
        raise CannotRun(
            f"the build of {name} (commit {source.commit}) "
            f"{words if in_time() else _too_long(source)}: {shown}\n"
            f"    in {folder}\n{last_lines(output, 40)}"
        )


def _git(problem: str, source: GitSource, check: Check) -> Git:
    in_time = _countdown(source, check)

    def watch() -> None:
        if not in_time():
            raise CannotRun(f"{problem}: git {_too_long(source)}")

    return Git(problem, watch)


def _countdown(source: GitSource, check: Check) -> Callable[[], bool]:
    deadline = time.monotonic() + source.build_timeout

    def in_time() -> bool:
        check()
        return time.monotonic() < deadline

    return in_time


def _too_long(source: GitSource) -> str:
    return f"took over {source.build_timeout:g} seconds (git.build_timeout, or --build-timeout)"


@contextmanager
def _locked(path: Path, waiting: str, note: Note, check: Check) -> Iterator[None]:
    with open(path, "w") as lock:
        with announced(waiting, note):
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    check()
                    time.sleep(0.1)
        yield


def _cache() -> Path:
    if chosen := os.environ.get("ARENA_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "quarena").absolute()
