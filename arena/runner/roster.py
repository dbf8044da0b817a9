"""The bots of this run: how each is started, what it was when it began, and who is out."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from arena.errors import BadInput
from arena.event.builds import hidden_in
from arena.event.identity import Identity, bot_identity, changed_files
from arena.event.model import Entrant, Event
from arena.waiting import Check
from referee.bots.pool import Player


class Roster:
    def __init__(self, event: Event, out: Path, check: Check = lambda: None) -> None:
        """Reads every bot's files."""
        self.folder = event.path.parent
        self._hidden = hidden_in(event, out)
        self._out = out
        self.entrants: dict[str, Entrant] = {}
        self.identities: dict[str, Identity] = {}
        self.withdrawn: dict[str, str] = {}
        """Each with the reason."""
        self.enough_games: int | None = None
        """In an endless event, two bots that both have so many games are not paired."""
        for entrant in event.entrants:
            self.admit(entrant, bot_identity(entrant, self.folder, check))

    @property
    def playing(self) -> list[str]:
        return [name for name in self.entrants if name not in self.withdrawn]

    @property
    def remote(self) -> set[str]:
        return {name for name, entrant in self.entrants.items() if entrant.player.remote}

    def players(self, names: Iterable[str]) -> list[Player]:
        return [self.player_of(self.entrants[name]) for name in names]

    def hide(self, paths: Iterable[Path]) -> None:
        """From the bots that start from now on."""
        self._hidden = list(dict.fromkeys([*self._hidden, *map(str, paths)]))

    def admit(self, entrant: Entrant, identity: Identity) -> None:
        self.check(entrant)
        self.identities[entrant.name], self.entrants[entrant.name] = identity, entrant
        self.withdrawn.pop(entrant.name, None)

    def check(self, entrant: Entrant) -> None:
        program = entrant.player.program
        if program.sandbox and Path(program.cwd).resolve().is_relative_to(self._out.resolve()):
            raise BadInput(f"{entrant.name} is sandboxed, so its cwd cannot be within --out")

    def player_of(self, entrant: Entrant) -> Player:
        return entrant.blind_to(self._hidden).player

    def for_worker(self, name: str) -> Entrant:
        """As another machine needs it, which is without its build's log or its private cells."""
        entrant = self.entrants[name].blind_to(self._hidden)
        return replace(
            entrant, columns={}, source=entrant.source and replace(entrant.source, log=b"")
        )

    def changed_files(self, name: str) -> list[str]:
        """Since the bot was admitted. It reads them again."""
        entrant, folder = self.entrants[name], self.folder
        now = bot_identity(entrant, folder)
        return list(changed_files(self.identities[name], now, entrant, folder))
