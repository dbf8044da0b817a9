"""Asks a bot what it would play in the positions of a game."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from arena.config.event import Entrant
from arena.errors import BadInput, CannotRun
from arena.model.analysis import Analysis, Opinion
from arena.model.record import LoggedGame, rules_of, scale_entry
from arena.runner.preflight import complaint
from referee.bots.launch import Launcher
from referee.bots.pool import NoShow, Player
from referee.core.reasons import Reason
from referee.games import MoveError, Position, RulesError
from referee.games.interface import SEATS
from referee.host import Fixture, Host
from referee.sparring import Sparring
from referee.v1.referee_pb2 import ScoreScale

MAX_FAILURES = 3
"""In a row. A bot that hangs would otherwise cost the watchdog's time in every position."""


@dataclass(frozen=True)
class Subject:
    """A game to ask about, finished or not."""

    fixture: Fixture
    moves: Sequence[str]
    """All of them, the opening's too, in their canonical spelling."""
    names: Sequence[str] = SEATS

    @classmethod
    def of(cls, game: LoggedGame) -> Self:
        moves = [move["text"] for move in game["moves"]]
        try:
            rules = rules_of(game)
        except RulesError as error:
            raise BadInput(f"game {game['id']} cannot be replayed: {error}") from None
        opening = moves[: game["opening_moves"]]
        fixture = Fixture(game["game"], rules, game["id"], game["seed"], opening)
        return cls(fixture, moves, (game["first"], game["second"]))

    def position_before(self, number: int) -> Position:
        position = self.fixture.rules.start()
        for move in self.moves[: number - 1]:
            position.play(move)
        return position

    @cached_property
    def movers(self) -> dict[int, int]:
        """The seat to play each move by its number, and the next move unless the game is over."""
        position, seats = self.fixture.rules.start(), []
        try:
            for move in self.moves:
                seats.append(position.to_move)
                position.play(move)
        except MoveError as error:
            raise BadInput(f"game {self.fixture.game_id} cannot be replayed: {error}") from None
        seats += [] if position.outcome else [position.to_move]
        return dict(enumerate(seats, 1))


async def analyse(
    subject: Subject,
    entrant: Entrant,
    numbers: Collection[int],
    *,
    as_played: bool = False,
    show_output: bool = False,
    on_start: Callable[[int], None] | None = None,
    on_turn: Callable[[int, int], None] = lambda done, total: None,
) -> Analysis:
    """The bot's opinions of the positions before the moves with these numbers.

    Each is a new game to the bot, so that no answer depends on which others were asked for. With
    `as_played` it gets a seat's turns in one game instead, for as long as it repeats the moves.
    `on_start` gets its process id before it is sent anything.
    """
    host, player = Host(Launcher(show_output=show_output)), entrant.player
    analysis, failures = Analysis(), 0
    turns = _turns_as_played(subject, numbers) if as_played else sorted(numbers)
    examiner = _Examiner(host, subject, player, as_played)
    try:
        if on_start:
            (bot,) = await host.greet([player], [subject.fixture.game])
            on_start(bot.process.pid)
        else:
            await host.try_out([player], [subject.fixture.game], subject.fixture)
        for done, number in enumerate(turns, 1):
            opinion = await examiner.ask(number)
            if number in numbers or opinion.failure:
                analysis.opinions.append(opinion)
            elif opinion.disagrees:
                analysis.departures.append(number)
            output = _take_output(host)
            if opinion.failure:
                analysis.output = output
            failures = failures + 1 if opinion.failure else 0
            if failures == MAX_FAILURES:
                analysis.unasked = sum(each in numbers for each in turns[done:])
                break
            on_turn(done, len(turns))
        examiner.finish()
    except NoShow as no_show:
        why = no_show.reasons[player.name]
        raise CannotRun(complaint(entrant, why, _take_output(host))) from None
    finally:
        await host.close()
    analysis.opinions.sort(key=lambda opinion: opinion.number)
    analysis.scale = scale_entry(examiner.scale)
    return analysis


class _Examiner:
    """Keeps the bot's present game, and begins another whenever that one will not do."""

    def __init__(self, host: Host, subject: Subject, player: Player, as_played: bool) -> None:
        self._host = host
        self._subject = subject
        self._player = player
        self._as_played = as_played
        self._bout: Sparring | None = None
        self.scale: ScoreScale | None = None

    async def ask(self, number: int) -> Opinion:
        seat, moves = self._subject.movers[number], self._subject.moves
        if self._bout and self._bout.seat != seat:
            self.finish()
        bout = self._bout = self._bout or await self._begin(number, seat)
        state = bout.state
        for move in moves[len(state.moves) : number - 1]:
            state.put(move)
        await bout.let_bot_move()
        self.scale = state.score_scales[seat]
        opinion = Opinion(number, seat, moves[number - 1] if number <= len(moves) else None)
        if len(state.moves) == number:
            opinion = opinion._replace(move=state.moves[-1])
        elif state.ending and state.ending.reason != Reason.RESIGNATION:
            opinion = opinion._replace(failure=await bout.forfeit_words() or "")
        in_opening = number <= len(self._subject.fixture.opening)
        if not self._as_played or in_opening or opinion.best != opinion.text:
            self.finish()
        if opinion.failure:  # it may still be thinking
            await self._host.release(self._host.running)
        return opinion

    def finish(self) -> None:
        if self._bout:
            self._bout.finish()
        self._bout = None

    async def _begin(self, number: int, seat: int) -> Sparring:
        subject = self._subject
        fixture = replace(subject.fixture, opening=subject.moves[: number - 1])
        return await Sparring.begin(
            self._host, fixture, self._player, seat, subject.names[1 - seat], may_replace=True
        )


def _turns_as_played(subject: Subject, numbers: Collection[int]) -> list[int]:
    """Seat by seat, with each turn that the game gave it before one that is asked for."""
    movers, given = subject.movers, len(subject.fixture.opening)
    last = {movers[number]: number for number in sorted(numbers)}
    earlier = (number for number, seat in movers.items() if given < number < last.get(seat, 0))
    return sorted({*numbers, *earlier}, key=lambda number: (movers[number], number))


def _take_output(host: Host) -> bytes:
    return b"".join(log.output for log in host.take_logs())
