"""Ends a game early, when both bots' scores agree on its result or it has gone on too long."""

import math
from collections.abc import Callable, Sequence
from typing import NotRequired

from typing_extensions import TypedDict  # pydantic cannot check the one in `typing`

from referee.games.interface import SEATS, Outcome


class Resigning(TypedDict):
    score: float
    moves: int
    """For how many of its own moves in a row each side's score must meet the bound."""


class Drawing(Resigning):
    after: int
    """How many moves must have been played first, by both sides and including the opening."""


class Adjudication(TypedDict):
    resign: NotRequired[Resigning]
    draw: NotRequired[Drawing]
    max_moves: NotRequired[int]


class Adjudicator:
    """Follows one game."""

    def __init__(
        self,
        terms: Adjudication,
        evens: Sequence[float],
        made_progress: Callable[[int], bool] = lambda _: False,
    ) -> None:
        """`evens` has each seat's score for a level game. `made_progress` is as in Position."""
        self._made_progress = made_progress
        self._terms = terms
        self._evens = evens
        self._ahead, self._behind, self._level = [0, 0], [0, 0], [0, 0]

    def judge(
        self, played: int, seat: int, score: float | None, mate: int | None
    ) -> Outcome | None:
        """Call this for each move of a bot. `played` counts the game's moves, including it."""
        # A move without a score is on neither side of any bound, and so ends each run.
        lead = math.inf * mate if mate else math.nan if score is None else score - self._evens[seat]
        if resign := self._terms.get("resign"):
            ahead, behind, moves = self._ahead, self._behind, resign["moves"]
            ahead[seat] = ahead[seat] + 1 if lead >= resign["score"] else 0
            behind[seat] = behind[seat] + 1 if lead <= -resign["score"] else 0
            for winner in (0, 1):
                if ahead[winner] >= moves and behind[1 - winner] >= moves:
                    return Outcome(winner, f"both sides' scores said that {SEATS[winner]} wins")
        if draw := self._terms.get("draw"):
            self._level[seat] = self._level[seat] + 1 if abs(lead) <= draw["score"] else 0
            if (
                min(self._level) >= draw["moves"]
                and played >= draw["after"]
                # A move that makes progress is itself the first of the new count.
                and not self._made_progress(2 * draw["moves"] - 1)
            ):
                return Outcome(None, "both sides' scores said that the game is level")
        if played >= self._terms.get("max_moves", math.inf):
            return Outcome(
                None, f"the game reached the limit of {self._terms['max_moves']:,} moves"
            )
        return None
