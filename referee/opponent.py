"""Asks a launched bot about positions that come from a person, a drill or a stored game."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from referee.bots.launch import LaunchedBot, Program
from referee.bots.pool import Player
from referee.core.game import VOID, Ending, GameState, PlayedMove
from referee.core.protocol import Fault, Stream
from referee.core.reasons import FORFEITS, Reason
from referee.core.secret_game import new_state
from referee.host import Fixture, Host, check_rules
from referee.play import play_turns
from referee.v1.referee_pb2 import ScoreScale


class Question(NamedTuple):
    """A position, and the bot that is to be asked about it."""

    player: Player
    fixture: Fixture
    seat: int
    """The bot's seat."""
    moves: Sequence[str] = ()
    """Every move from the start of the game, in its canonical spelling. Chance's are among them,
    since an Opponent draws none."""
    against: str = "person"
    """The name that the bot is given for the other side."""


class Reply(NamedTuple):
    move: PlayedMove | None = None
    ending: Ending | None = None
    score_scale: ScoreScale | None = None

    @property
    def failure(self) -> Fault | None:
        """What the bot did, if it has forfeited the game. A resignation is not a failure."""
        return self.ending.fault if self.ending and self.ending.reason in FORFEITS else None


class Opponent:
    """Has one game in progress at a time, and begins another when a question does not continue it.

    The protocol has no undo, so an earlier position is a new game to the bot too. A bot is told
    when its game is over, and a bot that has failed gets a new process for the next question.
    """

    bot: LaunchedBot
    """The process that played the latest game."""
    state: GameState
    """The latest game. Callers only read it."""

    def __init__(self, host: Host, *, may_replace: bool = True) -> None:
        """With `may_replace`, a used process that fails at `start` is replaced, as in an event."""
        self._host = host
        self._may_replace = may_replace
        self._playing: Question | None = None
        """The question that began the game in progress."""
        self._launched: dict[str, Program] = {}

    @property
    def moves(self) -> list[str]:
        return [move.text for move in self.state.moves]

    async def show(self, question: Question) -> Reply:
        """Brings the bot to the position, without asking for a move. Raises NoShow."""
        if not self._continue_to(question):
            await self._begin(question)
        return await self._reply(question)

    async def ask(self, question: Question) -> Reply:
        """Brings the bot to the position, and gets a move if it is to play. Raises NoShow."""
        if (reply := await self.show(question)).ending or self.state.to_move != question.seat:
            return reply
        sessions = [self.bot.session if seat == question.seat else None for seat in (0, 1)]
        await play_turns(self.state, sessions, one_turn=True)
        return await self._reply(question)

    async def concede(self, question: Question) -> None:
        """The other side resigns in this position, unless its last move has ended the game."""
        if self._continue_to(question):  # otherwise the bot has been told that the game is void
            self.state.forfeit(1 - question.seat, Fault(Reason.RESIGNATION, "resigned"))
            await self.finish()

    async def finish(self) -> None:
        """Sends `end` for the game in progress, if there is one. An unfinished game is void."""
        playing, self._playing = self._playing, None
        if playing and not self.bot.session.fault:
            game_id, ending = playing.fixture.game_id, self.state.ending or VOID
            self.bot.session.link.send(self.state.end_for(playing.seat, game_id, ending))
            await self.bot.settle()

    async def dismiss(self) -> None:
        """Finishes the game, and ends the bot's process."""
        await self.finish()
        await self._host.release([self.bot.name])

    def _continue_to(self, question: Question) -> bool:
        """Plays the new moves if the question continues the game in progress, and says if so."""
        playing = self._playing
        if not playing or playing.fixture.game_id != question.fixture.game_id:
            return False
        played = self.moves
        if playing.seat != question.seat or list(question.moves[: len(played)]) != played:
            return False
        for text in question.moves[len(played) :]:
            self.state.put(text)
        return True

    async def _begin(self, question: Question) -> None:
        await self.finish()
        host, (player, fixture, seat, moves, against) = self._host, question
        if self._launched.get(player.name, player.program) != player.program:
            await host.release([player.name])  # it is a new version under an old name
        self._launched[player.name] = player.program
        (bot,) = await host.greet([player], [fixture.game])
        start = fixture.start(player, seat, against)
        if self._may_replace:
            (bot,) = await host.start_or_replace([bot], [player], [start])
        else:
            await host.start(bot, player, start)
        terms, streams = [replace(player.terms, name=against)] * 2, [Stream(), Stream()]
        terms[seat], streams[seat] = player.terms, bot.session.stream
        self.bot, self._playing = bot, question
        self.state = new_state(fixture.rules, moves, terms, streams)
        if bot.session.fault:
            self.state.forfeit(seat, bot.session.fault)

    async def _reply(self, question: Question) -> Reply:
        state = self.state
        if state.ending and (fault := state.ending.fault):
            check_rules(state, question.fixture.rules, question.player)
            state.ending = state.ending.blaming(self.bot.name, await self.bot.explain(fault))
        move = state.moves[-1] if len(state.moves) > len(question.moves) else None
        reply = Reply(move, state.ending, state.score_scales[question.seat])
        if reply.failure:
            await self.dismiss()  # it may still be thinking
        elif reply.ending:
            await self.finish()
        return reply
