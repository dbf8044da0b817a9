"""The versions of a league's entrants. Each is a bot of its own, so no two share a rating."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

_NAME = re.compile(r"(.+) v([1-9][0-9]{0,8})", re.DOTALL)


class Version(NamedTuple):
    entrant: str
    number: int

    @classmethod
    def named(cls, bot: str) -> Self | None:
        """None if the name does not have a version's form."""
        found = _NAME.fullmatch(bot)
        return cls(found[1], int(found[2])) if found else None

    @property
    def name(self) -> str:
        return f"{self.entrant} v{self.number}"


def numbers_of(entrant: str, bots: Iterable[str]) -> list[int]:
    versions = filter(None, map(Version.named, bots))
    return sorted(each.number for each in versions if each.entrant == entrant)


def owner_of(bot: str) -> str:
    """The entrant or the house bot of which this is a version. Any other bot is its own."""
    version = Version.named(bot)
    return version.entrant if version else bot


def earlier_versions(bots: Iterable[str], playing: Mapping[str, int] | None) -> list[str]:
    """Those that no longer stand for their owner. `playing` is None outside a league."""
    if playing is None:
        return []
    present = {Version(*each).name for each in playing.items()}
    return [bot for bot in bots if bot not in present and (bot in playing or Version.named(bot))]
