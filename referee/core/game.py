"""One game's state, without I/O: it is told what happened and when, and says what to send.

While `ending` is None, the driver sends `next_turn()` to the seat `to_move`, calls `turn_sent`,
and then `tick` until it can pass on a `reply` or a `forfeit`. The first ending stands.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from referee.core.adjudication import Adjudication, Adjudicator
from referee.core.clock import GRACE, Clock, Stopwatch, TimeControl
from referee.core.policy import Policy, checked_policy
from referee.core.protocol import Fault, Stream, score_scale_in
from referee.core.reasons import Code, Reason, public_detail
from referee.games.failures import try_move
from referee.games.interface import SEATS, MoveError, Position, Rules, UnreadableMove
from referee.v1.referee_pb2 import BotMessage, Move, RefereeMessage, Turn

MAX_COMMENT = 1000
MAX_MOVE_TEXT = 100


@dataclass(frozen=True)
class Terms:
    """The terms on which one bot plays."""

    name: str
    time: TimeControl
    margin_ms: int = 25
    nodes: int = 0
    watchdog: float = 60
    """The seconds that a move may take when there is no clock."""
    is_remote: bool = False
    depth: int = 0

    @property
    def grace(self) -> int | None:
        """The grace of the bot's clock, or None if its overruns never become debt.

        A remote bot runs up no debt, since the network delays its every move.
        """
        is_running = self.time.base and not self.time.per_move
        return GRACE if is_running and not self.is_remote else None

    def allowance(self, clock: Clock) -> int:
        """The microseconds after which the next move loses on time."""
        if budget := clock.budget:
            return budget + self.margin_ms * 1000 - clock.debt
        return round(self.watchdog * 1e6)


class PlayedMove(NamedTuple):
    """Times are in microseconds."""

    text: str
    seat: int
    """0, 1 or CHANCE."""
    elapsed: int
    clock: int
    stall: int = 0
    comment: str = ""
    score: float | None = None
    nodes: float | None = None
    depth: int = 0
    mate: int = 0
    policy: Policy | None = None


@dataclass(frozen=True, slots=True)
class Ending:
    result: str
    reason: Reason | None
    """None for a game that is void."""
    detail: str
    last_try: PlayedMove | None = None
    """The turn that ended the game without giving a move, with any text that was refused."""
    fault: Fault | None = None
    """What the bot did, in a forfeit or a resignation."""

    @property
    def losing_seat(self) -> int:
        """A bot that runs out of time is at fault even if the game is drawn."""
        return self.last_try.seat if self.last_try else int(self.result == "first")

    def blaming(self, name: str, fault: Fault) -> "Ending":
        """The same ending, with a fuller account of the fault."""
        return replace(self, detail=f"{name} {fault.words}", fault=fault)

    def for_others(self, loser: str) -> "Ending":
        """The same ending, without anything that only the loser's author may read."""
        code = self.fault.code if self.fault else None
        detail = public_detail(self.reason or "", code, self.detail, loser)
        return replace(self, detail=detail, fault=None)


VOID = Ending("void", None, "the game was abandoned, and does not count")


def forfeit_of(seat: int, name: str, fault: Fault, last_try: PlayedMove | None = None) -> Ending:
    return Ending(SEATS[1 - seat], fault.reason, f"{name} {fault.words}", last_try, fault)


def end_message(game_id: str, ending: Ending, moves: Sequence[str] = ()) -> RefereeMessage:
    message = RefereeMessage()
    end = message.end
    end.game_id, end.result, end.reason = game_id, ending.result, ending.reason or ""
    end.detail = ending.detail
    end.moves.extend(moves)
    return message


