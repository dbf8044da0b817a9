"""What a kit says of its league. Only what is listed here leaves the league's machine."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from arena.builds.pythons import packages_of
from arena.config.event import Entrant, Python
from arena.config.samples import SAMPLES
from arena.errors import BadInput
from arena.league import packages
from arena.league.front import front_of
from arena.league.register import Register
from arena.league.settings import Settings
from arena.text import read_text

FILE = "kit/league.json"
_PUBLIC = ("options", "opening_moves", "adjudicate")
"""Besides the bots' limits. The seed, the book, paths and variables are not among them."""


class Opponent(BaseModel):
    level: int | None
    table: dict[str, Any]
    """Its table in an event file."""


class Terms(BaseModel):
    name: str
    url: str
    contact: str
    max_upload_mb: int
    in_words: list[str]
    """The game's options and the clock, each in a sentence."""
    keys: dict[str, Any]
    """The keys of an event file that give the league's game, clock and limits."""
    opponents: list[Opponent]
    """The house bots that come with Quarena, with the levels first."""
    private_levels: list[int]
    """The levels that are the organiser's own programs."""
    packages: dict[str, str]
    """The version of each package that was installed for entrants, and of NumPy."""
    game_source: str = Field("", exclude=True)
    """The text of the game file, if the game is one. The kit has it beside this file."""

    @classmethod
    def of(cls, settings: Settings, url: str) -> Self:
        ladder, levels = settings.ladder, settings.levels
        public = [each for each in ladder.entrants if each.command and each.command[0] in SAMPLES]
        public.sort(key=lambda each: (each.name not in levels, levels.get(each.name)))
        pins = tuple(packages.present(settings.folder).pins)
        listed = {"numpy", *(each.partition("==")[0] for each in pins)}
        file = ladder.rules.file
        game = f"./{file.name}.py" if file else ladder.game
        with Register.of(settings.folder) as register:
            in_words = front_of(settings, register).terms
        return cls(
            name=ladder.name,
            url=url,
            contact=settings.league.contact,
            max_upload_mb=settings.league.max_upload_mb,
            in_words=in_words,
            keys={"game": game, **settings.given(_PUBLIC), **_limits(settings.pattern)},
            opponents=[Opponent(level=levels.get(e.name), table=_table(e)) for e in public],
            private_levels=sorted({*levels.values()} - {levels.get(e.name) for e in public}),
            packages={k: v for k, v in packages_of(Python(pins)).items() if k in listed},
            game_source=file.source if file else "",
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises BadInput."""
        try:
            return cls.model_validate_json(read_text(path, 1))
        except ValidationError:
            raise BadInput(
                f"{path} is damaged, or is for another release of Quarena; download the kit again"
            ) from None


def _clock(bot: Entrant) -> dict[str, object]:
    terms = bot.player.terms
    return {"time": terms.time.text, "margin_ms": terms.margin_ms, "nodes": terms.nodes}


def _limits(bot: Entrant) -> dict[str, object]:
    program, source = bot.player.program, bot.source
    assert source
    return {
        **_clock(bot),
        "watchdog": bot.player.terms.watchdog,
        "transport": program.transport,
        "startup_timeout": program.startup_timeout,
        "memory_mb": program.memory_mb,
        "max_processes": program.max_processes,
        "build_timeout": source.build_timeout,
        "build_memory_mb": source.build_memory_mb,
    }


def _table(bot: Entrant) -> dict[str, object]:
    params = {"params": dict(bot.player.params)} if bot.player.params else {}
    table = {"name": bot.name, "command": bot.command[0], **_clock(bot), **params}
    return table | {"transport": bot.player.program.transport}


def in_toml(table: Mapping[str, object]) -> Sequence[str]:
    """A line for each key."""

    def value(each: object) -> str:
        if isinstance(each, Mapping):
            return f"{{ {', '.join(in_toml(each))} }}"
        return json.dumps(each, ensure_ascii=False).replace("\x7f", "\\u007f")

    return [
        f"{k if k.isidentifier() and k.isascii() else value(k)} = {value(v)}"
        for k, v in table.items()
    ]
