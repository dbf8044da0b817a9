"""The bots that one referee has launched, and keeps running for their next game."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from referee.bots.launch import LaunchedBot, Launcher, Program, RefereeError
from referee.core.game import Terms
from referee.core.protocol import Fault, version_in
from referee.core.reasons import Reason
from referee.trace import Noted, TracedSession

MAX_RUNNING = 6
"""Bots that one pool keeps running, the two that play included."""


@dataclass(frozen=True, slots=True)
class Player:
    program: Program
    terms: Terms
    params: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.terms.name

    @property
    def remote(self) -> bool:
        """It has no command: it connects by itself."""
        return not self.program.command


class Log(NamedTuple):
    """A piece of a bot's error output."""

    bot: str
    game_id: str
    """Empty if the bot has not played yet."""
    output: bytes


class Traced(NamedTuple):
    bot: str
    game_id: str
    noted: Noted


class NoShow(Exception):
    """The bots for which a game could not begin, and why. Nobody has lost."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons


class Pool:
    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._running: dict[str, LaunchedBot] = {}  # least recently used first
        self._last_game: dict[str, str] = {}
        self._logs: list[Log] = []
        self._trace: list[Traced] = []
        self._retired: dict[str, str] = {}

    @property
    def running(self) -> list[str]:
        return list(self._running)

    def version_of(self, name: str) -> str:
        return version_in(self._running[name].session.stream.hello)

    def take_logs(self) -> list[Log]:
        for name, bot in self._running.items():
            if name in self._last_game:  # what it wrote while starting goes with its first game
                self._keep_log(name, bot)
        logs, self._logs = self._logs, []
        return logs

    def take_retired(self) -> dict[str, str]:
        """The bots that went wrong between games, with what each did."""
        retired, self._retired = self._retired, {}
        return retired

    def take_trace(self) -> list[Traced]:
        for name, bot in self._running.items():
            self._keep_trace(name, bot)
        trace, self._trace = self._trace, []
        return sorted(trace, key=lambda each: each.noted.time)

    async def greet(self, players: Sequence[Player], games: Collection[str]) -> list[LaunchedBot]:
        """Each player's process, past a `hello` that offers any of the games. Raises NoShow."""
        names = [player.name for player in players]
        await self._retire([name for name, bot in self._running.items() if bot.session.fault])
        idle = [name for name in self._running if name not in names]
        await self.release(idle[: max(0, len(idle) + len(names) - MAX_RUNNING)])
        await self._launch_missing(players, games)
        for name in names:
            self._running[name] = self._running.pop(name)
        return [self._running[name] for name in names]

    async def release(self, names: Collection[str]) -> None:
        """Ends those of these bots that are running."""
        if bots := {name: self._running.pop(name) for name in names if name in self._running}:
            await asyncio.gather(*(bot.stop() for bot in bots.values()))
            for name, bot in bots.items():
                self._keep_log(name, bot)
                self._keep_trace(name, bot)
                self._last_game.pop(name, None)

    async def close(self) -> None:
        await self.release(self.running)
        await self._launcher.close()

    async def _launch_missing(self, players: Sequence[Player], games: Collection[str]) -> None:
        new = [player for player in players if player.name not in self._running]
        await asyncio.gather(*(self._launch(player, games) for player in new))
        if failed := [player.name for player in new if self._running[player.name].session.fault]:
            reasons = await asyncio.gather(*map(self._dismiss, failed))
            raise NoShow(dict(zip(failed, reasons, strict=True)))

    async def _launch(self, player: Player, wanted: Collection[str]) -> None:
        bot = self._running[player.name] = await self._launcher.launch(player.program)
        await bot.session.wait(player.program.startup_timeout)
        bot.process.take_cpu_ms()  # starting up is no game's work
        games = list(bot.session.stream.hello.games)
        if games and wanted and not any(game in games for game in wanted):
            words = f"does not play {' or '.join(wanted)}; it plays {str(games)[:200]}"
            bot.session.fail(Fault(Reason.ABSENT, words))

    async def _dismiss(self, name: str) -> str:
        """Ends a bot that is at fault, and says what it did."""
        bot = self._running[name]
        assert bot.session.fault
        words = (await bot.explain(bot.session.fault)).words
        await self.release([name])
        return words

    async def _retire(self, names: Sequence[str]) -> None:
        """Ends bots that went wrong between games."""
        for name in names:
            with suppress(RefereeError):  # no game rests on why it went
                self._retired[name] = await self._dismiss(name)
        await self.release(names)

    def _keep_trace(self, name: str, bot: LaunchedBot) -> None:
        if isinstance(bot.session, TracedSession):
            game_id = self._last_game.get(name, "")
            self._trace += [Traced(name, game_id, noted) for noted in bot.session.take_trace()]

    def _keep_log(self, name: str, bot: LaunchedBot) -> None:
        if output := bot.output.take():
            self._logs.append(Log(name, self._last_game.get(name, ""), output))