class GameState:
    def __init__(
        self,
        rules: Rules,
        opening: Sequence[str],
        terms: Sequence[Terms],
        streams: Sequence[Stream],
        adjudication: Adjudication | None = None,
    ) -> None:
        self._rules = rules
        self._terms = terms
        self._streams = streams
        self._position = rules.start()
        self._clocks = [Clock(each.time, each.grace) for each in terms]
        self._unsent: tuple[list[str], list[str]] = ([], [])
        self._watch = Stopwatch(0)
        self._allowance = 0
        self._turns = list(map(_blank_turn, terms, streams))
        self.score_scales = [score_scale_in(stream.hello) for stream in streams]
        evens = [scale.even if scale else 0 for scale in self.score_scales]
        made_progress, before = self._position.made_progress, self._position.moves_before
        self._adjudicator = (
            Adjudicator(adjudication, evens, made_progress, before) if adjudication else None
        )
        self.to_move = self._position.to_move
        self.moves: list[PlayedMove] = []
        self.ending: Ending | None = None
        self.failing_line: Sequence[str] | None = None
        """If a bot gave up because its copy of the rules failed, the moves that led there."""
        self.lag = 0
        """The worst lateness of the referee that was charged to a bot."""
        for text in opening:
            self.put(text)

    def position(self) -> Position:
        return self._position.copy()

    def put(self, text: str) -> None:
        """Plays a move that no bot was asked for, off the clock. Raises MoveError."""
        seat = self.to_move
        self._log(PlayedMove(self._position.play(text), seat, 0, self._clocks[seat].left))

    def next_turn(self) -> RefereeMessage:
        """The turn to send. For speed, the same message is reused for the seat's next turn."""
        seat = self.to_move
        message, turn, lean = self._turns[seat]
        clock, unsent = self._clocks[seat], self._unsent[seat]
        self._allowance = self._terms[seat].allowance(clock)
        turn.id = self._streams[seat].open_turn()
        turn.moves[:] = unsent
        unsent.clear()
        turn.budget_ms = clock.budget // 1000
        turn.clock_ms = clock.left // 1000
        turn.opponent_clock_ms = self._clocks[1 - seat].left // 1000
        if clock.moves_to_go:  # it is always 0 or never 0, so it needs no reset
            turn.moves_to_go = clock.moves_to_go
        if lean:
            return message
        message = RefereeMessage(turn=turn)  # a copy: protobuf would keep every old board
        message.turn.board.extend(self._position.board())
        message.turn.legal.extend(self._position.legal_moves())
        return message

    def turn_sent(self, now: int) -> None:
        self._watch.restart(now)

    def follow_up_sent(self, now: int) -> None:
        """The arena chose to ask again, so the turn is charged only for its slowest answer."""
        self.tick(now)
        self._watch.overlap(now)

    def spent(self, now: int) -> int:
        """The time charged for the open turn so far."""
        return self._watch.look(now)

    def tick(self, now: int) -> None:
        """Ends the game if the seat to move is out of time."""
        watch = self._watch
        overran = watch.look(now) > self._allowance
        if watch.lag > self.lag:
            self.lag = watch.lag
        if overran:
            seat = self.to_move
            terms, budget = self._terms[seat], self._clocks[seat].budget
            words = f"did not move within the watchdog's {terms.watchdog:g} seconds"
            if budget:
                words = (
                    f"ran out of time: {watch.elapsed / 1000:.1f} ms used, of a budget of "
                    f"{budget / 1000:.1f} ms and a margin of {terms.margin_ms} ms"
                )
            if debt := self._clocks[seat].debt:
                words += f", of which earlier moves had used {debt / 1000:.1f} ms"
            self._lose_turn(Fault(Reason.TIME, words, Code.LATE_MOVE))

    def reply(self, kind: str, message: BotMessage, now: int) -> None:
        """Takes the answer to the open turn, once the bot's stream has accepted it."""
        self.tick(now)
        if self.ending:
            return
        if kind != "resign":
            self._play(message.move)
        elif message.resign.HasField("rules_failure"):
            self.failing_line = message.resign.rules_failure.moves[:]
            words = "said that its copy of the rules had failed, but the referee's does not fail"
            self._lose_turn(Fault(Reason.PROTOCOL_ERROR, words, Code.OWN_RULES_FAILED))
        else:
            self._lose_turn(Fault(Reason.RESIGNATION, "resigned"))

    def forfeit(self, seat: int, fault: Fault) -> None:
        self.ending = self.ending or forfeit_of(seat, self._terms[seat].name, fault)

    def end_for(self, seat: int, game_id: str, ending: Ending) -> RefereeMessage:
        return end_message(game_id, ending, self._unsent[seat])

    def _play(self, move: Move) -> None:
        seat, watch = self.to_move, self._watch
        sent = move.text
        if len(sent) > MAX_MOVE_TEXT:  # cut first, so that the record holds the text that is judged
            sent = sent[:MAX_MOVE_TEXT] + "..."
        policy = checked_policy(move.policy, self._position.legal_moves()) if move.policy else None
        try:
            text = self._position.play(sent)
        except Exception as failure:
            error = self._refusal(sent, failure)
            code = Code.UNREADABLE_MOVE if isinstance(error, UnreadableMove) else Code.ILLEGAL_MOVE
            self._lose_turn(Fault(Reason.ILLEGAL_MOVE, f"played {sent!r}: {error}", code), sent)
            return
        clock = self._clocks[seat]
        clock.charge(watch.elapsed)
        score = _finite(move.score) if move.HasField("score") else None
        nodes = _finite(move.nodes) if move.HasField("nodes") else None
        if len(comment := move.comment) > MAX_COMMENT:
            comment = comment[: MAX_COMMENT - 3] + "..."
        spent, stall, depth, mate = watch.elapsed, watch.stall, move.depth, move.mate
        fields = text, seat, spent, clock.left, stall, comment, score, nodes, depth, mate, policy
        self._log(PlayedMove._make(fields))  # cheaper than calling the class
        if (
            self._adjudicator
            and not self.ending
            and (outcome := self._adjudicator.judge(len(self.moves), seat, score, mate))
        ):
            self.ending = Ending(outcome.result, Reason.ADJUDICATION, outcome.detail)

    def _refusal(self, text: str, failure: Exception) -> MoveError:
        """Why the move is illegal. If it is legal, the rules have failed, and this raises."""
        if isinstance(failure, MoveError):
            return failure
        self._position = self._rules.start()  # the failure may have left it half changed
        for move in self.moves:
            self._position.play(move.text)
        try:
            try_move(self._rules, self._position, text)
        except MoveError as error:
            return error
        raise failure

    def _log(self, move: PlayedMove) -> None:
        self.moves.append(move)
        self.to_move = self._position.to_move
        self._unsent[0].append(move.text)
        self._unsent[1].append(move.text)
        if outcome := self._position.outcome:
            self.ending = Ending(outcome.result, Reason.RULES, outcome.detail)

    def _lose_turn(self, fault: Fault, text: str = "") -> None:
        seat, watch = self.to_move, self._watch
        last_try = PlayedMove(text, seat, watch.elapsed, self._clocks[seat].left, watch.stall)
        name = self._terms[seat].name
        ending = forfeit_of(seat, name, fault, last_try)
        if fault.reason == Reason.TIME and not self._position.can_win(1 - seat):
            words = f"{fault.words}; it is a draw, since its opponent has too little left to win"
            ending = replace(ending.blaming(name, replace(fault, words=words)), result="draw")
        self.ending = self.ending or ending


def _blank_turn(terms: Terms, stream: Stream) -> tuple[RefereeMessage, Turn, bool]:
    """A message with the fields that never change, the turn in it, and whether the bot is lean."""
    message, time = RefereeMessage(), terms.time
    turn = message.turn
    turn.increment_ms, turn.delay_ms = time.increment // 1000, time.delay // 1000
    turn.nodes, turn.depth = terms.nodes, terms.depth
    return message, turn, stream.hello.lean


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None
