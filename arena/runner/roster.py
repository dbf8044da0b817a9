"""Who plays in this run, and who may not."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from arena.errors import BadInput
from arena.event.model import Entrant, Event
from referee.bots.pool import Player


class Roster:
    def __init__(self, event: Event, out: Path) -> None:
        self._hidden = tuple(map(str, (out.absolute(), event.path, *(event.tls or ()))))
        self._out = out
        self.entrants = {entrant.name: entrant for entrant in event.entrants}
        self.withdrawn: dict[str, str] = {}
        """Each with the reason."""
        self._players = {entrant.name: self.player_of(entrant) for entrant in event.entrants}

    @property
    def playing(self) -> list[str]:
        return [name for name in self.entrants if name not in self.withdrawn]

    @property
    def remote(self) -> set[str]:
        return {name for name, player in self._players.items() if player.remote}

    def players(self, names: tuple[str, ...] | list[str]) -> list[Player]:
        return [self._players[name] for name in names]

    def hide(self, paths: Iterable[Path]) -> None:
        """From the bots that start from now on."""
        self._hidden = tuple(dict.fromkeys([*self._hidden, *map(str, paths)]))
        self._players = {name: self.player_of(each) for name, each in self.entrants.items()}

    def admit(self, entrant: Entrant) -> None:
        self._players[entrant.name] = self.player_of(entrant)
        self.entrants[entrant.name] = entrant
        self.withdrawn.pop(entrant.name, None)

    def player_of(self, entrant: Entrant) -> Player:
        """Any sandbox is blind to the results, the other bots' settings and the TLS key."""
        player, program = entrant.player, entrant.player.program
        if not program.sandbox:
            return player
        if Path(program.cwd).resolve().is_relative_to(self._out.resolve()):
            raise BadInput(f"{entrant.name} is sandboxed, so its cwd cannot be within --out")
        sandbox = replace(program.sandbox, hidden=self._hidden)
        return replace(player, program=replace(program, sandbox=sandbox))
