"""Asks a bot what it would play in the positions of a game."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from arena.config.event import Entrant
from arena.errors import BadInput, CannotRun
from arena.model.analysis import Analysis, Opinion
from arena.model.record import LoggedGame, rules_of, scale_entry
from arena.runner.preflight import complaint
from referee.bots.launch import Launcher
from referee.bots.pool import NoShow, Player
from referee.games import CHANCE, MoveError, Position, RulesError
from referee.games.interface import SEATS
from referee.host import Fixture, Host
from referee.opponent import Opponent, Question, Reply

MAX_FAILURES = 3
"""Analysis stops after this many failures in a row, since each may take the watchdog's time."""


@dataclass(frozen=True)
class Subject:
    """A game to ask about, finished or not."""

    fixture: Fixture
    moves: Sequence[str]
    """Every move, including the opening, in its canonical spelling."""
    names: Sequence[str] = SEATS

    @classmethod
    def of(cls, game: LoggedGame) -> Self:
        moves = [move["text"] for move in game["moves"]]
        try:
            rules = rules_of(game)
        except RulesError as error:
            raise BadInput(f"game {game['id']} cannot be replayed: {error}") from None
        opening = moves[: game["opening_moves"]]
        fixture = Fixture(
            game["game"],
            rules,
            game["id"],
            game["seed"],
            opening,
            chance_key=game.get("chance_key", ""),
        )
        return cls(fixture, moves, (game["first"], game["second"]))

    def position_before(self, number: int) -> Position:
        position = self.fixture.rules.start()
        for move in self.moves[: number - 1]:
            position.play(move)
        return position

    @cached_property
    def movers(self) -> dict[int, int]:
        """The seat that plays each move, by its number. An unfinished game has one more entry.
        The moves of chance are left out, since no bot is asked about them."""
        position, seats = self.fixture.rules.start(), []
        try:
            for move in self.moves:
                seats.append(position.to_move)
                position.play(move)
        except MoveError as error:
            raise BadInput(f"game {self.fixture.game_id} cannot be replayed: {error}") from None
        seats += [] if position.outcome else [position.to_move]
        return {number: seat for number, seat in enumerate(seats, 1) if seat != CHANCE}

    def question(self, player: Player, number: int) -> Question:
        """Asks for the move with this number."""
        seat = self.movers[number]
        return Question(player, self.fixture, seat, self.moves[: number - 1], self.names[1 - seat])

    def opinion(self, number: int, reply: Reply) -> Opinion:
        played = self.moves[number - 1] if number <= len(self.moves) else None
        failure = reply.ending.detail if reply.ending and reply.failure else ""
        return Opinion(number, self.movers[number], played, move=reply.move, failure=failure)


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
    host, player, fixture = Host(Launcher(show_output=show_output)), entrant.player, subject.fixture
    opponent, analysis, failures = Opponent(host), Analysis(), 0
    turns = _turns_as_played(subject, numbers) if as_played else sorted(numbers)
    try:
        if on_start:
            (bot,) = await host.greet([player], [fixture.game])
            on_start(bot.process.pid)
        else:
            await host.try_out([player], [fixture.game], fixture)
        for done, number in enumerate(turns, 1):
            reply = await opponent.ask(subject.question(player, number))
            analysis.scale = scale_entry(reply.score_scale)
            opinion = subject.opinion(number, reply)
            if not as_played or number <= len(fixture.opening) or opinion.best != opinion.text:
                await opponent.finish()
            if number in numbers or opinion.failure:
                analysis.opinions.append(opinion)
            elif opinion.disagrees:
                analysis.departures.append(number)
            output = host.take_output(player.name)
            if opinion.failure:
                analysis.output = output
            failures = failures + 1 if opinion.failure else 0
            if failures == MAX_FAILURES:
                analysis.unasked = sum(each in numbers for each in turns[done:])
                break
            on_turn(done, len(turns))
        await opponent.finish()
    except NoShow as no_show:
        why = no_show.reasons[player.name]
        raise CannotRun(complaint(entrant, why, host.take_output(player.name))) from None
    finally:
        await host.close()
    analysis.opinions.sort(key=lambda opinion: opinion.number)
    return analysis


def _turns_as_played(subject: Subject, numbers: Collection[int]) -> list[int]:
    """The turns asked for and the same seat's earlier turns, for one seat and then the other."""
    movers, given = subject.movers, len(subject.fixture.opening)
    last = {movers[number]: number for number in sorted(numbers)}
    earlier = (number for number, seat in movers.items() if given < number < last.get(seat, 0))
    return sorted({*numbers, *earlier}, key=lambda number: (movers[number], number))
