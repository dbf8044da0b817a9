"""The bots that one referee has launched, and keeps running for their next game."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from referee.bots.launch import LaunchedBot, Launcher, Program, RefereeError
from referee.core.game import Terms
from referee.core.params import declared_in, objection
from referee.core.protocol import Fault, version_in
from referee.core.reasons import Code, Reason
from referee.trace import Noted, TracedSession
from referee.transports.stdio import ENGINES
from referee.v1.referee_pb2 import Hello, RefereeMessage

MAX_RUNNING = 6
"""The most bots that one pool keeps running, including the two that are playing."""


@dataclass(frozen=True)
class Player:
    """A bot and its terms. Every job pickles one, which slots would make ten times as slow."""

    program: Program
    terms: Terms
    params: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.terms.name

    @property
    def remote(self) -> bool:
        """A remote bot has no command, since it connects by itself."""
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


class Launch(NamedTuple):
    bot: str
    version: str | None
    """The version in the bot's `hello`, or None if it sent no `hello`."""


class NoShow(Exception):
    """The bots for which a game could not begin, and why. Nobody has lost."""

    def __init__(self, faults: dict[str, Fault], unheard: Collection[str] = ()) -> None:
        super().__init__(faults)
        self.faults = faults
        self.unheard = unheard
        """The names of the bots that ran, but never said `hello`."""

    @property
    def reasons(self) -> dict[str, str]:
        return {name: fault.words for name, fault in self.faults.items()}


