"""One launched bot against moves that the caller supplies: a person's, a script's or a log's."""

from referee import table
from referee.course import VOID, Course, end_message, forfeit_of
from referee.host import Fixture, Host
from referee.launch import LaunchedBot
from referee.pool import Player
from referee.stream import Stream


class Sparring:
    """One game. Make it with `begin`, and give the other side's moves to `course.put`."""

    def __init__(
        self, bot: LaunchedBot, name: str, game_id: str, seat: int, course: Course
    ) -> None:
        self.bot = bot
        self.seat = seat
        self.course = course
        self._name = name
        self._game_id = game_id

    @classmethod
    async def begin(
        cls, host: Host, fixture: Fixture, player: Player, seat: int, opponent: str
    ) -> "Sparring":
        """Raises NoShow. If the bot did not get ready, the course has its forfeit."""
        (bot,) = await host.greet([player], [fixture.game])
        await host.start(fixture, player, seat, opponent)
        streams = [bot.seat.stream if each == seat else Stream() for each in (0, 1)]
        course = Course(fixture.rules, fixture.opening, [player.terms] * 2, streams)
        if bot.seat.fault:
            course.forfeit(seat, bot.seat.fault)
        return cls(bot, player.name, fixture.game_id, seat, course)

    async def let_bot_move(self) -> None:
        await table.play(
            self.course,
            [self.bot.seat if each == self.seat else None for each in (0, 1)],
            one_turn=True,
        )

    async def forfeit_words(self) -> str | None:
        """Why the bot lost, if not by the rules."""
        ending = self.course.ending
        if ending is None or ending.reason == "rules":
            return None
        if (fault := self.bot.seat.fault) and ending.reason == fault.reason == "disconnect":
            return forfeit_of(self.seat, self._name, await self.bot.explain(fault)).detail
        return ending.detail

    def finish(self) -> None:
        """Sends `end`, as void if the game is not over."""
        if not self.bot.seat.fault:
            ending = self.course.ending or VOID
            self.bot.seat.link.send(
                end_message(self._game_id, ending, self.course.unsent(self.seat))
            )
