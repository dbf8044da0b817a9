"""Builds commits, sources and the champion. Each is written into the cache, and built once."""

import itertools
import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena import log
from arena.builds import cache, champion
from arena.builds.commits import git_for, git_limit, pinned, with_commits
from arena.builds.compiling import MAX_BUILD_PROCESSES, run_build, time_limit
from arena.builds.contents import BadSource, opened
from arena.builds.git import environment, wants_lfs
from arena.builds.hashes import changed_keys, file_hash, hash_of
from arena.builds.inputs import build_inputs, mentioned_variables, named_variables
from arena.builds.manifest import read_manifest
from arena.builds.packed import pack, pack_commit, unpack_commit
from arena.builds.pythons import in_python
from arena.builds.working_copy import is_in_use, working_copy
from arena.config.event import Build, Entrant, Event, GitSource, Source
from arena.config.samples import command_of
from arena.model.facts import Identity
from arena.text import printable
from arena.waiting import Check
from referee.bots.launch import Program
from referee.processes.sandbox import Sandbox
from referee.processes.task import Show

_CHAMPION_SECONDS = 600


class _Recipe(NamedTuple):
    """How one version of a bot is built."""

    version: str
    """Its commit, or the hash of its source."""
    write_out: Callable[[Path], Mapping[str, str]]
    """Writes its files into an empty folder, and returns any more variables for the build."""
    program: Program
    """The build's command, environment and guards."""
    start_timer: Callable[[], Callable[[], str]]
    settings: object
    """Whatever else makes one build of this version differ from another."""
    remark: str = ""
    """What its author should know of how its files were read."""
    played_files: Mapping[str, str] = {}
    """The hashes of the build with which it has stored games, by each file's path in the build."""


def checked_out(
    event: Event,
    recorded: Mapping[str, Identity],
    check: Check = lambda: None,
    hidden: Sequence[str] = (),
) -> Event:
    """The event with each bot built, except those from git if a cluster's workers are to play.

    A source is built here even then, so that no worker decides whether it is broken.
    """
    entrants = []
    for each in with_commits(event, recorded, check):
        entrant = each if event.cluster and each.git else build(each, check, hidden)
        if event.cluster and entrant.source and not entrant.failure:
            with log.announced(f"Packing the source of {entrant.name}"):
                pack(entrant.source, entrant.name, check)
        elif event.cluster and entrant.git and not entrant.failure:
            with log.announced(f"Packing the commit of {entrant.name}"):
                entrant = replace(entrant, git=pack_commit(entrant.git, check))
        entrants.append(entrant)
    return replace(event, entrants=tuple(entrants))


def check_out(
    entrant: Entrant,
    recorded: Identity | None,
    check: Check = lambda: None,
    hidden: Sequence[str] = (),
) -> Entrant:
    return build(pinned(entrant, recorded, check), check, hidden)


def hidden_in(event: Event, *results: Path) -> list[str]:
    """What no sandbox may show: results, other bots' settings, sources and builds, the TLS key."""
    paths = (*results, event.path, *(event.tls or ()), *event.inputs, cache.sources_folder())
    return [str(path.absolute()) for path in paths]


def build(
    entrant: Entrant,
    check: Check = lambda: None,
    hidden: Sequence[str] = (),
    show: Show = lambda _: None,
) -> Entrant:
    """The bot with its `build`, if it needs one. Keep it while the bot runs.

    A source's build cannot see `hidden`, and the log goes to `show` as it grows. A fault of the bot
    gives a build with a `failure`, and a fault of this machine raises OSError or CannotRun.
    """
    try:
        with ExitStack() as exits:
            if entrant.source:
                with log.announced(f"Reading the source of {entrant.name}"):
                    entrant, recipe = _read_source(entrant, entrant.source, check, hidden, exits)
            elif entrant.is_champion:
                recipe = _champion_recipe(check)
            elif entrant.git and not entrant.failure:
                recipe = _git_recipe(entrant.git, entrant.cwd, check)
            else:
                return entrant
            made = _cached(recipe, entrant.name, check, show)
            if recipe.remark:
                made = replace(made, log=os.fsencode(f"{recipe.remark}\n") + made.log)
    except BadSource as error:  # nothing could be built
        made = Build(failure=str(error))
    entrant = replace(entrant, build=made)
    return entrant if made.failure else _run_from(entrant, made)