class Pool:
    """A bot that meets itself has two processes here."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._running: list[LaunchedBot] = []  # least recently used first
        self._logs: list[Log] = []
        self._trace: list[Traced] = []
        self._retired: dict[str, str] = {}
        self._launches: list[Launch] = []
        self._getting_ready = asyncio.Lock()

    @property
    def running(self) -> list[str]:
        return list(dict.fromkeys(bot.name for bot in self._running))

    def hello_of(self, name: str) -> Hello:
        return next(bot for bot in self._running if bot.name == name).session.stream.hello

    def take_logs(self) -> list[Log]:
        for bot in self._running:
            if bot.game_id is not None:  # what it wrote while starting goes with its first game
                self._keep_log(bot)
        logs, self._logs = self._logs, []
        return logs

    def take_output(self, name: str) -> bytes:
        """Takes all the logs, and returns the error output of this one bot."""
        return b"".join(log.output for log in self.take_logs() if log.bot == name)

    def take_retired(self) -> dict[str, str]:
        """The bots that went wrong between games, with what each did."""
        retired, self._retired = self._retired, {}
        return retired

    def take_launches(self) -> list[Launch]:
        launches, self._launches = self._launches, []
        return launches

    def take_trace(self) -> list[Traced]:
        for bot in self._running:
            self._keep_trace(bot)
        trace, self._trace = self._trace, []
        return sorted(trace, key=lambda each: each.noted.time)

    async def greet(self, players: Sequence[Player], games: Collection[str]) -> list[LaunchedBot]:
        """Each player's process, past a `hello` that offers any of the games. Raises NoShow."""
        await self._retire([bot for bot in self._running if bot.session.fault])
        idle, bots = list(self._running), {}
        for place, player in enumerate(players):
            if own := [bot for bot in idle if bot.name == player.name]:
                bots[place] = own[0]
                idle.remove(own[0])
        self._running = [*idle, *bots.values()]
        await self._stop(idle[: max(0, len(idle) + len(players) - MAX_RUNNING)])
        if new := [place for place in range(len(players)) if place not in bots]:
            launched = await asyncio.gather(*(self._launch(players[n], games) for n in new))
            if failed := [bot for bot in launched if bot.session.fault]:
                faults = await asyncio.gather(*map(self._dismiss, failed))
                raise NoShow(
                    {bot.name: fault for bot, fault in zip(failed, faults, strict=True)},
                    [bot.name for bot in failed if bot.process.pid and bot.session.stream.awaited],
                )
            bots |= zip(new, launched, strict=True)
        return [bots[place] for place in range(len(players))]

    async def start(self, bot: LaunchedBot, player: Player, message: RefereeMessage) -> None:
        """Sends `start`, and waits until the bot is ready or at fault."""
        self._keep_trace(bot)
        bot.game_id = message.start.game_id
        async with self._alone(player):
            await bot.session.start(message, player.program.startup_timeout)
            await bot.settle()

    async def start_or_replace(
        self,
        bots: Sequence[LaunchedBot],
        players: Sequence[Player],
        starts: Sequence[RefereeMessage],
    ) -> list[LaunchedBot]:
        """Like `start`, but a process that has played before, and fails now, is replaced once.

        The process may have gone wrong after its last game, and only timing decides whether that
        shows before `start`. A new process that fails before `hello` has no `game_id`.
        """
        used = [bot.game_id is not None for bot in bots]
        await asyncio.gather(*map(self.start, bots, players, starts))

        async def replaced(place: int) -> LaunchedBot:
            await self._retire([bots[place]])
            bot = await self._launch(players[place], [starts[place].start.game])
            if not bot.session.fault:
                await self.start(bot, players[place], starts[place])
            return bot

        faults = [bot.session.fault for bot in bots]
        again = [
            n for n, each in enumerate(faults) if used[n] and each and each.reason != Reason.TIME
        ]
        new = dict(zip(again, await asyncio.gather(*map(replaced, again)), strict=True))
        return [new.get(place, bot) for place, bot in enumerate(bots)]

    async def settle(self) -> None:
        """Lets the bots read what they were last sent, and pauses those that can be paused."""
        if awake := [bot for bot in self._running if bot.session.pause]:
            await asyncio.gather(*(bot.settle() for bot in awake))

    async def release(self, names: Collection[str]) -> None:
        """Ends every process of these bots."""
        await self._stop([bot for bot in self._running if bot.name in names])

    async def close(self) -> None:
        await self.release(self.running)
        await self._launcher.close()

    def _alone(self, player: Player) -> AbstractAsyncContextManager[None]:
        """Lets pausable bots get ready only one at a time, so that none makes another late."""
        return self._getting_ready if player.program.paused else nullcontext()

    async def _launch(self, player: Player, wanted: Collection[str]) -> LaunchedBot:
        async with self._alone(player):
            bot = await self._launcher.launch(player.name, player.program)
            self._running.append(bot)
            await bot.session.wait(player.program.startup_timeout)
            await bot.settle()
        stream = bot.session.stream
        version = None if stream.awaited == "hello" else version_in(stream.hello)
        self._launches.append(Launch(player.name, version))
        bot.process.take_cpu_ms()  # so that start-up is not counted in its first game
        if fault := _mismatch(stream.hello, player, wanted):
            bot.session.fail(fault)
        return bot

    async def _stop(self, bots: Sequence[LaunchedBot]) -> None:
        if bots:
            self._running = [bot for bot in self._running if bot not in bots]
            await asyncio.gather(*(bot.stop() for bot in bots))
            for bot in bots:
                self._keep_log(bot)
                self._keep_trace(bot)

    async def _dismiss(self, bot: LaunchedBot) -> Fault:
        """Ends a bot that is at fault, and says what it did."""
        assert bot.session.fault
        try:
            return await bot.explain(bot.session.fault)
        finally:
            await self._stop([bot])

    async def _retire(self, bots: Sequence[LaunchedBot]) -> None:
        """Ends bots that went wrong between games."""
        for bot in bots:
            with suppress(RefereeError):  # no result depends on how it ended
                self._retired[bot.name] = (await self._dismiss(bot)).words

    def _keep_trace(self, bot: LaunchedBot) -> None:
        if isinstance(session := bot.session, TracedSession):
            self._trace += [Traced(bot.name, bot.game_id or "", n) for n in session.take_trace()]

    def _keep_log(self, bot: LaunchedBot) -> None:
        if output := bot.output.take():
            self._logs.append(Log(bot.name, bot.game_id or "", output))


def _mismatch(hello: Hello, player: Player, wanted: Collection[str]) -> Fault | None:
    """Why a bot that has sent this `hello` cannot play as it is asked to, if it cannot."""
    games = list(hello.games)
    if games and wanted and not any(game in games for game in wanted):
        words = f"does not play {' or '.join(wanted)}; it plays {', '.join(games)[:200]}"
        return Fault(Reason.ABSENT, words, Code.WRONG_GAME)
    if player.program.transport in ENGINES:  # an engine's params are checked at `start`
        return None
    words = objection(declared_in(hello), player.params)
    return Fault(Reason.ABSENT, words, Code.REFUSED_SETTING) if words else None
