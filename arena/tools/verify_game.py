"""Referees one logged game again: its moves, its clocks and its ending."""

from arena.errors import BadInput
from arena.model.record import REFEREE_VERSION, ClockEntry, LoggedGame, MoveEntry, rules_of
from referee.core.adjudication import Adjudicator
from referee.core.clock import Clock, TimeControl
from referee.core.draws import draw, needs_secret
from referee.core.game import Terms
from referee.core.policy import checked_policy
from referee.core.reasons import FORFEITS, Reason
from referee.games import CHANCE, MoveError, Outcome, Position
from referee.games.failures import try_move
from referee.games.interface import SEATS


class Disagreement(Exception):
    """The log says something that the rules or the clocks do not."""


class Retrial:
    """Steps through a logged game, by the rules that it was played under. Raises Disagreement."""

    def __init__(self, game: LoggedGame) -> None:
        """Raises BadInput if those rules are a later release's."""
        self._game = game
        self._version = game.get("referee_version", 1)
        if self._version > REFEREE_VERSION:
            raise BadInput(
                f"game {game['id']} was refereed by a newer release of Quarena. "
                "Upgrade to check it."
            )
        try:
            self._rules = rules = rules_of(game)
            self.position: Position = rules.start()
            self._terms = [_terms(entry) for entry in game["clocks"]]
        except ValueError as error:
            raise Disagreement(str(error)) from None
        if needs_secret(rules) and game["reason"] != Reason.ABSENT and not game.get("chance_key"):
            raise Disagreement("it has no chance_key")
        self._clocks = [
            Clock(terms.time, _micros(entry["grace_ms"]) if "grace_ms" in entry else None)
            for terms, entry in zip(self._terms, game["clocks"], strict=True)
        ]
        evens = [scale["even"] if scale else 0 for scale in game.get("score_scales", [None] * 2)]
        self._adjudicator = Adjudicator(
            game.get("adjudicate", {}), evens, self._made_progress, self.position.moves_before
        )
        self._adjudged: Outcome | None = None

    def check(self) -> None:
        game = self._game
        if not 0 <= game["opening_moves"] <= len(game["moves"]):
            raise Disagreement("opening_moves does not fit the moves")
        for number, move in enumerate(game["moves"], 1):
            try:
                if self._adjudged:
                    raise Disagreement(f"the game was over, since {self._adjudged.detail}")
                in_opening = number <= game["opening_moves"]
                if self.position.to_move == CHANCE and not self.position.outcome:
                    self._check_chance(move, None if in_opening else number - 1)
                else:
                    self._check_move(move, in_opening)
            except (Disagreement, MoveError) as error:
                raise Disagreement(f"move {number} ({move['text'][:40]}): {error}") from None
            if not in_opening and move["seat"] is not None:
                self._adjudged = self._adjudicator.judge(
                    number, move["seat"], move.get("score"), move.get("mate")
                )
        self._check_ending()

    def _check_chance(self, move: MoveEntry, moves_before: int | None) -> None:
        """`moves_before` is None in the opening, which the referee does not draw."""
        if move["seat"] is not None:
            raise Disagreement("it was chance's turn")
        if move["elapsed_ms"] or move["clock_ms"]:
            raise Disagreement("a move of chance takes no time")
        if move["text"] not in self.position.odds():
            raise Disagreement("chance cannot do that here")
        key = self._game.get("chance_key", "")
        if moves_before is not None and not key:
            raise Disagreement("the game has no chance_key")
        due = move["text"] if moves_before is None else draw(self.position, key, moves_before)
        if move["text"] != due:
            raise Disagreement(f"the game's chance_key draws {due}")
        self.position.play(due)

    def _check_move(self, move: MoveEntry, in_opening: bool) -> None:
        seat, elapsed = self.position.to_move, _micros(move["elapsed_ms"])
        if "policy" in move and (
            error := checked_policy(move["policy"], self.position.legal_moves()).error
        ):
            raise Disagreement(f"in its policy, {error}")
        if (canonical := self.position.play(move["text"])) != move["text"]:
            raise Disagreement(f"it should be spelled {canonical}")
        if move["seat"] != seat:
            raise Disagreement(f"it was {SEATS[seat]}'s turn")
        clock = self._clocks[seat]
        if elapsed < 0 or move.get("stall_ms", 0) < 0 or (in_opening and elapsed):
            raise Disagreement("its time is impossible")
        if not in_opening:
            if self._overran(seat, move):
                raise Disagreement(f"it took {move['elapsed_ms']} ms, and should have lost on time")
            clock.charge(elapsed)
        if _micros(move["clock_ms"]) != clock.left:
            raise Disagreement(
                f"the clock should be {clock.left / 1000} ms, not {move['clock_ms']}"
            )

    def _check_ending(self) -> None:
        game, by = self._game, Reason.RULES if self.position.outcome else Reason.ADJUDICATION
        result, reason, last_try = game["result"], game["reason"], game.get("last_try")
        if outcome := self.position.outcome or self._adjudged:
            if (result, reason) != (outcome.result, by):
                raise Disagreement(
                    f"by the {by} the result is {outcome.result}, not {result} ({reason})"
                )
            return
        if reason not in (*FORFEITS, Reason.RESIGNATION):
            raise Disagreement(f"the reason is {reason!r}, but the moves do not end the game")
        if self.position.to_move == CHANCE and reason != Reason.ABSENT:
            raise Disagreement(f"it cannot end by {reason} while chance is to move")
        if result == "draw" and reason != Reason.ABSENT and not self._is_drawn_on_time():
            raise Disagreement(f"{reason} cannot end in a draw")
        unbegun = all(move["seat"] is None for move in game["moves"][game["opening_moves"] :])
        if reason == Reason.ABSENT and not unbegun:
            raise Disagreement("a game with moves cannot be lost as absent")
        if reason in (Reason.RESIGNATION, Reason.ILLEGAL_MOVE) or (
            reason == Reason.TIME and (last_try or not unbegun)
        ):
            self._check_last_try(last_try)

    def _check_last_try(self, last_try: MoveEntry | None) -> None:
        seat, reason = self.position.to_move, self._game["reason"]
        if last_try is None:
            raise Disagreement(f"it has no last_try to show the {reason}")
        if self._is_drawn_on_time() and self._game["result"] != "draw":
            raise Disagreement(f"it is a draw, since {SEATS[1 - seat]} has too little left to win")
        if last_try["seat"] != seat or self._game["result"] == SEATS[seat]:
            raise Disagreement(f"only {SEATS[seat]}, who was to move, can have lost by {reason}")
        if self._overran(seat, last_try) != (reason == Reason.TIME):
            verdict = "within" if reason == Reason.TIME else "over"
            raise Disagreement(
                f"the last turn took {last_try['elapsed_ms']} ms, which is {verdict} its time"
            )
        if reason == Reason.ILLEGAL_MOVE:
            try:
                try_move(self._rules, self.position, last_try["text"])
            except MoveError:
                return
            raise Disagreement(f"the refused move {last_try['text'][:40]!r} is legal")

    def _made_progress(self, moves: int) -> bool:
        return self._version >= 2 and self.position.made_progress(moves)

    def _is_drawn_on_time(self) -> bool:
        has_flagged = self._game["reason"] == Reason.TIME and "last_try" in self._game
        opponent = 1 - self.position.to_move
        return self._version >= 2 and has_flagged and not self.position.can_win(opponent)

    def _overran(self, seat: int, move: MoveEntry) -> bool:
        return _micros(move["elapsed_ms"]) > self._terms[seat].allowance(self._clocks[seat])


def _terms(entry: ClockEntry) -> Terms:
    watchdog = min(abs(entry.get("watchdog", 60)), 1e9)
    return Terms("", TimeControl.parse(entry["time"]), entry["margin_ms"], watchdog=watchdog)


def _micros(milliseconds: float) -> int:
    return round(max(-1e15, min(milliseconds, 1e15)) * 1000)
