"""The `arena match` command that tests what a tuning found."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from arena.config.game import game_flag
from arena.stats.spsa import Tuning
from referee.games.interface import as_text

_SAME_NAME = (
    *("game", "time", "margin_ms", "nodes", "watchdog", "transport", "concurrency", "pin"),
    *("opening_moves", "openings", "shuffle_openings", "reference_speed"),
    *("depth", "cores", "opening_plies"),
)
_OTHERS = {
    "name",
    "format",
    "tune",
    "pairs",
    "seed",
    "skip_openings",
    "options",
    "adjudicate",
    "bots",
}
_OF_A_BOT = {"name", "command", "params", "git"}


def next_match(event: Mapping[str, Any], commit: str | None, tuning: Tuning) -> str:
    """`event` is the store's fact. The test takes the openings that follow the tuning's.

    A bot from git is named by the `commit` that was tuned, since its ref may move.
    """
    outline = ["BOT", "BOT", "--game", game_flag(event), *_assigned("--option", event["options"])]
    words = ["arena", "match", *(_as_flags(event, commit) or outline)]
    words += ["--new-name", "tuned", "--base-name", "start"]
    for flag, key in (("--new-param", "value"), ("--base-param", "start")):
        for each in tuning.parameters:
            words += [flag, f"{each.name}={getattr(each, key)}"]
    used = event["skip_openings"] + tuning.total_pairs
    words += _flags({"sprt": "0,10", "seed": event["seed"], "skip_openings": used})
    return shlex.join(words)


def _as_flags(event: Mapping[str, Any], commit: str | None) -> list[str]:
    """The bot's command twice, and the flags for how it played. Empty if flags cannot say that."""
    keys = event["flags"] or {}
    if "bots" not in keys or keys.keys() - {*_SAME_NAME, *_OTHERS}:
        return []
    (bot,) = keys["bots"]
    if bot.keys() - _OF_A_BOT or not isinstance(bot.get("command", ""), str):
        return []
    words = [bot.get("command", "")] * 2
    if git := dict(bot.get("git") or {}):
        del git["ref"]
        words = [f"git:{commit}"] * 2 + [*_flags({"run": bot.get("command"), **git})]
    words += _flags({key: keys.get(key) for key in _SAME_NAME})
    words += _flags(keys.get("adjudicate", {}))
    words.append("--no-project")  # the file may have changed, or the tuning may have ignored it
    same = str.lower if str(keys.get("transport")).lower() == "uci" else str
    tuned = {same(each["name"]) for each in event["tuned"]}
    fixed = {k: v for k, v in bot.get("params", {}).items() if same(k) not in tuned}
    return words + _assigned("--option", keys.get("options", {})) + _assigned("--param", fixed)


def _assigned(flag: str, table: Mapping[str, Any]) -> list[str]:
    return [word for key, value in table.items() for word in (flag, f"{key}={as_text(value)}")]


def _flags(keys: Mapping[str, Any]) -> Iterator[str]:
    for key, value in keys.items():
        if value is None or value is False:
            continue
        yield f"--{key.replace('_', '-')}"
        if isinstance(value, dict):  # an adjudication
            parts = ("score", "moves", "after") if key == "draw" else ("score", "moves")
            yield ",".join(f"{value.get(each, 0):g}" for each in parts)
            yield from ["--resign-one-sided"] if value.get("one_sided") else []
        elif value is not True:
            yield str(value)
