"""Plays whole games, one at a time, between bots that it launches and keeps for their next game."""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from referee import table
from referee.course import VOID, Course, Ending, PlayedMove, Terms, end_message, forfeit_of
from referee.games.interface import Rules, as_text
from referee.launch import LaunchedBot, Launcher, Program, RefereeError
from referee.stream import Fault
from referee.trace import Noted, TracedSeat
from referee.v1.referee_pb2 import RefereeMessage, Start

MAX_RUNNING = 6
"""Bots that one host keeps running, the two that play included."""


@dataclass(frozen=True, slots=True)
class Player:
    program: Program
    terms: Terms
    params: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.terms.name


@dataclass(frozen=True, slots=True)
class Played:
    ending: Ending
    moves: list[PlayedMove]
    lag: int
    cpu_ms: list[int | None]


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


@dataclass(frozen=True, slots=True)
class Fixture:
    """The game to be played, whoever plays it."""

    game: str
    rules: Rules
    game_id: str
    seed: int
    opening: Sequence[str] = ()


class NoShow(Exception):
    """Bots that did not get as far as `hello`, or two of which neither got ready; and why."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons


class Host:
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
        return self._running[name].seat.stream.hello.version[:200]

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
        """Each player's process, past a `hello` that offers one of the games. Raises NoShow."""
        names = [player.name for player in players]
        await self._retire([name for name, bot in self._running.items() if bot.seat.fault])
        idle = [name for name in self._running if name not in names]
        await self.release(idle[: max(0, len(idle) + len(names) - MAX_RUNNING)])
        await self._launch_missing(players, games)
        for name in names:
            self._running[name] = self._running.pop(name)
        return [self._running[name] for name in names]

    async def play(self, fixture: Fixture, players: Sequence[Player]) -> Played:
        """Raises NoShow if the game could not begin."""
        bots, game_id = await self._begin(fixture, players), fixture.game_id
        seats = [bot.seat for bot in bots]
        terms = [player.terms for player in players]
        course = Course(fixture.rules, fixture.opening, terms, [seat.stream for seat in seats])
        try:
            await table.play(course, seats)
        except BaseException:
            for seat in seats:
                seat.link.send(end_message(game_id, VOID))
            raise
        ending = course.ending
        assert ending
        cpu_ms = [bot.process.take_cpu_ms() for bot in bots]
        if ending.reason == "disconnect":
            loser = int(ending.result == "first")
            if fault := seats[loser].fault:
                ending = forfeit_of(loser, players[loser].name, await bots[loser].explain(fault))
        spent = []
        for number, (player, seat) in enumerate(zip(players, seats, strict=True)):
            if not (seat.fault and seat.fault.reason == "disconnect"):
                seat.link.send(end_message(game_id, ending, course.unsent(number)))
            # One that is still thinking would be late for its next game, by no fault of its own.
            late = ending.reason == "time" and ending.result == ("second", "first")[number]
            if seat.fault or seat.stream.awaited or late:
                spent.append(player.name)
        await self.release(spent)
        return Played(ending, course.moves, course.lag, cpu_ms)

    async def _begin(self, fixture: Fixture, players: Sequence[Player]) -> list[LaunchedBot]:
        """Both bots, of which at least one is ready and any other at fault. Raises NoShow."""
        names = [player.name for player in players]
        bots = await self.greet(players, [fixture.game])
        used = [name in self._last_game for name in names]

        async def start(seats: Iterable[int]) -> None:
            await asyncio.gather(*(self.start(fixture, players[n], n, names[1 - n]) for n in seats))

        await start((0, 1))
        # What a process does wrong after `end` may show just before the next `start` or just
        # after it. Chance must not decide a game, so both get a new process: no move is lost.
        faults = [bot.seat.fault for bot in bots]
        again = [
            n for n, fault in enumerate(faults) if used[n] and fault and fault.reason != "time"
        ]
        await self._retire([names[seat] for seat in again])
        await self._launch_missing(players, [fixture.game])
        await start(again)

        bots = [self._running[name] for name in names]
        if all(bot.seat.fault for bot in bots):  # neither has won, and a draw would be no evidence
            raise NoShow({name: await self._dismiss(name) for name in names})
        return bots

    async def start(self, fixture: Fixture, player: Player, seat: int, opponent: str) -> None:
        """Sends `start` to a running bot, and waits until it is ready or at fault."""
        start = Start(
            game_id=fixture.game_id,
            game=fixture.game,
            options={name: as_text(value) for name, value in fixture.rules.options.items()},
            seat=seat,
            opponent=opponent,
            seed=fixture.seed,
            time_control=player.terms.time.text,
            params=player.params,
        )
        connected = self._running[player.name].seat
        self._keep_trace(player.name, self._running[player.name])
        self._last_game[player.name] = fixture.game_id
        connected.stream.open_game()
        connected.link.send(RefereeMessage(start=start))
        await connected.wait(player.program.startup_timeout)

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
        if failed := [player.name for player in new if self._running[player.name].seat.fault]:
            reasons = await asyncio.gather(*map(self._dismiss, failed))
            raise NoShow(dict(zip(failed, reasons, strict=True)))

    async def _launch(self, player: Player, wanted: Collection[str]) -> None:
        bot = self._running[player.name] = await self._launcher.launch(player.program)
        await bot.seat.wait(player.program.startup_timeout)
        bot.process.take_cpu_ms()  # starting up is no game's work
        games = list(bot.seat.stream.hello.games)
        if games and not any(game in games for game in wanted):
            words = f"does not play {' or '.join(wanted)}; it plays {str(games)[:200]}"
            bot.seat.fail(Fault("absent", words))

    async def _dismiss(self, name: str) -> str:
        """Ends a bot that is at fault, and says what it did."""
        bot = self._running[name]
        assert bot.seat.fault
        words = (await bot.explain(bot.seat.fault)).words
        await self.release([name])
        return words

    async def _retire(self, names: Sequence[str]) -> None:
        """Ends bots that went wrong between games."""
        for name in names:
            with suppress(RefereeError):  # no game rests on why it went
                self._retired[name] = await self._dismiss(name)
        await self.release(names)

    def _keep_trace(self, name: str, bot: LaunchedBot) -> None:
        if isinstance(bot.seat, TracedSeat):
            game_id = self._last_game.get(name, "")
            self._trace += [Traced(name, game_id, noted) for noted in bot.seat.take_trace()]

    def _keep_log(self, name: str, bot: LaunchedBot) -> None:
        if output := bot.output.take():
            self._logs.append(Log(name, self._last_game.get(name, ""), output))
