"""From the [[bots]] tables and `entrants` to entrants, with their paths resolved."""

import os
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from arena.config.event import Entrant, GitSource, Source
from arena.config.files import matching_files
from arena.config.listing import Listed
from arena.config.samples import NATIVE, SAMPLES, command_of
from arena.config.schema import (
    MAX_BOTS,
    BotDefaults,
    BotTable,
    EventTable,
    GitTable,
    ManifestTable,
    event_keys,
)
from arena.config.tables import Mistakes, check_table
from arena.formats import FORMATS
from arena.model.notice import Notice
from arena.text import look_alikes
from referee.bots.launch import Program
from referee.bots.pool import Player
from referee.core.game import Terms
from referee.processes.sandbox import Sandbox
from referee.transports.stdio import ENGINES

_REMOTE_INSTANCES = 4
_MAX_WORDS = 10
_GAMES_PATH = "/usr/local/games:/usr/games"
"""Debian installs engines here, which is often not on the PATH."""
_ONLY_LAUNCHED = {
    *("command", "cwd", "env", "files", "git", "source"),
    *("memory_mb", "max_processes", "sandbox", "sandbox_read"),
}
_NOT_WITH_SOURCE = {"command", "cwd", "files", "git"}
_ONLY_WITH_SOURCE = {"build_timeout", "build_memory_mb"}
_GUARDS = {"memory_mb": 2048, "max_processes": 32}
"""The limits of a sandboxed source, unless the event file sets others."""
_NOT_BUILT = ("false",)
"""Stands for a bot's command until its bot.toml has been read."""


def read_entrants(
    top: EventTable, listed: list[Listed], folder: Path, mistakes: Mistakes
) -> list[Entrant]:
    tables: list[tuple[str, object, dict[str, str]]] = [
        (f"bots[{number}].", table, {}) for number, table in enumerate(top.bots, 1)
    ]
    tables += [(f"{each.where}: ", each.table, each.columns) for each in listed]
    fewest = FORMATS[top.format].fewest_bots
    if not fewest <= len(tables) <= MAX_BOTS:
        words = f"an event needs {fewest} to {MAX_BOTS:,} bots, and this has {len(tables):,}"
        mistakes.append(("entrants" if top.entrants else "bots", words))
    entrants, names = [], Counter[str]()
    for where, table, columns in tables[:MAX_BOTS]:
        if not isinstance(table, dict):
            mistakes.append((where[:-1], "must be a [[bots]] table with a name and a command"))
            continue
        own: Mistakes = []
        bot, unsound = check_table(BotTable, table, own)
        if "name" not in unsound:
            names[bot.name] += 1
            if names[bot.name] > 1:
                own.append(("name", f"{bot.name!r} is the name of an earlier bot too"))
        if "remote" not in unsound:
            _check_kind(bot, bot.model_fields_set | unsound, own)
        left_open = _left_open(bot, top)
        bot = _with_defaults(bot, top)
        if bot.command and bot.command[0] in NATIVE:
            bot.transport = "json"
        elif bot.transport in ENGINES and bot.command and bot.command[0] in SAMPLES:
            bot.transport = "pipe"  # so that a match can set an engine against a sample bot
            bot.depth = bot.depth if "depth" in map(str.lower, table) else 0
        if not bot.remote:
            _check_paths(bot, folder, own)
            _check_spaces(bot, table, folder, own)
            own += engine_mistakes(bot.transport, _terms("", bot))
            if bot.depth and bot.command and bot.command[0] in SAMPLES:
                own.append(("depth", "the sample bots take no depth; limit them by nodes"))
        if "name" not in unsound and bot.source is not None:
            entrants.append(replace(_handed_in(bot, top.ponder, folder), columns=columns))
        elif "name" not in unsound and bot.git is not None and not bot.remote:
            entrants.append(_from_git(bot, bot.git, left_open, top.ponder, folder, own))
        elif "name" not in unsound and (bot.remote or bot.command):
            entrants.append(_remote(bot) if bot.remote else _launched(bot, top.ponder, folder, own))
        for key, words in own:
            if key in event_keys() and key not in BotTable.model_fields:
                words = "this key belongs above the first [[bots]] table"
            mistakes.append((where + key, words))
    alike = {name: other for other, name in look_alikes(names)}
    for place, entrant in enumerate(entrants):
        if entrant.name in alike:
            text = f"{alike[entrant.name]!r} and {entrant.name!r} are two bots."
            notice = Notice(entrant.name, text, "Their names differ only by case or width.")
            entrants[place] = replace(entrant, notice=notice)
    return _with_challengers(top, len(tables), entrants, mistakes)


