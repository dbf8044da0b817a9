"""An event, checked and with every default and path resolved."""

from dataclasses import dataclass
from pathlib import Path

from arena.openings import Book, RandomOpenings
from referee.games import Rules
from referee.host import Player


@dataclass(frozen=True)
class Entrant:
    player: Player
    command: tuple[str, ...]
    """As the event file writes it."""
    files: tuple[str, ...]
    max_instances: int | None

    @property
    def name(self) -> str:
        return self.player.name


@dataclass(frozen=True)
class Event:
    path: Path
    """Of the event file. Relative paths start from its folder."""
    name: str
    game: str
    rules: Rules
    format: str
    pairs: int
    seed: int
    opening_moves: int
    openings: RandomOpenings | Book
    concurrency: int | None
    pin: bool
    skip_broken: bool
    entrants: tuple[Entrant, ...]

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]
