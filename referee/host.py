"""Plays whole games, one at a time, between launched bots and remote ones."""

import asyncio
import os
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from referee.bots.launch import LaunchedBot
from referee.bots.out_of_turn import OutOfTurn, watching
from referee.bots.pool import Log, NoShow, Player, Pool, Traced
from referee.bots.probe import probed
from referee.core.adjudication import Adjudication
from referee.core.clock import TimeControl
from referee.core.draws import seat_seed
from referee.core.game import VOID, Ending, GameState, PlayedMove, end_message
from referee.core.reasons import Reason
from referee.core.secret_game import new_state
from referee.games.failures import (
    BrokenRules,
    checked_moves,
    failure_in_words,
    play_legal,
    try_line,
)
from referee.games.interface import Rules, as_text
from referee.play import play_turns
from referee.remote.reconnect import RemoteProcess
from referee.session import now
from referee.transports.stdio import ENGINES
from referee.v1.referee_pb2 import RefereeMessage, ScoreScale, Start

_LONG_STALL = 3_000_000

Seated = LaunchedBot | RemoteProcess


@dataclass(frozen=True, slots=True)
class Played:
    ending: Ending
    moves: list[PlayedMove]
    lag: int
    cpu_ms: list[int | None]
    score_scales: Sequence[ScoreScale | None] = (None, None)
    out_of_turn: Sequence[OutOfTurn] = ()


@dataclass(frozen=True, slots=True)
class Fixture:
    """The game to be played, whoever plays it."""

    game: str
    rules: Rules
    game_id: str
    seed: int
    opening: Sequence[str] = ()
    adjudication: Adjudication | None = None
    chance_key: str = ""
    """The game's own secret, if it has chance or hides anything. No bot may learn it."""

    def start(
        self, player: Player, seat: int, opponent: str, opponent_time: TimeControl | None = None
    ) -> RefereeMessage:
        is_secret = self.rules.hides_information and self.chance_key
        start = Start(
            game_id=self.game_id,
            game=self.game,
            options={name: as_text(value) for name, value in self.rules.options.items()},
            seat=seat,
            opponent=opponent,
            seed=seat_seed(self.chance_key, self.seed, seat) if is_secret else self.seed,
            time_control=player.terms.time.text,
            params=player.params,
            position=self.rules.start_position or None,
        )
        if opponent_time and opponent_time != player.terms.time:
            start.opponent_time_control = opponent_time.text
        return RefereeMessage(start=start)


class Spoiled(Exception):
    """A stall of the referee or a mistake in the rules may have decided the game, so it is void."""


