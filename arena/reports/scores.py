"""Bots' scores, in their game's own terms."""

from collections.abc import Sequence

from arena.model.record import MoveEntry, ScaleEntry
from referee.games import Rules


def as_its_game_shows(rules: Rules, move: MoveEntry, scales: Sequence[ScaleEntry | None]) -> str:
    """The move's score. Empty if it has none, or if the game has no way to show such a score."""
    if (seat := move["seat"]) is None:
        return ""
    if "mate" in move:
        return rules.show_mate(seat, move["mate"])
    has_no_bound = "score" in move and scales[seat] == {"even": 0}
    return rules.show_score(seat, move["score"]) if has_no_bound else ""
