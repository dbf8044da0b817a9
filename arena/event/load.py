"""From an event file to an Event, or to a list of all its mistakes."""

import os
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arena.errors import BadInput
from arena.event.identity import matching_files
from arena.event.model import Entrant, Event
from arena.event.schema import MAX_BOTS, SAMPLES, BotDefaults, BotTable, EventTable
from arena.event.tables import check_table
from arena.formats import FORMATS
from arena.openings import Book, RandomOpenings, read_book
from arena.text import read_text
from referee.course import Terms
from referee.games import Rules, RulesError, load_rules
from referee.games.interface import suggest
from referee.host import Player
from referee.launch import Program
from referee.processes.sandbox import Sandbox

MAX_GAMES = 10_000_000

Mistakes = list[tuple[str, str]]
"""Each is a key and what is wrong with it."""


def load_event(path: Path) -> Event:
    """Raises BadInput."""
    return parse_event(read_text(path, 1, strict=True), path)


def parse_event(text: str, path: Path) -> Event:
    mistakes: Mistakes = []
    event = build_event(_parse_toml(text, path), path, mistakes)
    if event is None:
        raise BadInput("\n".join(f"{path}: {key[:140]}: {words}" for key, words in mistakes))
    return event


def build_event(document: Mapping[str, Any], path: Path, mistakes: Mistakes) -> Event | None:
    path = Path(os.path.abspath(path))
    top, unsound = check_table(EventTable, document, mistakes)
    rules = None if "game" in unsound else _rules(top, mistakes)
    openings = _openings(top, rules, path.parent, mistakes)
    if top.format not in FORMATS:
        mistakes.append(("format", f"cannot be {top.format!r}; {suggest(top.format, FORMATS)}"))
    entrants = [] if "bots" in unsound else _entrants(top, path.parent, mistakes)
    if mistakes or rules is None or openings is None:
        return None
    event = Event(
        path=path,
        name=top.name or path.stem,
        game=top.game,
        rules=rules,
        format=top.format,
        pairs=top.pairs,
        seed=top.seed,
        opening_moves=top.opening_moves,
        openings=openings,
        concurrency=top.concurrency,
        pin=top.pin,
        skip_broken=top.on_broken == "skip",
        entrants=tuple(entrants),
    )
    if (games := FORMATS[event.format].size(event)) > MAX_GAMES:
        mistakes.append(("pairs", f"makes {games:,} games, over the limit of {MAX_GAMES:,}"))
        return None
    return event


def _parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:  # perhaps pasted from a page, with its no-break spaces
            return tomllib.loads(re.sub("[\xa0\u2007\u202f]", " ", text))
    except RecursionError:
        raise BadInput(f"{path}: not valid TOML: it is nested too deeply") from None
    except ValueError as error:
        message = f"{path}: not valid TOML: {error}"
    if found := re.search(r"at line (\d+)", message):
        line = text.split("\n")[int(found[1]) - 1]
        message += f"\n    {line.strip()[:200]}"
        if re.search("[\u2018\u2019\u201c\u201d]", line):
            message += '\nWrite straight quotes ("), not curly ones.'
        elif "Invalid value" in message or "Expected newline" in message:
            message += (
                '\nA text needs quotes, as in time = "10+0.1"; true and false are lower case.'
            )
    raise BadInput(message)


def _rules(top: EventTable, mistakes: Mistakes) -> Rules | None:
    key = "game"
    try:
        load_rules(top.game)
        key = "options"
        return load_rules(top.game, top.options)
    except RulesError as error:
        mistakes += [(key, line) for line in str(error).splitlines()]
        return None


def _openings(
    top: EventTable, rules: Rules | None, folder: Path, mistakes: Mistakes
) -> RandomOpenings | Book | None:
    if top.openings is not None and "opening_moves" in top.model_fields_set:
        mistakes.append(("openings", "cannot be given together with opening_moves"))
    if rules is None:
        return None
    try:
        if top.openings is not None:
            return read_book(Path(_resolve(folder, top.openings)), rules)
        openings = RandomOpenings(rules, top.opening_moves, top.seed)
        openings.get(1)
        return openings
    except BadInput as error:
        key = "opening_moves" if top.openings is None else "openings"
        mistakes += [(key, line) for line in str(error).splitlines()]
        return None


def _entrants(top: EventTable, folder: Path, mistakes: Mistakes) -> list[Entrant]:
    if not 2 <= len(top.bots) <= MAX_BOTS:
        mistakes.append(
            ("bots", f"an event needs 2 to {MAX_BOTS:,} bots, and this has {len(top.bots):,}")
        )
    entrants, names = [], Counter[str]()
    for number, table in enumerate(top.bots[:MAX_BOTS], 1):
        if not isinstance(table, dict):
            mistakes.append(
                (f"bots[{number}]", "must be a [[bots]] table with a name and a command")
            )
            continue
        own: Mistakes = []
        bot, unsound = check_table(BotTable, table, own)
        if "name" not in unsound:
            names[bot.name] += 1
            if names[bot.name] > 1:
                own.append(("name", f"{bot.name!r} is the name of an earlier bot too"))
        for key in BotDefaults.model_fields.keys() - bot.model_fields_set:
            setattr(bot, key, getattr(top, key))
        _check_paths(bot, folder, own)
        if not unsound & {"name", "command"}:
            entrants.append(_entrant(bot, folder, own))
        for key, words in own:
            if key in EventTable.model_fields and key not in BotTable.model_fields:
                words = "this key belongs above the first [[bots]] table"
            mistakes.append((f"bots[{number}].{key}", words))
    return entrants


def _check_paths(bot: BotTable, folder: Path, mistakes: Mistakes) -> None:
    if not os.path.isdir(cwd := _resolve(folder, bot.cwd)):
        mistakes.append(("cwd", f"{cwd} is not a folder"))
    for path in bot.sandbox_read:
        if not os.path.exists(_resolve(folder, path)):
            mistakes.append(("sandbox_read", f"{path} does not exist"))
    for pattern in bot.files:
        if not pattern.startswith("!") and not any(matching_files(folder, pattern)):
            mistakes.append(("files", f"{pattern!r} matches no file"))


def _entrant(bot: BotTable, folder: Path, mistakes: Mistakes) -> Entrant:
    cwd = _resolve(folder, bot.cwd)
    program, *arguments = bot.command
    readable = [_resolve(folder, path) for path in bot.sandbox_read]
    if program in SAMPLES:
        # -P: a file in the bot's folder must not stand in for a module of the same name.
        program, arguments = sys.executable, ["-P", "-m", "sample_bots", program.partition(":")[2]]
    elif "/" in program:
        places = dict.fromkeys([_resolve(folder, program), _resolve(Path(cwd), program)])
        found = [place for place in places if os.path.exists(place)]
        if len(found) > 1:
            mistakes.append(
                ("command", f"{program} could be {' or '.join(found)}; write it in full")
            )
        program = found[0] if found else next(iter(places))
        readable.append(program)
    player = Player(
        Program(
            command=(program, *arguments),
            cwd=cwd,
            transport=bot.transport,
            env=bot.env,
            startup_timeout=bot.startup_timeout,
            memory_mb=bot.memory_mb,
            max_processes=bot.max_processes,
            sandbox=Sandbox(tuple(readable)) if bot.sandbox else None,
        ),
        Terms(bot.name, bot.time, bot.margin_ms, bot.nodes, bot.watchdog),
        bot.params,
    )
    return Entrant(player, tuple(bot.command), tuple(bot.files), bot.max_instances)


def _resolve(folder: Path, path: str) -> str:
    return os.path.abspath(folder / os.path.expanduser(path))
