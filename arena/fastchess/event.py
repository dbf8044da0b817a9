"""From fastchess's arguments to the keys of an event file, with fastchess's defaults."""

import os
import re
import shlex
from collections import Counter
from pathlib import PurePath
from typing import Any

from arena.errors import BadInput
from arena.fastchess.arguments import Arguments, Keys
from arena.workers.machine import usable_cores
from referee.core.clock import MAX_SECONDS

_SECONDS = r"([0-9]*\.?[0-9]+|[0-9]+\.)s?"
_CLOCK = re.compile(
    rf"(?:(?:inf|infinite|([0-9]+))/)?(?:{_SECONDS}:)?{_SECONDS}(?:\+{_SECONDS})?|inf|infinite"
)
_PAIRS = "Quarena plays every opening with both colours, so -games must be 2"
_TEST_ON_PAIRS = (
    "with -sprt, this makes fastchess test single games, but Quarena always tests pairs, whose "
    "verdict can differ. Leave it out"
)


def event_keys(arguments: Arguments) -> dict[str, Any]:
    """Without -srand, it has no `seed`. Raises BadInput."""
    values = arguments.values
    if len(arguments.engines) < 2:
        raise BadInput("give -engine at least twice")
    if "file" in arguments["config"].given and not arguments["config"].is_true("discard"):
        raise arguments["config"].refusal("file", "to resume, run the first command again")
    keys: dict[str, Any] = {
        "name": values.given.get("event", "").strip()[:100] or "Fastchess Tournament",
        "game": "chess",
        "pairs": _rounds(values),
        "concurrency": _concurrency(arguments),
        "transport": "uci",
        "startup_timeout": _startup_seconds(values),
        "watchdog": MAX_SECONDS,  # without a clock, fastchess waits for ever
    }
    if values.choice("variant", "standard", "fischerandom") == "fischerandom":
        keys["options"] = {"chess960": True}
    if "srand" in arguments:
        keys["seed"] = values.whole("srand")
    if "use-affinity" in arguments:
        keys["pin"] = True
    keys |= _format(arguments) | _openings(arguments["openings"])
    if adjudicate := _adjudication(arguments):
        keys["adjudicate"] = adjudicate
    if "sprt" in arguments:
        keys["sprt"] = _test(arguments)
    seen, bots = Counter[str](), [*map(_bot, arguments.engines)]
    for bot in bots:
        seen[name := bot["name"]] += 1
        bot["name"] = name if seen[name] == 1 else f"{name}_{seen[name]}"
    return keys | {"bots": bots}


def cores_given(arguments: Arguments) -> set[int]:
    """Those that -use-affinity lists, if any. Raises BadInput."""
    cores, text = set[int](), arguments.values.given.get("use-affinity", "")
    for part in text.split(",") if text else ():
        if not (found := re.fullmatch("([0-9]{1,4})(?:-([0-9]{1,4}))?", part)):
            raise arguments.values.refusal("use-affinity", "needs a list such as 3,5,7-11")
        cores.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    if cores and (missing := cores - os.sched_getaffinity(0)):
        raise arguments.values.refusal("use-affinity", f"there is no core {min(missing)} to use")
    return cores


def _rounds(values: Keys) -> int:
    games, rounds = values.whole("games", 2), values.whole("rounds", 2)
    if games > 2:  # cutechess's scripts count so, and fastchess takes the two to be swapped
        games, rounds = rounds, games
    if games != 2:
        raise values.refusal("games", f"{_PAIRS}; give the number of pairs as -rounds")
    return rounds or 500_000


def _concurrency(arguments: Arguments) -> int:
    wanted, cores = arguments.values.whole("concurrency", 1), os.cpu_count() or 1
    if wanted > cores and "force-concurrency" not in arguments:
        why = f"this machine has {cores} cores; for more games than that, add -force-concurrency"
        raise arguments.values.refusal("concurrency", why)
    return wanted if wanted > 0 else max(1, usable_cores() + wanted)


def _startup_seconds(values: Keys) -> float:
    """One limit covers all three waits, so it is the longest of them."""
    limits = {"startup-ms": 10_000, "ucinewgame-ms": 60_000, "ping-ms": 60_000}
    return max(values.whole(*each) for each in limits.items()) / 1000


def _format(arguments: Arguments) -> dict[str, Any]:
    values, engines = arguments.values, len(arguments.engines)
    if values.choice("tournament", "roundrobin", "round-robin", "gauntlet") != "gauntlet":
        return {}
    if (seeds := values.whole("seeds", 1)) >= engines - 1:  # then everyone meets everyone
        return {}
    if seeds != 1:
        raise values.refusal("seeds", "in Quarena's gauntlet, the seeds would not meet each other")
    return {"format": "gauntlet"}