def _with_defaults(bot: BotTable, top: EventTable) -> BotTable:
    given = bot.model_fields_set | top.model_fields_set
    unset = BotDefaults.model_fields.keys() - bot.model_fields_set
    bot = bot.model_copy(update={key: getattr(top, key) for key in unset})
    if bot.source is not None and (bot.sandbox or "sandbox" not in given):
        guards = {key: limit for key, limit in _GUARDS.items() if key not in given}
        return bot.model_copy(update={"sandbox": True, **guards})
    return bot


def _with_challengers(
    top: EventTable, count: int, entrants: list[Entrant], mistakes: Mistakes
) -> list[Entrant]:
    challengers = sum(entrant.challenger for entrant in entrants)
    if not FORMATS[top.format].has_challengers:
        if challengers:
            mistakes.append(("format", 'must be "gauntlet" for a bot to be a challenger'))
    elif challengers == count:
        mistakes.append(("bots", "every bot is a challenger, so none has an opponent"))
    elif entrants and not challengers:
        return [replace(entrants[0], challenger=True), *entrants[1:]]
    return entrants


def _left_open(bot: BotTable, top: EventTable) -> frozenset[str]:
    """What the event does not say of a bot, and its commit's bot.toml may."""
    if bot.command and bot.command[0] in SAMPLES:
        return frozenset()
    given = {*bot.model_fields_set, *top.model_fields_set}
    return frozenset(ManifestTable.model_fields) - given.union(
        bot.git.model_fields_set if bot.git else ()
    )


def _from_git(
    bot: BotTable,
    table: GitTable,
    left_open: frozenset[str],
    ponder: bool,
    folder: Path,
    mistakes: Mistakes,
) -> Entrant:
    unbuilt = bot.model_copy(update={"command": bot.command or _NOT_BUILT})
    entrant = _launched(unbuilt, ponder, folder, mistakes)
    if not table.model_fields_set:  # it is empty if it had mistakes
        return entrant
    repo = table.repo if is_url(table.repo) else resolve(folder, table.repo)
    if not is_url(table.repo) and not os.path.isdir(repo):
        mistakes.append(("git.repo", f"{repo} is not a folder"))
    git = GitSource(repo, table.ref, tuple(table.build), table.build_timeout, left_open=left_open)
    return replace(entrant, git=git)


def _check_kind(bot: BotTable, given: set[str], mistakes: Mistakes) -> None:
    if "source" not in given:
        words = "is only for a bot with a source"
        mistakes += [(key, words) for key in sorted(given & _ONLY_WITH_SOURCE)]
    if bot.remote:
        useless = given & _ONLY_LAUNCHED | ({"transport"} if bot.transport != "grpc" else set())
        words = "is not for a remote bot, which runs on its author's machine"
        mistakes += [(key, words) for key in sorted(useless)]
        return
    if "source" in given:
        words = "is not for a bot with a source, whose bot.toml says how it is built and run"
        mistakes += [(key, words) for key in sorted(given & _NOT_WITH_SOURCE)]
    elif given.isdisjoint({"command", "git"}):
        words = "is required, unless the bot has remote = true, a source or git"
        mistakes.append(("command", words))
    if "remote_wait" in given:
        mistakes.append(("remote_wait", "is only for a bot with remote = true"))


def engine_mistakes(transport: str, terms: Terms) -> Iterator[tuple[str, str]]:
    """The limits that cannot be given to a bot over this transport, each with its key."""
    if transport == "uci" and not (terms.time.base or terms.nodes or terms.depth):
        yield "time", "a UCI engine needs a clock, nodes or a depth, or it would never stop"
    if transport == "gtp" and terms.depth:
        yield "depth", "GTP has no depth; limit the engine by its own options"
    if transport == "gtp" and terms.nodes:
        yield "nodes", "GTP has no node budget; limit the engine by its own options"
    if transport == "gtp" and 0 < terms.time.base < 1_000_000:
        yield "time", "GTP counts whole seconds, so give at least 1, or none"


def _check_paths(bot: BotTable, folder: Path, mistakes: Mistakes) -> None:
    if bot.git is None and not os.path.isdir(cwd := resolve(folder, bot.cwd)):
        mistakes.append(("cwd", f"{cwd} is not a folder"))
    for path in bot.sandbox_read:
        if not os.path.exists(resolve(folder, path)):
            mistakes.append(("sandbox_read", f"{path} does not exist"))
    for pattern in bot.files:
        if not pattern.startswith("!") and not any(matching_files(folder, pattern)):
            words = f"{pattern!r} matches no file in {folder}; patterns start there, not in cwd"
            mistakes.append(("files", words))


