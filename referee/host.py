"""Plays whole games, one at a time, between launched bots and remote ones."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from referee.bots.pool import Log, NoShow, Player, Pool, Traced
from referee.core.game import VOID, Ending, GameState, PlayedMove, end_message, forfeit_of
from referee.core.reasons import Reason
from referee.games.interface import Rules, as_text
from referee.play import play_turns
from referee.remote.reconnect import RemoteProcess
from referee.session import Session, now
from referee.v1.referee_pb2 import RefereeMessage, ScoreScale, Start

_LONG_STALL = 3_000_000


@dataclass(frozen=True, slots=True)
class Played:
    ending: Ending
    moves: list[PlayedMove]
    lag: int
    cpu_ms: list[int | None]
    score_scales: Sequence[ScoreScale | None] = (None, None)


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
    state: GameState | None = None
    """Of the game in progress."""

    async def play(
        self, fixture: Fixture, players: Sequence[Player], remotes: Mapping[str, RemoteProcess] = {}
    ) -> Played:
        """`remotes` stand for the players that are remote. Raises NoShow or Spoiled."""
        try:
            sessions = await self._begin(fixture, players, remotes)
            state = await self._referee(fixture, players, sessions, remotes)
            return await self._end(fixture.game_id, players, remotes, state)
        finally:
            for name, remote in remotes.items():
                self._trace += [Traced(name, fixture.game_id, n) for n in remote.take_trace()]
                if remote.drops:
                    said = f"arena: times that the connection was lost: {remote.drops}\n"
                    self._logs.append(Log(name, fixture.game_id, said.encode()))

    async def start(self, fixture: Fixture, player: Player, seat: int, opponent: str) -> None:
        """Sends `start` to a running bot, and waits until it is ready or at fault."""
        bot = self._running[player.name]
        self._keep_trace(player.name, bot)
        self._last_game[player.name] = fixture.game_id
        await _start(bot.session, fixture, player, seat, opponent)

    async def _begin(
        self, fixture: Fixture, players: Sequence[Player], remotes: Mapping[str, RemoteProcess]
    ) -> list[Session]:
        """Both seats, of which at least one is ready and any other at fault. Raises NoShow."""
        names = [player.name for player in players]
        launched = [player for player in players if player.name not in remotes]
        await self.greet(launched, [fixture.game])
        used = [name in self._last_game for name in names]

        async def start(number: int) -> None:
            terms = fixture, players[number], number, names[1 - number]
            remote = remotes.get(names[number])
            await (_start(remote.session, *terms) if remote else self.start(*terms))

        await asyncio.gather(start(0), start(1))
        # What a process does wrong after `end` may show just before the next `start` or just
        # after it. Chance must not decide a game, so both get a new process: no move is lost.
        faults = [session.fault for session in self._sessions(names, remotes)]
        again = [
            n for n, fault in enumerate(faults) if used[n] and fault and fault.reason != Reason.TIME
        ]
        await self._retire([names[seat] for seat in again])
        await self._launch_missing(launched, [fixture.game])
        await asyncio.gather(*map(start, again))

        sessions = self._sessions(names, remotes)
        # A remote bot cannot be restarted, and may be thinking still about a game that is over.
        unready = {name: fault.words for name, v in remotes.items() if (fault := v.session.fault)}
        # With both at fault neither has won, and a draw would be no evidence.
        if unready or all(session.fault for session in sessions):
            for name, session in zip(names, sessions, strict=True):
                if not session.fault:
                    session.link.send(end_message(fixture.game_id, VOID))
                elif name not in unready:
                    unready[name] = await self._dismiss(name)
            raise NoShow(unready)
        return sessions

    async def _referee(
        self,
        fixture: Fixture,
        players: Sequence[Player],
        sessions: Sequence[Session],
        remotes: Mapping[str, RemoteProcess],
    ) -> GameState:
        terms, streams = (
            [player.terms for player in players],
            [session.stream for session in sessions],
        )
        self.state = state = GameState(fixture.rules, fixture.opening, terms, streams)
        for remote in remotes.values():
            remote.spent = lambda: state.spent(now())
        try:
            await play_turns(state, sessions)
            _check_connections(state, [remotes.get(player.name) for player in players])
        except BaseException:
            for session in sessions:
                session.link.send(end_message(fixture.game_id, VOID))
            raise
        finally:
            self.state = None
        return state

    async def _end(
        self,
        game_id: str,
        players: Sequence[Player],
        remotes: Mapping[str, RemoteProcess],
        state: GameState,
    ) -> Played:
        names = [player.name for player in players]
        sessions, ending = self._sessions(names, remotes), state.ending
        assert ending
        bots = [None if name in remotes else self._running[name] for name in names]
        cpu_ms = [bot.process.take_cpu_ms() if bot else None for bot in bots]
        loser = int(ending.result == "first")
        if bot := bots[loser]:
            if ending.reason == Reason.DISCONNECT and (fault := bot.session.fault):
                ending = forfeit_of(loser, names[loser], await bot.explain(fault))
        elif ending.reason == Reason.TIME and remotes[names[loser]].drops:
            ending = replace(ending, detail=f"{ending.detail}; it had lost its connection")
        spent = []
        for number, session in enumerate(sessions):
            if not (session.fault and session.fault.reason == Reason.DISCONNECT):
                session.link.send(end_message(game_id, ending, state.unsent(number)))
            # One that is still thinking would be late for its next game, by no fault of its own.
            if (
                session.fault
                or session.stream.awaited
                or (ending.reason == Reason.TIME and number == loser)
            ):
                spent.append(names[number])
        await self.release(spent)
        return Played(ending, state.moves, state.lag, cpu_ms, state.score_scales)

    def _sessions(
        self, names: Iterable[str], remotes: Mapping[str, RemoteProcess]
    ) -> list[Session]:
        return [(remotes.get(name) or self._running[name]).session for name in names]


def _check_connections(state: GameState, remotes: Sequence[RemoteProcess | None]) -> None:
    """A bot takes a referee that stands still for a lost connection, and calls again."""
    ending = state.ending
    if ending and ending.reason == Reason.TIME and ending.last_try:
        loser = remotes[ending.last_try.seat]
        stall = max(move.stall for move in (*state.moves, ending.last_try))
        if loser and loser.drops and stall > _LONG_STALL:
            raise Spoiled(
                f"the referee stood still for {stall / 1e6:.1f} seconds, "
                "which may have cost a remote bot its connection"
            )


async def _start(to: Session, fixture: Fixture, player: Player, seat: int, opponent: str) -> None:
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
