"""league.toml: the keys of an event file that suit a league, and the league's own."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PlainValidator, ValidationInfo

from arena.builds.build import hidden_in
from arena.builds.contents import MAX_MIB
from arena.builds.hashes import hash_of
from arena.config.event import Entrant, Event, Python
from arena.config.load import build_event
from arena.config.schema import MAX_BOTS, event_keys
from arena.config.tables import Mistakes, check_table, refusal
from arena.config.toml import parse_toml
from arena.league.folder import LeagueFolder
from arena.league.packages import checked_packages, pins_of
from arena.model.table import BaseTable, Texts, Whole
from arena.model.versions import Version
from arena.service.exposure import Exposure, SiteTable
from arena.storage.store import has_event, reading
from arena.text import read_text
from referee.games.interface import suggest

_FIXED = {
    *("format", "pairs", "rounds", "sprt", "entrants", "qualify", "on_broken"),
    *("sandbox", "pin", "ponder", "listen", "remote_wait"),
}
"""The keys of an event file that a league decides for itself."""
_PATTERN = Version("entrant", 1).name
"""The name of `Settings.pattern`. No house bot can have such a name."""


def _deadline(value: Any) -> str:
    """The deadline as `timestamp` writes a time, so that they compare as texts. Empty for none."""
    if value == "":
        return ""
    try:
        if not re.search(r"\d:\d", text := str(value).strip()):  # a day alone is ambiguous
            raise ValueError
        moment = datetime.fromisoformat(text)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise ValueError("must be a date and a time, such as 2027-06-30T18:00:00Z") from None
    return moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"


def _swiss_only(rounds: int | None, info: ValidationInfo) -> int | None:
    if rounds and info.data.get("format") != "swiss":
        raise ValueError('is only for format = "swiss"')
    return rounds


class FinalTable(BaseTable):
    format: Literal["round-robin", "swiss", "knockout"] = "round-robin"
    pairs: Whole = Field(default=5, ge=1, le=1000)
    rounds: Annotated[Whole | None, Field(ge=1, le=100), AfterValidator(_swiss_only)] = None
    top: Whole | None = Field(default=None, ge=2, le=MAX_BOTS)


class EntryRules(BaseTable):
    """The keys that the organiser's page can change too."""

    submissions_a_day: Whole = Field(10, ge=0, le=10_000)
    practice_a_day: Whole = Field(20, ge=0, le=10_000)
    deadline: Annotated[str, PlainValidator(_deadline)] = ""


class HouseTable(BaseTable):
    """The key that only a league's house bots have."""

    level: Whole | None = Field(default=None, ge=1, le=100)


class LeagueTable(EntryRules, SiteTable):
    about: str = Field("", max_length=20_000)
    contact: str = Field("", max_length=200)
    private: bool = False
    python_packages: Annotated[Texts, AfterValidator(checked_packages)] = Field([])
    quota_mb: Whole = Field(256, ge=1, le=10**6)
    max_upload_mb: Whole = Field(32, ge=1, le=MAX_MIB)
    games_per_version: Whole = Field(400, ge=2, le=1_000_000)
    browser_games: Whole = Field(200, ge=0, le=1000)
    browser_games_per_address: Whole = Field(120, ge=1, le=1000)
    final: FinalTable = FinalTable()