def _check_spaces(
    bot: BotTable, table: dict[str, object], folder: Path, mistakes: Mistakes
) -> None:
    """A file's name with a space in it would be split, and perhaps run another program."""
    text = next((value for key, value in table.items() if key.lower() == "command"), None)
    if not isinstance(text, str) or bot.git is not None:
        return
    words = bot.command[:_MAX_WORDS]
    for start, stop in combinations(range(len(words) + 1), 2):
        name = " ".join(words[start:stop])
        places = (resolve(home, name) for home in (folder, Path(resolve(folder, bot.cwd))))
        if stop - start > 1 and name in text and any(map(os.path.isfile, places)):
            whole = shlex.join([*words[:start], name, *bot.command[stop:]])
            apart = " ".join([*map(shlex.quote, words[: stop - 1]), f"'{words[stop - 1]}'"])
            mistakes.append(
                (
                    "command",
                    f"is ambiguous: {name!r} is a file, but would be split into words. "
                    f"For that file write {whole}, and for separate words {apart}",
                )
            )
            return


def _remote(bot: BotTable) -> Entrant:
    player = _player(bot, Program((), "", startup_timeout=bot.startup_timeout))
    instances = bot.max_instances or _REMOTE_INSTANCES
    return Entrant(
        player, (), ".", (), instances, bot.challenger, None, bot.anchor, bot.remote_wait
    )


def _player(bot: BotTable, program: Program) -> Player:
    return Player(program, _terms(bot.name, bot), bot.params)


def _terms(name: str, bot: BotTable) -> Terms:
    return Terms(name, bot.time, bot.margin_ms, bot.nodes, bot.watchdog, bot.remote, bot.depth)


def _handed_in(bot: BotTable, ponder: bool, folder: Path) -> Entrant:
    """Whatever is wrong with its source is found when it is built, and is that bot's alone."""
    path = resolve(folder, bot.source) if bot.source else ""
    unbuilt = bot.model_copy(update={"command": _NOT_BUILT, "cwd": "/usr"})
    entrant = _launched(unbuilt, ponder, folder, [])
    source = Source(path, bot.build_timeout, bot.build_memory_mb)
    return replace(entrant, cwd=".", source=source)


def _launched(bot: BotTable, ponder: bool, folder: Path, mistakes: Mistakes) -> Entrant:
    cwd = resolve(folder, bot.cwd)
    program, *arguments = bot.command
    readable = [resolve(folder, path) for path in bot.sandbox_read]
    if program in SAMPLES:
        program, *arguments = command_of(program)
    elif "/" in program and bot.git is None:
        program = _program_path(program, cwd, folder, mistakes)
        readable.append(program)
    elif not shutil.which(program, path=bot.env.get("PATH")):
        program = shutil.which(program, path=_GAMES_PATH) or program
    # A source cannot know where this machine keeps its tools, or the Python that has the SDK.
    tools = tuple(os.path.join(path, "bin") for path in readable)
    programs = None if bot.source is None else tools
    walls = Sandbox(tuple(readable), programs=programs, has_samples=bot.command[0] in SAMPLES)
    player = _player(
        bot,
        Program(
            command=(program, *arguments),
            cwd=cwd,
            transport=bot.transport,
            env=bot.env,
            startup_timeout=bot.startup_timeout,
            memory_mb=bot.memory_mb,
            max_processes=bot.max_processes,
            sandbox=walls if bot.sandbox else None,
            ponder=ponder,
        ),
    )
    return Entrant(
        player,
        tuple(bot.command),
        os.path.normpath(bot.cwd),
        tuple(bot.files),
        bot.max_instances,
        bot.challenger,
        None,
        bot.anchor,
    )


def _program_path(written: str, cwd: str, folder: Path, mistakes: Mistakes) -> str:
    """The path may start from the event file's folder, if it leads into the bot's own."""
    own, other = resolve(Path(cwd), written), resolve(folder, written)
    if other == own or not os.path.exists(other):
        return own
    if os.path.exists(own):
        mistakes.append(("command", f"{written} could be {other} or {own}; write it in full"))
    elif not Path(other).is_relative_to(cwd):
        words = f"{cwd} has no {written}. If {other} is meant, write that in full"
        mistakes.append(("command", words))
    return other


def is_url(repo: str) -> bool:
    """As git tells a URL from a path."""
    return bool(re.match(r"[^/]+:", repo))


def resolve(folder: Path, path: str) -> str:
    return os.path.abspath(folder / os.path.expanduser(path))