def _openings(book: Keys) -> dict[str, Any]:
    if not (path := book.given.get("file")):
        return {"opening_moves": 0}
    book.choice("policy", "round")
    ending = PurePath(path).suffix[1:].lower().replace("fen", "epd")
    if ending in ("epd", "pgn") and book.given.get("format", ending) != ending:
        raise book.refusal("format", f"the book's name says that it is {ending}")
    if ending not in ("epd", "pgn", "gz", "zip"):  # an archive gets its own advice later
        raise book.refusal("file", "Quarena tells a book's format by its ending, .epd or .pgn")
    keys: dict[str, Any] = {"openings": path}
    if book.choice("order", "sequential", "random") == "random":
        keys["shuffle_openings"] = True
    if skipped := book.whole("start", 1) - 1:
        keys["skip_openings"] = skipped
    if ending == "pgn" and (plies := book.whole("plies", -1)) >= 0:
        keys["opening_plies"] = plies
    return keys


def _adjudication(arguments: Arguments) -> dict[str, Any]:
    table: dict[str, Any] = {}
    if "resign" in arguments:
        resign = arguments["resign"]
        table["resign"] = {
            "score": resign.whole("score"),
            "moves": resign.whole("movecount", 1),
            "any_sign" if resign.is_true("twosided") else "one_sided": True,
        }
    if "draw" in arguments:
        draw = arguments["draw"]
        table["draw"] = {
            "score": draw.whole("score"),
            "moves": draw.whole("movecount", 1),
            "after": 2 * draw.whole("movenumber"),
            "from_move_one": True,
        }
    if "maxmoves" in arguments:
        table["max_moves_after_opening"] = 2 * arguments.values.whole("maxmoves")
    return table


def _test(arguments: Arguments) -> dict[str, Any]:
    test, output, report = (arguments[flag] for flag in ("sprt", "output", "report"))
    if output.given.get("format") == "cutechess":
        raise output.refusal("format", _TEST_ON_PAIRS)
    if not report.is_true("penta", default=True):
        raise report.refusal("penta", _TEST_ON_PAIRS)
    numbers = {key: test.number(key) for key in ("elo0", "elo1", "alpha", "beta")}
    return {**numbers, "model": test.choice("model", "normalized", "logistic")}


def _bot(engine: Keys) -> dict[str, Any]:
    given = engine.given
    engine.choice("proto", "uci")
    if engine.choice("restart", "off", "auto", "on") == "on":
        raise engine.refusal("restart", "Quarena restarts an engine only after a fault")
    if not (program := given.get("cmd")):
        raise engine.refusal("cmd", "is required")
    if given.get("dir") or ("/" not in program and os.path.isfile(program)):
        program = os.path.abspath(os.path.join(given.get("dir", ""), program))
    try:
        words = [program, *shlex.split(given.get("args", ""))]
    except ValueError as error:
        raise engine.refusal("args", str(error).lower()) from None
    bot: dict[str, Any] = {
        "name": given.get("name") or PurePath(program).stem,
        "command": words,
        "cwd": given.get("dir"),
        "time": _time(engine),
        "nodes": engine.whole("nodes"),
        "depth": engine.whole("plies"),
        "params": {key[7:]: value for key, value in given.items() if key.startswith("option.")},
    }
    margin = {"margin_ms": engine.whole("timemargin")} if bot["time"] != "none" else {}
    return {key: value for key, value in bot.items() if value} | margin


def _time(engine: Keys) -> str:
    def in_ms(seconds: str | None, unit: int = 1000) -> int:
        return int(float(seconds or 0) * unit + 1e-6)

    if not (clock := _CLOCK.fullmatch(engine.given.get("tc", "inf"))):
        raise engine.refusal("tc", "needs a time control such as 40/1:30+0.5, or inf")
    if not (fixed := re.fullmatch(_SECONDS, engine.given.get("st", "0"))):
        raise engine.refusal("st", "needs a number of seconds")
    moves, minutes, seconds, increment = clock.groups()
    base, gain, per_move = (
        in_ms(minutes, 60_000) + in_ms(seconds),
        in_ms(increment),
        in_ms(fixed[1]),
    )
    if per_move and (base or gain):
        raise engine.refusal("st", "cannot go together with tc")
    if not (base or gain):
        return f"{per_move / 1000:.10g}/move" if per_move else "none"
    return (
        (f"{moves}/" if moves else "")
        + f"{(base or gain) / 1000:.10g}"
        + (f"+{gain / 1000:.10g}" if gain else "")
    )