def _git_recipe(source: GitSource, cwd: str, check: Check) -> _Recipe:
    commit = source.commit
    assert commit

    def write_out(folder: Path) -> dict[str, str]:
        git = git_for(f"cannot fetch commit {commit} from {source.repo}", source, check)
        if source.packed:
            unpack_commit(source, folder)
        else:
            git.write_out(source.repo, commit, folder)
        # Compilers then write this date in place of today's, so a later build comes out the same.
        return {"SOURCE_DATE_EPOCH": git.commit_time(folder)}

    program = Program(source.build, "", env=environment())
    has_lfs = source.packed == commit if source.packed else wants_lfs()
    played = {os.path.join(cwd, name): digest for name, digest in source.played_files.items()}
    return _Recipe(
        commit, write_out, program, lambda: git_limit(source, check), has_lfs, "", played
    )


def _champion_recipe(check: Check) -> _Recipe:
    """The source is the arena's own, so its build needs no sandbox. Raises BadSource."""
    files = champion.source_files()
    version = hash_of(files)

    def write_out(folder: Path) -> dict[str, str]:
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        return {}

    def start_timer() -> Callable[[], str]:
        return time_limit(_CHAMPION_SECONDS, "the limit for the champion", check)

    return _Recipe(version, write_out, champion.builder(version), start_timer, None)


def _read_source(
    entrant: Entrant, source: Source, check: Check, hidden: Sequence[str], exits: ExitStack
) -> tuple[Entrant, _Recipe]:
    """The bot as its bot.toml describes it, and how to build it. Raises BadSource."""
    contents = exits.enter_context(opened(source.path, source.packed, source.played_as))
    version, manifest = contents.version(check), read_manifest(contents.manifest())

    def write_out(folder: Path) -> dict[str, str]:
        if contents.version(check, folder) != version:
            raise BadSource("has a source that changed while it was read")
        return {}

    entrant = in_python(entrant, check)
    own = entrant.player.program
    builder = Program(tuple(manifest.build), "", env={**os.environ, **own.env})
    if walls := entrant.blind_to(hidden).player.program.sandbox:
        builder = replace(
            builder,
            env=walls.environment(os.environ) | dict(own.env),
            memory_mb=source.build_memory_mb,
            max_processes=MAX_BUILD_PROCESSES,
            sandbox=walls,
        )
    recipe = _Recipe(
        source.cache_prefix + version,
        write_out,
        builder,
        lambda: time_limit(source.build_timeout, "build_timeout", check),
        [walls and walls.readable, own.env],
        contents.remark,
    )
    # Its command's path is never shown to the sandbox for it, as an event file's is: that could
    # be any file of ours, or a link to one.
    command = _with_our_python(manifest.command, walls)
    own = replace(own, command=command, transport=manifest.transport or own.transport)
    player, source = replace(entrant.player, program=own), replace(source, version=version)
    return replace(entrant, player=player, command=tuple(manifest.command), source=source), recipe


def _with_our_python(command: Sequence[str], walls: Sandbox | None) -> tuple[str, ...]:
    """A bot.toml's command on this machine, where only one Python is sure to have the SDK."""
    word, *arguments = command
    python = walls.interpreter if walls else sys.executable
    return (python if word in ("python", "python3") else word, *arguments)


