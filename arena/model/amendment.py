"""An organiser's rulings on an event, and what they change for a reader of its games.

No stored game is rewritten. Games' ids derive from names, so the store, the schedule and the runner
know a bot for good by its first name, and only what is shown has its present one.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

from arena.model.record import Record, Result
from arena.model.versions import Version

Action = Literal["disqualify", "reinstate", "rename", "annul"]
G = TypeVar("G", bound=Mapping[str, Any])


@dataclass(frozen=True)
class Amendment:
    action: Action
    why: str
    bot: str | None = None
    """The bot that it concerns, by the name that the bot had at the time."""
    new_name: str | None = None
    game: str | None = None
    """The id of an annulled game."""
    history: int | None = None
    """The number under which the history keeps that game."""
    number: int = 0
    """Amendments are numbered from 1. One that is only asked for has 0."""
    time: str = ""
    versions: Sequence[int] | None = None
    """If `bot` is a league's entrant, the versions that it had then."""


class Amendments:
    def __init__(self, amendments: Iterable[Amendment] = ()) -> None:
        self.made = list(amendments)
        self.first_names: dict[str, str] = {}
        """The bot's first name, for each name that a rename has given or taken."""
        self.disqualified: dict[str, str] = {}
        """Why each disqualified bot is disqualified, by the bot's first name."""
        self._present_names: dict[str, str] = {}
        self._entrants: set[str] = set()
        """Every name of a league's renamed entrants, whose versions are renamed with them."""
        for each in self.made:
            bot = self.first_name(each.bot or "")
            covered = [bot, *(Version(bot, number).name for number in each.versions or ())]
            if each.action == "disqualify":
                self.disqualified |= dict.fromkeys(covered, each.why)
            elif each.action == "reinstate":
                for name in covered:
                    self.disqualified.pop(name, None)
            elif each.new_name:
                self.first_names |= {bot: bot, each.new_name: bot}
                self._present_names[bot] = each.new_name
                if each.versions is not None:
                    self._entrants |= {bot, each.new_name}

    def first_name(self, name: str) -> str:
        if version := self._renamed_version(name):
            return Version(self.first_names[version.entrant], version.number).name
        return self.first_names.get(name, name)

    def present_name(self, name: str) -> str:
        if version := self._renamed_version(name):
            return Version(self.present_name(version.entrant), version.number).name
        return self._present_names.get(self.first_name(name), name)

    def _renamed_version(self, name: str) -> Version | None:
        version = Version.named(name) if self._entrants else None
        return version if version and version.entrant in self._entrants else None

    def objection(self, amendment: Amendment) -> str:
        """Why it cannot follow these; empty if it can."""
        name, new_name = amendment.bot or "", amendment.new_name or ""
        bot = self.first_name(name)
        if amendment.action == "disqualify" and bot in self.disqualified:
            return f"{name} is disqualified already"
        if amendment.action == "reinstate" and bot not in self.disqualified:
            return f"{name} is not disqualified"
        if amendment.action == "rename" and new_name == self.present_name(bot):
            return f"{new_name} is its name already"
        if amendment.action == "rename" and self.first_names.get(new_name, bot) != bot:
            return f"{new_name} is, or was, the name of another bot"
        return ""

    def counts(self, first: str, second: str) -> bool:
        """Whether a game between these two gives points and ratings."""
        return self.disqualified.keys().isdisjoint(map(self.first_name, (first, second)))

    def counted(self, results: Iterable[Result]) -> Iterator[Result]:
        """The results that count, with the bots' present names."""
        if not self.made:
            return iter(results)
        return (self.in_result(each) for each in results if self.counts(each.first, each.second))

    def in_keys(self, by_name: Mapping[str, Any]) -> dict[str, Any]:
        return {self.present_name(name): value for name, value in by_name.items()}

    def in_result(self, result: Result) -> Result:
        if not self._present_names:
            return result
        first, second = self.present_name(result.first), self.present_name(result.second)
        return result._replace(first=first, second=second)

    def in_game(self, game: G) -> G:
        """A header, or a game in progress."""
        shown = dict(game)
        for seat in ("first", "second"):
            shown[seat] = self.present_name(game[seat])
            if shown[seat] != game[seat] and game.get("result") not in (None, seat):
                shown["detail"] = self.in_sentence(game[seat], shown["detail"])
        return cast(G, shown)

    def in_record(self, record: Record) -> Record:
        if not self._present_names:
            return record
        return Record(self.in_result(record.result), self.in_game(record.header), record.moves)

    def in_sentence(self, name: str, text: str) -> str:
        """The words of a forfeit or a notice begin with the bot's name."""
        if not text.startswith(f"{name} "):
            return text
        return self.present_name(name) + text.removeprefix(name)
