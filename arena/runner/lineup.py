"""The bots of this run: how each is started, what it was when it began, and who is out."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from arena.builds.build import hidden_in
from arena.builds.expected import expected_of
from arena.builds.identity import bot_identity, changed_files, program_hash
from arena.builds.other_bots import OtherBots
from arena.config.event import Build, Entrant, Event
from arena.errors import BadInput
from arena.model.expected import Expected
from arena.model.facts import Identity
from arena.waiting import Check
from referee.bots.pool import Player


class Lineup:
    def __init__(self, event: Event, out: Path, check: Check = lambda: None) -> None:
        """Reads every bot's files."""
        self.folder = event.path.parent
        self._hidden = hidden_in(event, out)
        self._out = out
        self.entrants: dict[str, Entrant] = {}
        self.identities: dict[str, Identity] = {}
        self.expected: dict[str, Expected] = {}
        self.programs: dict[str, str] = {}
        """The hash with which each launched bot first played."""
        self._other_bots: OtherBots | None = None
        self._players: dict[str, Player] = {}
        self.withdrawn: dict[str, str] = {}
        """Why each bot that no longer plays was withdrawn."""
        self.enough_games: int | None = None
        """In an endless event, two bots that both have so many games are not paired."""
        for entrant in event.entrants:
            self.admit(entrant, bot_identity(entrant, self.folder, check))

    @property
    def playing(self) -> list[str]:
        return [name for name in self.entrants if name not in self.withdrawn]

    def is_playing(self, name: str) -> bool:
        return name in self.entrants and name not in self.withdrawn

    @property
    def remote(self) -> set[str]:
        return {name for name, entrant in self.entrants.items() if entrant.player.remote}

    def players(self, names: Iterable[str]) -> list[Player]:
        """The players of these bots, each blind to what it must not see."""
        for name in {*(names := list(names))} - self._players.keys():
            self._players[name] = self.blinded(self.entrants[name]).player
        return [self._players[name] for name in names]

    def hide(self, paths: Iterable[Path]) -> None:
        """Hides these paths from every sandbox that starts from now on."""
        self._hidden = list(dict.fromkeys([*self._hidden, *map(str, paths)]))
        self._players = {}

    def admit(self, entrant: Entrant, identity: Identity) -> None:
        self.check(entrant)
        self.identities[entrant.name], self.entrants[entrant.name] = identity, entrant
        self.expected[entrant.name] = expected_of(entrant, identity, self.folder)
        self.withdrawn.pop(entrant.name, None)
        self._other_bots, self._players = None, {}

    def hold_to(self, recorded: Mapping[str, Identity]) -> None:
        """Makes these bots' games carry the hashes that the store has for them, and their
        launches give the versions that it has."""
        for name in recorded.keys() & self.entrants.keys() - self.remote:
            was = recorded[name]
            self.programs[name] = program_hash(was)
            self.expected[name] = self.expected[name]._replace(version=was["version"])

    def check(self, entrant: Entrant) -> None:
        program = entrant.player.program
        if program.sandbox and Path(program.cwd).resolve().is_relative_to(self._out.resolve()):
            raise BadInput(f"{entrant.name} is sandboxed, so its cwd cannot be within --out")

    def blinded(self, entrant: Entrant) -> Entrant:
        """With all that it must not see hidden from its sandbox. It need not have joined yet."""
        if self.entrants.get(entrant.name) is entrant:
            self._other_bots = self._other_bots or OtherBots(self.entrants.values(), self.folder)
            others = self._other_bots
        else:
            others = OtherBots([*self.entrants.values(), entrant], self.folder)
        return entrant.blind_to([*self._hidden, *others.hidden_from(entrant)])

    def for_worker(self, name: str) -> Entrant:
        """As another machine needs it, which is without its build or its private cells."""
        entrant = self.blinded(self.entrants[name])
        made = Build(failure=entrant.failure) if entrant.failure else None
        return replace(entrant, columns={}, build=made)

    def changed_files(self, name: str) -> list[str]:
        """Since the bot was admitted. It reads them again."""
        entrant, folder = self.entrants[name], self.folder
        now = bot_identity(entrant, folder)
        return list(changed_files(self.identities[name], now, entrant, folder))
