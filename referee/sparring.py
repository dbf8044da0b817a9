"""One launched bot against moves that the caller supplies: a person's, a script's or a log's."""

from referee.bots.launch import LaunchedBot
from referee.bots.pool import Player
from referee.core.game import VOID, GameState, end_message, forfeit_of
from referee.core.protocol import Stream
from referee.core.reasons import Reason
from referee.host import Fixture, Host
from referee.play import play_turns


class Sparring:
    """One game. Make it with `begin`, and give the other side's moves to `state.put`."""

    def __init__(self, bot: LaunchedBot, game_id: str, seat: int, state: GameState) -> None:
        self.bot = bot
        self.seat = seat
        self.state = state
        self._game_id = game_id

    @classmethod
    async def begin(
        cls,
        host: Host,
        fixture: Fixture,
        player: Player,
        seat: int,
        opponent: str,
        *,
        may_replace: bool = False,
    ) -> "Sparring":
        """Raises NoShow. If the bot did not get ready, the state has its forfeit.

        With `may_replace`, a process that has played and fails now is replaced, as in an event.
        """
        (bot,) = await host.greet([player], [fixture.game])
        start = fixture.start(player, seat, opponent)
        if may_replace:
            (bot,) = await host.start_or_replace([bot], [player], [start])
        else:
            await host.start(bot, player, start)
        streams = [bot.session.stream if each == seat else Stream() for each in (0, 1)]
        state = GameState(fixture.rules, fixture.opening, [player.terms] * 2, streams)
        if bot.session.fault:
            state.forfeit(seat, bot.session.fault)
        return cls(bot, fixture.game_id, seat, state)

    async def let_bot_move(self) -> None:
        await play_turns(
            self.state,
            [self.bot.session if each == self.seat else None for each in (0, 1)],
            one_turn=True,
        )

    async def forfeit_words(self) -> str | None:
        """Why the bot lost, if not by the rules."""
        ending = self.state.ending
        if ending is None or ending.reason == Reason.RULES:
            return None
        if (fault := self.bot.session.fault) and ending.reason == fault.reason == Reason.DISCONNECT:
            return forfeit_of(self.seat, self.bot.name, await self.bot.explain(fault)).detail
        return ending.detail + self.bot.stray_output() * (ending.reason == Reason.TIME)

    def finish(self) -> None:
        """Sends `end`, as void if the game is not over."""
        if not self.bot.session.fault:
            ending = self.state.ending or VOID
            self.bot.session.link.send(
                end_message(self._game_id, ending, self.state.unsent(self.seat))
            )
