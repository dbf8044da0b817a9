"""Builds an event from flags, by the same checks as an event file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli.shared import assignments
from arena.errors import BadInput

if TYPE_CHECKING:
    from arena.event.model import Entrant, Event

Time = Annotated[str | None, typer.Option(help="By default 10+0.1, or none with --nodes.")]
Nodes = Annotated[int | None, typer.Option(help="A search budget for each move.")]
Transport = Annotated[str | None, typer.Option(metavar="grpc|json|pipe", help="By default grpc.")]
Concurrency = Annotated[int | None, typer.Option(min=1, max=1024, help="Games at once.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
]
Seed = Annotated[int, typer.Option(help="Decides the openings and the bots' seeds.")]
Bounds = Annotated[
    str | None,
    typer.Option("--sprt", metavar="ELO0,ELO1", help="The sequential test's two hypotheses."),
]
Model = Annotated[str, typer.Option(metavar="logistic|normalized", help="The Elo scale of --sprt.")]
Alpha = Annotated[float, typer.Option(help="The chance of a pass at ELO0.")]
Beta = Annotated[float, typer.Option(help="The chance of a fail at ELO1.")]

_BOT_KEYS = {
    "params": "--{}-param",
    "name": "--{}-name",
    "git.repo": "--repo",
    "git.build": "--build",
    "git.build_timeout": "--build-timeout",
}


def event_from(keys: Mapping[str, Any], *bots: tuple[str, Mapping[str, Any]]) -> "Event":
    """Each bot comes with the word by which the user gave it. Keys that are None are left out."""
    from arena.event.load import build_event

    document = {key: value for key, value in keys.items() if value is not None}
    if document.get("nodes"):  # then a clock could only make the games depend on the machine
        document.setdefault("time", "none")
    mistakes: list[tuple[str, str]] = []
    document["bots"] = [table for _, table in bots]
    event = build_event(document, Path("-"), mistakes)
    if event is None:
        lines = (f"{_flag(key, [word for word, _ in bots])}: {words}" for key, words in mistakes)
        raise BadInput("\n".join(dict.fromkeys(lines)))
    return replace(event, flags=document)


def entrant_from(
    name: str, command: str, params: list[str] | None, keys: Mapping[str, Any]
) -> "Entrant":
    bot = {"name": name, "command": command, "params": assignments("--param", params)}
    stand_in = {"name": "the other seat", "command": "unused"}  # an event needs two
    return event_from({**keys, "opening_moves": 0}, ("COMMAND", bot), ("", stand_in)).entrants[0]


def numbers(what: str, text: str, count: int) -> list[float]:
    try:
        found = [float(part) for part in re.split(r"[,;\s]+", text.strip("[]() "))]
    except ValueError:
        found = []
    if len(found) != count:
        raise BadInput(f"{what} must be {count} numbers with commas between, not {text[:60]!r}")
    return found


def seconds(text: str | None) -> float | None:
    if text is None:
        return None
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([smh]?)", text.strip().lower())
    if not found or not float(found[1]):
        raise BadInput(f"--max-time must be seconds, or a time such as 20m or 2h, not {text!r}")
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)


def _flag(key: str, bots: list[str]) -> str:
    if found := re.match(r"bots\[(\d)\]\.(.*)", key):
        bot = bots[int(found[1]) - 1]
        return _BOT_KEYS[found[2]].format(bot.lower()) if found[2] in _BOT_KEYS else bot
    return "--" + {"options": "option", "startup_timeout": "timeout"}.get(
        key, key.partition(".")[0].replace("_", "-")
    )
