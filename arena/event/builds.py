"""Bots from git and from sources: each version is copied and built once, in a cache."""

import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arena.errors import CannotRun
from arena.event.cache import cache_folder, make_once, place_of, remove, sources_folder
from arena.event.compiling import run_build, run_source_build, time_limit
from arena.event.contents import BadSource, Contents, opened
from arena.event.git import Git, environment, wants_lfs
from arena.event.identity import Identity
from arena.event.manifest import read_manifest
from arena.event.model import Entrant, Event, GitSource, Source
from arena.event.packed import pack
from arena.text import last_lines, printable
from arena.waiting import Check, Note, announced
from referee.bots.launch import Program
from referee.processes.task import Show


def checked_out(
    event: Event,
    recorded: Mapping[str, Identity],
    note: Note,
    check: Check = lambda: None,
    hidden: Sequence[str] = (),
) -> Event:
    """The event with each bot built, except those from git if a cluster's workers are to play.

    A source is built here even then, so that no worker decides whether it is broken.
    A git bot that has played keeps its recorded commit.
    """
    entrants = []
    for each in event.entrants:
        pinned = _pin(each, recorded.get(each.name), note, check)
        entrant = pinned if event.cluster and pinned.git else build(pinned, note, check, hidden)
        if event.cluster and entrant.source and not entrant.failure:
            with announced(f"Packing the source of {entrant.name}", note):
                pack(entrant.source, entrant.name, check)
        entrants.append(entrant)
    return replace(event, entrants=tuple(entrants))


def check_out(
    entrant: Entrant,
    recorded: Identity | None,
    note: Note,
    check: Check = lambda: None,
    hidden: Sequence[str] = (),
) -> Entrant:
    return build(_pin(entrant, recorded, note, check), note, check, hidden)


def hidden_in(event: Event, *results: Path) -> list[str]:
    """What no sandbox may show: results, other bots' settings, sources and builds, the TLS key."""
    paths = (*results, event.path, *(event.tls or ()), *event.inputs, sources_folder())
    return [str(path.absolute()) for path in paths]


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


def build(
    entrant: Entrant,
    note: Note,
    check: Check = lambda: None,
    hidden: Sequence[str] = (),
    show: Show = lambda _: None,
) -> Entrant:
    """With the paths of its build, if it has one. A git bot's commit must be known.

    A source that cannot be built gives an entrant with a `failure`. Its build cannot see `hidden`,
    and its log goes to `show` as it grows.
    """
    if entrant.source:
        return _from_source(entrant, entrant.source, note, check, hidden, show)
    if entrant.git is None:
        return entrant
    folder = _from_git(entrant.git, entrant.name, note, check)
    program = entrant.player.program
    cwd = os.path.normpath(folder / entrant.cwd)
    word, *arguments = program.command
    command = (os.path.normpath(os.path.join(cwd, word)) if "/" in word else word, *arguments)
    if walls := program.sandbox:
        walls = replace(walls, readable=(*walls.readable, str(folder)))
    program = replace(program, command=command, cwd=cwd, sandbox=walls)
    return replace(entrant, player=replace(entrant.player, program=program))


def _from_git(source: GitSource, name: str, note: Note, check: Check) -> Path:
    assert source.commit
    folder = place_of(cache_folder(), source.commit, [source.build, wants_lfs()])

    def make() -> None:
        git = _git(f"cannot fetch commit {source.commit} from {source.repo}", source, check)
        with announced(f"Fetching {name} from {source.repo}", note):
            git.write_out(source.repo, source.commit or "", folder)
        if source.build:
            note(f"Building {name}: {_shown(source.build)}")
            program = Program(source.build, str(folder), env=environment())
            failure, output = run_build(program, _git_limit(source, check))
            if failure:
                raise CannotRun(
                    f"the build of {name} (commit {source.commit}) {failure}: "
                    f"{_shown(source.build)}\n    in {folder}\n{last_lines(output, 40)}"
                )

    make_once(folder, make, f"{name}'s commit", note, check)
    return folder


def _from_source(
    entrant: Entrant, source: Source, note: Note, check: Check, hidden: Sequence[str], show: Show
) -> Entrant:
    program = entrant.player.program
    try:
        with opened(source.path, source.packed) as contents:
            with announced(f"Reading the source of {entrant.name}", note):
                source = replace(source, version=contents.version(check))
            manifest = read_manifest(contents.manifest())
            blind = entrant.blind_to(hidden).player.program
            recipe = replace(blind, command=tuple(manifest.build))
            folder = _unpacked(contents, source, recipe, entrant.name, note, check, show)
    except BadSource as error:
        return replace(entrant, source=replace(source, failure=str(error), log=error.log))
    word, *arguments = manifest.command
    # Its command's path is never shown to the sandbox for it, as an event file's is: that could
    # be any file of ours, or a link to one. Only our own Python is sure to have the SDK.
    command = (sys.executable if word in ("python", "python3") else word, *arguments)
    transport = manifest.transport or program.transport
    program = replace(program, command=command, cwd=str(folder), transport=transport)
    return replace(
        entrant,
        player=replace(entrant.player, program=program),
        command=tuple(manifest.command),
        source=replace(source, log=folder.with_suffix(".log").read_bytes()),
    )


def _unpacked(
    contents: Contents,
    source: Source,
    recipe: Program,
    name: str,
    note: Note,
    check: Check,
    show: Show,
) -> Path:
    """`recipe` is the bot's program, with the build's command. Raises BadSource."""
    assert source.version
    folder = place_of(
        sources_folder(), source.version, [recipe.sandbox and recipe.sandbox.readable, recipe.env]
    )

    def make() -> None:
        with announced(f"Copying the source of {name}", note):
            if contents.version(check, folder) != source.version:
                raise BadSource("has a source that changed while it was read")
        log = b""
        if recipe.command:
            note(f"Building {name}: {printable(_shown(recipe.command))[:200]}")
            head = f"$ {_shown(recipe.command)[:2000]}\n".encode()
            failure, output = run_source_build(
                source, recipe, folder, check, lambda so_far: show(head + so_far)
            )
            log = (head + output).rstrip() + b"\n"
            if failure:
                remove(folder)
                raise BadSource(f"could not be built: its build {failure}", log)
        folder.with_suffix(".log").write_bytes(log)

    # A build may leave a set-user-id program.
    make_once(folder, make, f"{name}'s source", note, check, home_mode=0o700)
    return folder


def _shown(command: Sequence[str]) -> str:
    is_text = len(command) == 3 and tuple(command[:2]) == ("sh", "-c")
    return command[2].strip() if is_text else shlex.join(command)


def _git(problem: str, source: GitSource, check: Check) -> Git:
    late = _git_limit(source, check)

    def watch() -> None:
        if words := late():
            raise CannotRun(f"{problem}: git {words}")

    return Git(problem, watch)


def _git_limit(source: GitSource, check: Check) -> Callable[[], str]:
    return time_limit(source.build_timeout, "git.build_timeout, or --build-timeout", check)