class Host(Pool):
    state: GameState | None = None
    """The state of the game in progress, if there is one."""

    async def play(
        self, fixture: Fixture, players: Sequence[Player], remotes: Sequence[RemoteProcess] = ()
    ) -> Played:
        """`remotes` has a process for each remote player, in order. Raises NoShow or Spoiled."""
        seats = [seat for seat, player in enumerate(players) if player.remote]
        remote_at = dict(zip(seats, remotes, strict=True))
        try:
            bots = await self._begin(fixture, players, remote_at)
            state, out_of_turn = await self._referee(fixture, players, bots)
            return await self._end(fixture.game_id, players, bots, state, out_of_turn)
        except Exception as error:
            if words := failure_in_words(error):
                raise Spoiled(f"the rules of {fixture.game} failed: {words}") from error
            raise
        finally:
            for seat, remote in remote_at.items():
                name = players[seat].name
                self._trace += [Traced(name, fixture.game_id, n) for n in remote.take_trace()]
                if remote.drops:
                    said = f"arena: times that the connection was lost: {remote.drops}\n"
                    self._logs.append(Log(name, fixture.game_id, said.encode()))

    async def try_out(
        self, players: Sequence[Player], games: Collection[str], fixture: Fixture
    ) -> None:
        """Starts bots before any game. Raises NoShow, with advice where there is some."""
        failed = NoShow({})
        try:
            await self.greet(players, games)
        except NoShow as no_show:
            failed = no_show
        faults = failed.faults

        async def follow_up(player: Player) -> None:
            name = player.name
            if name in failed.unheard:
                faults[name] = await probed(
                    faults[name], self._launcher, player.program, fixture.game
                )
            elif name not in faults and player.program.transport in ENGINES:
                # Only a start shows whether an engine takes its options, and the game's.
                bot = next(each for each in self._running if each.name == name)
                await self.start(bot, player, fixture.start(player, 0, ""))
                if bot.session.fault:
                    faults[name] = await self._dismiss(bot)

        await asyncio.gather(*map(follow_up, players))
        if faults:
            raise failed

    async def _begin(
        self, fixture: Fixture, players: Sequence[Player], remote_at: dict[int, RemoteProcess]
    ) -> list[Seated]:
        """Starts the game for both bots. One of them may be at fault already. Raises NoShow."""
        starts = [
            fixture.start(players[seat], seat, opponent.name, opponent.terms.time)
            for seat, opponent in enumerate(reversed(players))
        ]
        local = [player for player in players if not player.remote]
        local_starts = [starts[seat] for seat in (0, 1) if seat not in remote_at]
        greeted = await self.greet(local, [fixture.game])
        remotes_ready = asyncio.gather(
            *(
                remote.session.start(starts[seat], players[seat].program.startup_timeout)
                for seat, remote in remote_at.items()
            )
        )
        launched, _ = await asyncio.gather(
            self.start_or_replace(greeted, local, local_starts), remotes_ready
        )
        bots: list[Seated] = [remote_at.get(seat) or launched.pop(0) for seat in (0, 1)]
        faulty = [bot for bot in bots if bot.session.fault]
        # No game is played if both are at fault, if a restart failed, or if an engine refuses its
        # settings. Nor does a remote bot forfeit here: it cannot be restarted, and may still be
        # thinking about its last game.
        if len(faulty) == 2 or any(
            isinstance(b, RemoteProcess) or b.game_id is None or _is_refusal(b) for b in faulty
        ):
            unready = {}
            for player, bot in zip(players, bots, strict=True):
                if not (fault := bot.session.fault):
                    bot.session.link.send(end_message(fixture.game_id, VOID))
                elif isinstance(bot, LaunchedBot):
                    unready[player.name] = await self._dismiss(bot)
                else:
                    unready[player.name] = fault
            await self.settle()
            raise NoShow(unready)
        return bots

    async def _referee(
        self, fixture: Fixture, players: Sequence[Player], bots: Sequence[Seated]
    ) -> tuple[GameState, list[OutOfTurn]]:
        terms, sessions = [player.terms for player in players], [bot.session for bot in bots]
        streams = [session.stream for session in sessions]
        unchecked = [
            bot
            if isinstance(bot, LaunchedBot) and not (player.program.ponder or bot.session.pause)
            else None
            for player, bot in zip(players, bots, strict=True)
        ]
        rules, opening, key = fixture.rules, fixture.opening, fixture.chance_key
        try:
            state = new_state(rules, opening, terms, streams, fixture.adjudication, key)
            self.state = state
            for bot in bots:
                if isinstance(bot, RemoteProcess):
                    bot.spent = lambda: state.spent(now())
            is_untimed = not any(player.terms.time.base or player.remote for player in players)
            with watching(state, unchecked) as out_of_turn, _never_preempting(is_untimed):
                await play_turns(state, sessions)
            _check_connections(state, bots)
            check_rules(state, rules, players[state.ending.losing_seat if state.ending else 0])
        except BaseException:
            for session in sessions:
                session.link.send(end_message(fixture.game_id, VOID))
            raise
        finally:
            self.state = None
        return state, out_of_turn

    async def _end(
        self,
        game_id: str,
        players: Sequence[Player],
        bots: Sequence[Seated],
        state: GameState,
        out_of_turn: list[OutOfTurn],
    ) -> Played:
        ending = state.ending
        assert ending
        cpu_ms = [b.process.take_cpu_ms() if isinstance(b, LaunchedBot) else None for b in bots]
        seat_lost = ending.losing_seat
        loser, late = bots[seat_lost], ending.reason == Reason.TIME
        if isinstance(loser, RemoteProcess):
            if late and loser.drops:
                ending = replace(ending, detail=f"{ending.detail}; it had lost its connection")
        elif ending.fault:
            ending = ending.blaming(loser.name, await loser.explain(ending.fault))
        public = ending.for_others(players[seat_lost].name)
        spent = []
        for seat, bot in enumerate(bots):
            session, told = bot.session, ending if bot is loser else public
            if not (session.fault and session.fault.reason == Reason.DISCONNECT):
                session.link.send(state.end_for(seat, game_id, told))
            # A bot that is still thinking would be late for its next game, so it is restarted.
            unfit = session.fault or session.stream.awaited or (late and bot is loser)
            if unfit and isinstance(bot, LaunchedBot):
                spent.append(bot)
        await self._stop(spent)
        await self.settle()
        return Played(ending, state.moves, state.lag, cpu_ms, state.score_scales, out_of_turn)


@contextmanager
def _never_preempting(is_untimed: bool) -> Iterator[None]:
    """Otherwise, on a shared core, each line that an engine prints stops its search to wake us.

    It is only for games without a clock, since it may make the referee late. No bot is started
    meanwhile, so none inherits it.
    """
    if is_untimed and sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        try:
            yield
        finally:
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    else:
        yield


def _is_refusal(bot: LaunchedBot) -> bool:
    return bot.session.fault is not None and bot.session.fault.reason == Reason.ABSENT


def check_rules(state: GameState, rules: Rules, loser: Player) -> None:
    """Raises BrokenRules, or whatever the rules do, if they are to blame for the loser's fault."""
    if not (ending := state.ending) or not ending.fault:
        return
    legal = checked_moves(rules, position := state.position())
    if ending.last_try and ending.last_try.text in legal:
        play_legal(position, ending.last_try.text)
    if (line := state.failing_line) is None:
        return
    walls = loser.program.sandbox
    if not (loser.remote or (walls and not walls.has_samples)):
        try_line(rules, line)
        raise BrokenRules(
            f"they raised an exception in {loser.name}, which its log shows, but not in the "
            "referee. They must not depend on the process that runs them, nor fail in a position "
            "that `imagine` gives"
        )
    # Someone else's bot is not taken at its word, or it could void any game that it is losing.
    played = [move.text for move in state.moves]
    if not rules.hides_information and list(line[: len(played)]) == played:
        try_line(rules, line)


def _check_connections(state: GameState, bots: Sequence[Seated]) -> None:
    """Raises Spoiled if a remote bot may have lost on time because the referee stalled.

    A stalled referee answers no pings, so a remote bot hangs up and has to call again.
    """
    ending = state.ending
    if ending and ending.reason == Reason.TIME and ending.last_try:
        loser = bots[ending.last_try.seat]
        stall = max(move.stall for move in (*state.moves, ending.last_try))
        if isinstance(loser, RemoteProcess) and loser.drops and stall > _LONG_STALL:
            raise Spoiled(
                f"the referee stood still for {stall / 1e6:.1f} seconds, "
                "which may have cost a remote bot its connection"
            )
