"""Plays whole games, one at a time, between launched bots and remote ones."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from referee import table
from referee.course import VOID, Course, Ending, PlayedMove, end_message, forfeit_of
from referee.games.interface import Rules, as_text
from referee.pool import Log, NoShow, Player, Pool, Traced
from referee.remote.visitor import Visitor
from referee.seat import Seat, now
from referee.v1.referee_pb2 import RefereeMessage, Start

_LONG_STALL = 3_000_000


@dataclass(frozen=True, slots=True)
class Played:
    ending: Ending
    moves: list[PlayedMove]
    lag: int
    cpu_ms: list[int | None]


@dataclass(frozen=True, slots=True)
class Fixture:
    """The game to be played, whoever plays it."""

    game: str
    rules: Rules
    game_id: str
    seed: int
    opening: Sequence[str] = ()


class Spoiled(Exception):
    """The referee may have decided this game itself, so it is void."""


class Host(Pool):
    course: Course | None = None
    """Of the game in progress."""

    async def play(
        self, fixture: Fixture, players: Sequence[Player], visitors: Mapping[str, Visitor] = {}
    ) -> Played:
        """`visitors` stand for the players that are remote. Raises NoShow or Spoiled."""
        try:
            seats = await self._begin(fixture, players, visitors)
            course = await self._referee(fixture, players, seats, visitors)
            return await self._end(fixture.game_id, players, visitors, course)
        finally:
            for name, visitor in visitors.items():
                self._trace += [Traced(name, fixture.game_id, n) for n in visitor.take_trace()]
                if visitor.drops:
                    said = f"arena: times that the connection was lost: {visitor.drops}\n"
                    self._logs.append(Log(name, fixture.game_id, said.encode()))

    async def start(self, fixture: Fixture, player: Player, seat: int, opponent: str) -> None:
        """Sends `start` to a running bot, and waits until it is ready or at fault."""
        bot = self._running[player.name]
        self._keep_trace(player.name, bot)
        self._last_game[player.name] = fixture.game_id
        await _start(bot.seat, fixture, player, seat, opponent)

    async def _begin(
        self, fixture: Fixture, players: Sequence[Player], visitors: Mapping[str, Visitor]
    ) -> list[Seat]:
        """Both seats, of which at least one is ready and any other at fault. Raises NoShow."""
        names = [player.name for player in players]
        launched = [player for player in players if player.name not in visitors]
        await self.greet(launched, [fixture.game])
        used = [name in self._last_game for name in names]

        async def start(number: int) -> None:
            terms = fixture, players[number], number, names[1 - number]
            visitor = visitors.get(names[number])
            await (_start(visitor.seat, *terms) if visitor else self.start(*terms))

        await asyncio.gather(start(0), start(1))
        # What a process does wrong after `end` may show just before the next `start` or just
        # after it. Chance must not decide a game, so both get a new process: no move is lost.
        faults = [seat.fault for seat in self._seats(names, visitors)]
        again = [
            n for n, fault in enumerate(faults) if used[n] and fault and fault.reason != "time"
        ]
        await self._retire([names[seat] for seat in again])
        await self._launch_missing(launched, [fixture.game])
        await asyncio.gather(*map(start, again))

        seats = self._seats(names, visitors)
        # A remote bot cannot be restarted, and may be thinking still about a game that is over.
        unready = {name: fault.words for name, v in visitors.items() if (fault := v.seat.fault)}
        # With both at fault neither has won, and a draw would be no evidence.
        if unready or all(seat.fault for seat in seats):
            for name, seat in zip(names, seats, strict=True):
                if not seat.fault:
                    seat.link.send(end_message(fixture.game_id, VOID))
                elif name not in unready:
                    unready[name] = await self._dismiss(name)
            raise NoShow(unready)
        return seats

    async def _referee(
        self,
        fixture: Fixture,
        players: Sequence[Player],
        seats: Sequence[Seat],
        visitors: Mapping[str, Visitor],
    ) -> Course:
        terms, streams = [player.terms for player in players], [seat.stream for seat in seats]
        self.course = course = Course(fixture.rules, fixture.opening, terms, streams)
        for visitor in visitors.values():
            visitor.spent = lambda: course.spent(now())
        try:
            await table.play(course, seats)
            _check_connections(course, [visitors.get(player.name) for player in players])
        except BaseException:
            for seat in seats:
                seat.link.send(end_message(fixture.game_id, VOID))
            raise
        finally:
            self.course = None
        return course

    async def _end(
        self,
        game_id: str,
        players: Sequence[Player],
        visitors: Mapping[str, Visitor],
        course: Course,
    ) -> Played:
        names = [player.name for player in players]
        seats, ending = self._seats(names, visitors), course.ending
        assert ending
        bots = [None if name in visitors else self._running[name] for name in names]
        cpu_ms = [bot.process.take_cpu_ms() if bot else None for bot in bots]
        loser = int(ending.result == "first")
        if bot := bots[loser]:
            if ending.reason == "disconnect" and (fault := bot.seat.fault):
                ending = forfeit_of(loser, names[loser], await bot.explain(fault))
        elif ending.reason == "time" and visitors[names[loser]].drops:
            ending = replace(ending, detail=f"{ending.detail}; it had lost its connection")
        spent = []
        for number, seat in enumerate(seats):
            if not (seat.fault and seat.fault.reason == "disconnect"):
                seat.link.send(end_message(game_id, ending, course.unsent(number)))
            # One that is still thinking would be late for its next game, by no fault of its own.
            if seat.fault or seat.stream.awaited or (ending.reason == "time" and number == loser):
                spent.append(names[number])
        await self.release(spent)
        return Played(ending, course.moves, course.lag, cpu_ms)

    def _seats(self, names: Iterable[str], visitors: Mapping[str, Visitor]) -> list[Seat]:
        return [(visitors.get(name) or self._running[name]).seat for name in names]


def _check_connections(course: Course, visitors: Sequence[Visitor | None]) -> None:
    """A bot takes a referee that stands still for a lost connection, and calls again."""
    ending = course.ending
    if ending and ending.reason == "time" and ending.last_try:
        loser = visitors[ending.last_try.seat]
        stall = max(move.stall for move in (*course.moves, ending.last_try))
        if loser and loser.drops and stall > _LONG_STALL:
            raise Spoiled(
                f"the referee stood still for {stall / 1e6:.1f} seconds, "
                "which may have cost a remote bot its connection"
            )


async def _start(to: Seat, fixture: Fixture, player: Player, seat: int, opponent: str) -> None:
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
    to.stream.open_game()
    to.link.send(RefereeMessage(start=start))
    await to.wait(player.program.startup_timeout)
