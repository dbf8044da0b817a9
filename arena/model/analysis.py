"""What a bot thinks of the positions of a game."""

from dataclasses import dataclass, field
from typing import NamedTuple

from arena.model.record import ScaleEntry
from referee.core.game import PlayedMove


class Opinion(NamedTuple):
    number: int
    """The number of the move that is to be played, counting from 1."""
    seat: int
    text: str | None
    """The game's move. None in the position after its last one."""
    move: PlayedMove | None = None
    """The bot's answer. None if it resigned or failed."""
    failure: str = ""

    @property
    def best(self) -> str | None:
        return self.move.text if self.move else None if self.failure else "resign"

    @property
    def disagrees(self) -> bool:
        return None not in (self.text, self.best) and self.text != self.best


@dataclass
class Analysis:
    opinions: list[Opinion] = field(default_factory=list)
    """In the game's order."""
    scale: ScaleEntry | None = None
    departures: list[int] = field(default_factory=list)
    """The turns, given only as history, in which the bot did not repeat the game's move."""
    unasked: int = 0
    """The positions that were given up, because the bot kept failing."""
    output: bytes = b""
    """The bot's error output, up to its last failure."""

    @property
    def failed(self) -> bool:
        return bool(self.unasked) or any(each.failure for each in self.opinions)