def _cached(recipe: _Recipe, name: str, check: Check, show: Show) -> Build:
    """It builds in the final place, since builds record their paths.

    A sandboxed source runs from there, so other inputs get another folder. Any other bot runs from
    a copy, and only inputs that are known to matter get another folder. A change in the rest has it
    built again in the same place, where it comes out the same unless the change did matter.
    A place that another run is using is passed over, and a build that has played is kept.
    """
    command, env = recipe.program.command, recipe.program.env
    inputs, is_sandboxed = build_inputs(recipe.program), bool(recipe.program.sandbox)
    named = {each: inputs.get(each) for each in named_variables(command, env)}
    key = [command, recipe.settings, inputs if is_sandboxed else named]
    places = (cache.place_of(recipe.version, [key, number]) for number in itertools.count())
    while True:
        folder = next(places)
        with cache.locked(folder, name, check):
            seal = cache.intact_seal(folder)
            if not (seal and (seal.inputs == inputs or _has_played(folder, recipe, check))):
                if not is_sandboxed and is_in_use(folder):
                    continue
                if cache.seal_path(folder).exists():
                    log.info(
                        "build_stale",
                        f"The cached build of {name} is not used: {_why_stale(seal, inputs)}.",
                        bot=name,
                    )
                made = _make(recipe, folder, inputs, name, show)
                if isinstance(made, Build):
                    return made
                seal = made
            with log.announced(f"Copying the build of {name}"):
                copy = None if is_sandboxed else working_copy(folder, check)
            variables = {each: inputs[each] for each in seal.variables if each in inputs}
            return Build(folder, copy, variables, folder.with_suffix(".log").read_bytes())


def _has_played(folder: Path, recipe: _Recipe, check: Check) -> bool:
    """Whether it holds the program of the stored games, which a new build might not give again."""
    files = recipe.played_files.items()
    return bool(files) and all(file_hash(folder / name, check) == digest for name, digest in files)


def _make(
    recipe: _Recipe, folder: Path, inputs: Mapping[str, str], name: str, show: Show
) -> cache.Seal | Build:
    """Returns the new build's seal, or else the build that failed."""
    program, output, variables = recipe.program, b"", []
    cache.seal_path(folder).unlink(missing_ok=True)
    cache.remove(folder)
    try:
        folder.mkdir()
        with log.announced(f"Fetching the files of {name}"):
            env = {**recipe.write_out(folder), **program.env}
        if program.command:
            if not program.sandbox:
                variables += named_variables(program.command, program.env)
                variables += mentioned_variables(folder, program.env)
            log.info(
                "build", f"Building {name}: {printable(_shown(program.command))[:200]}", bot=name
            )
            head = f"$ {_shown(program.command)[:2000]}\n".encode(errors="replace")
            finished = run_build(
                replace(program, cwd=str(folder), env=env),
                recipe.start_timer(),
                lambda so_far: show(head + so_far),
            )
            output = (head + finished.output).rstrip() + b"\n"
            if finished.status != 0:
                failure = f"could not be built: its build {finished.words}"
                return Build(log=output, failure=failure, status=finished.status)
        folder.with_suffix(".log").write_bytes(output)
        return cache.write_seal(folder, inputs, variables)
    except OSError as error:
        raise (cache.cache_error(error.strerror) if error.strerror else error) from None
    finally:
        if not cache.seal_path(folder).exists():
            cache.remove(folder)


def _why_stale(seal: cache.Seal | None, inputs: Mapping[str, str]) -> str:
    if seal is None:
        return "its files have changed since it was built"
    names = changed_keys(seal.inputs, inputs)
    return f"it was built with another {', '.join(names[:5])}{', ...' if names[5:] else ''}"


def _run_from(entrant: Entrant, made: Build) -> Entrant:
    program = entrant.player.program
    cwd = os.path.normpath(made.home / ("." if entrant.is_champion else entrant.cwd))
    word, *arguments = command_of(entrant.command[0]) if entrant.is_champion else program.command
    if entrant.git and "command" in entrant.git.left_open:
        word, *arguments = _with_our_python(program.command, program.sandbox)
    if not entrant.source and "/" in word:
        word = os.path.normpath(os.path.join(cwd, word))
    walls = program.sandbox and replace(program.sandbox, own=(str(made.home), str(made.cached)))
    program = replace(program, command=(word, *arguments), cwd=cwd, sandbox=walls)
    return replace(entrant, player=replace(entrant.player, program=program))


def _shown(command: Sequence[str]) -> str:
    is_text = len(command) == 3 and tuple(command[:2]) == ("sh", "-c")
    return command[2].strip() if is_text else shlex.join(command)
