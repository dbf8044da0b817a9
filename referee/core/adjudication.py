"""Ends a game early, when the bots' scores say how it ends or it has gone on too long."""

import math
from collections.abc import Callable, Sequence
from typing import NotRequired

from typing_extensions import TypedDict  # pydantic cannot check the one in `typing`

from referee.games.interface import SEATS, Outcome


class ScoreBound(TypedDict):
    score: float
    moves: int
    """For how many of its own moves in a row each side's score must meet the bound."""


class Resigning(ScoreBound):
    one_sided: NotRequired[bool]
    """The loser's own scores are enough."""
    any_sign: NotRequired[bool]
    """Both sides' scores must be that far from level, either way, and the mover's must be below."""


class Drawing(ScoreBound):
    after: int
    """How many moves must have been played first, by both sides and including the opening."""
    from_move_one: NotRequired[bool]
    """`after` also counts the moves that led to the start position."""


class Adjudication(TypedDict):
    resign: NotRequired[Resigning]
    draw: NotRequired[Drawing]
    max_moves: NotRequired[int]
    max_moves_after_opening: NotRequired[int]


class Adjudicator:
    """Follows one game."""

    def __init__(
        self,
        terms: Adjudication,
        evens: Sequence[float],
        made_progress: Callable[[int], bool] = lambda _: False,
        moves_before: int = 0,
    ) -> None:
        """`evens` has each seat's score for a level game. The rest are as in Position."""
        self._made_progress = made_progress
        self._moves_before = moves_before
        self._terms = terms
        self._evens = evens
        self._ahead, self._behind, self._decided, self._level = [0, 0], [0, 0], [0, 0], [0, 0]
        self._judged = 0

    def judge(
        self, played: int, seat: int, score: float | None, mate: int | None
    ) -> Outcome | None:
        """Call this for each move of a bot. `played` counts the game's moves, including it."""
        # A move without a score is on neither side of any bound, and so ends each run.
        lead = math.inf * mate if mate else math.nan if score is None else score - self._evens[seat]
        terms = self._terms
        self._judged += 1
        if (resign := terms.get("resign")) and (outcome := self._resigned(resign, seat, lead)):
            return outcome
        if (draw := terms.get("draw")) and self._is_drawn(draw, played, seat, lead):
            return Outcome(None, "both sides' scores said that the game is level")
        if played >= terms.get("max_moves", math.inf):
            return Outcome(None, f"the game reached the limit of {terms['max_moves']:,} moves")
        if self._judged >= terms.get("max_moves_after_opening", math.inf):
            words = f"the game reached the limit of {self._judged:,} moves after the opening"
            return Outcome(None, words)
        return None

    def _resigned(self, terms: Resigning, seat: int, lead: float) -> Outcome | None:
        ahead, behind, decided, moves = self._ahead, self._behind, self._decided, terms["moves"]
        ahead[seat] = ahead[seat] + 1 if lead >= terms["score"] else 0
        behind[seat] = behind[seat] + 1 if lead <= -terms["score"] else 0
        decided[seat] = decided[seat] + 1 if ahead[seat] or behind[seat] else 0
        if terms.get("one_sided") or terms.get("any_sign"):
            run = behind[seat] if terms.get("one_sided") else min(decided)
            is_lost = behind[seat] and run >= moves
            return (
                Outcome(1 - seat, f"{SEATS[seat]}'s score said that it loses") if is_lost else None
            )
        for winner in (0, 1):
            if ahead[winner] >= moves and behind[1 - winner] >= moves:
                return Outcome(winner, f"both sides' scores said that {SEATS[winner]} wins")
        return None

    def _is_drawn(self, terms: Drawing, played: int, seat: int, lead: float) -> bool:
        self._level[seat] = self._level[seat] + 1 if abs(lead) <= terms["score"] else 0
        return (
            min(self._level) >= terms["moves"]
            and played + (self._moves_before if terms.get("from_move_one") else 0) >= terms["after"]
            # A move that makes progress is itself the first of the new count.
            and not self._made_progress(2 * terms["moves"] - 1)
        )