@dataclass(frozen=True)
class Settings:
    folder: LeagueFolder
    league: LeagueTable
    final: FinalTable
    ladder: Event
    """The ladder with only the house bots. Versions join it while it runs."""
    levels: Mapping[str, int]
    """The level of each house bot that has one."""
    pattern: Entrant
    """The bot whose settings every version gets."""
    _keys: Mapping[str, Any]

    @property
    def exposure(self) -> Exposure:
        return Exposure(self.folder, self.league, self.ladder.tls, self.league.private)

    @property
    def hidden(self) -> list[str]:
        """What no build and no bot may see."""
        return hidden_in(self.ladder)

    def entrant(self, name: str, upload: str) -> Entrant:
        """An upload as a bot that is yet to be built."""
        assert self.pattern.source
        path, played_as = str(self.folder.uploads / upload), self._played_as.get(upload)
        pins = pins_of(self.folder, upload)
        source = replace(
            self.pattern.source,
            path=path if upload else "",
            played_as=played_as,
            python=None if pins is None else Python(pins, contact=self.league.contact),
            cache_prefix=self.builds_prefix(upload),
        )
        return renamed(replace(self.pattern, source=source), name)

    def has_joined(self, upload: str) -> bool:
        """Whether the upload had joined the ladder when the league started."""
        return upload in self._played_as

    def given(self, keys: Iterable[str]) -> dict[str, Any]:
        """Those of these keys of an event file that league.toml has."""
        return {key: self._keys[key] for key in keys if key in self._keys}

    def builds_prefix(self, upload: str) -> str:
        """How the names of an upload's builds begin, or without one, of all the league's builds.

        No other event shares them, so the league can tell when one is no longer needed.
        """
        league = hash_of(os.path.realpath(self.folder.path))[:10]
        return f"league-{league}-{Path(upload).stem}"

    @cached_property
    def _played_as(self) -> Mapping[str, str]:
        """The hash under which each upload joined the ladder. It matters only for those that
        joined before the league started, so it is read once."""
        if not has_event(self.folder.path):
            return {}
        with reading(self.folder.path) as store:
            known = [(bot["source_path"], bot["source"]) for bot in store.bots.values()]
        return {Path(path).name: source for path, source in known if path and source}

    def event(self, entrants: Sequence[Entrant], **keys: object) -> Event:
        """Another event under the league's rules. Raises BadInput."""
        mistakes: Mistakes = []
        bots = [{"name": str(number), "source": ""} for number in range(2)]
        document = {**self._keys, **keys, "bots": bots}
        # The ladder's rules, since a game file may have been edited while the league is served.
        event = build_event(document, self.folder.settings, mistakes, rules=self.ladder.rules)
        if event is None:
            raise refusal(self.folder.settings, mistakes)
        return replace(event, entrants=tuple(entrants), inputs=self.ladder.inputs)


def renamed(entrant: Entrant, name: str) -> Entrant:
    player = entrant.player
    return replace(entrant, player=replace(player, terms=replace(player.terms, name=name)))


def load_settings(folder: LeagueFolder, *, runs_game: bool = True) -> Settings:
    """Raises BadInput, with every mistake. `runs_game` is as for `build_event`."""
    path, mistakes = folder.settings, Mistakes()
    document = parse_toml(read_text(path, 1), path)
    known = [*LeagueTable.model_fields, *(key for key in event_keys() if key not in _FIXED)]
    for key in document:
        if key.lower() in _FIXED:
            mistakes.append((key, "is not for a league, which is a ladder of sandboxed bots"))
        elif key.lower() not in known:
            mistakes.append((key, f"unknown key; {suggest(key, known)}"))
    given = {key.lower(): value for key, value in document.items() if key.lower() in known}
    own = {key: given.pop(key) for key in LeagueTable.model_fields if key in given}
    league, _ = check_table(LeagueTable, own, mistakes)
    house = given.pop("bots", [])
    levels = _take_levels(house, mistakes) if isinstance(house, list) else {}
    keys = {"name": folder.path.name[:100], **given, "pin": True}
    bots = [*house, {"name": _PATTERN, "source": ""}] if isinstance(house, list) else house
    event = build_event({**keys, "format": "ladder", "bots": bots}, path, mistakes, runs_game)
    if event and folder.season > 1:  # no game may have the id of one in another season or final
        keys["seed"] = event.seed + 2 * (folder.season - 1)
        event = build_event({**keys, "format": "ladder", "bots": bots}, path, mistakes, runs_game)
    for name in filter(Version.named, event.names[:-1] if event else ()):
        mistakes.append(("bots", f"{name!r} has the form of an entrant's version; rename it"))
    if mistakes or event is None:
        raise refusal(path, mistakes)
    ladder = replace(event.without([_PATTERN]), inputs=(*event.inputs, folder.path))
    named = {ladder.names[at]: level for at, level in levels.items()}
    return Settings(folder, league, league.final, ladder, named, event.entrants[-1], keys)


def _take_levels(house: list[Any], mistakes: Mistakes) -> dict[int, int]:
    """Takes `level` out of the house bots' tables, and returns it by each table's index."""
    levels: dict[int, int] = {}
    for at, table in enumerate(house):
        keys = [key for key in table if key.lower() == "level"] if isinstance(table, dict) else []
        found: Mistakes = []
        level = check_table(HouseTable, {key: table.pop(key) for key in keys}, found)[0].level
        if level in levels.values():
            found.append(("level", f"another house bot has level {level}"))
        elif level:
            levels[at] = level
        mistakes += [(f"bots[{at + 1}].{key}", words) for key, words in found]
    return levels
