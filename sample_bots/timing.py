"""How a bot shares out its clock."""

import math

from referee.client import Turn

_RESERVE_MS = 10
"""Never spent: the reply has yet to travel, and the machine may be busy."""


def fair_share_ms(turn: Turn) -> float:
    """This move's part of the clock, with what the move earns. Infinite with no clock."""
    if not turn.budget_ms:
        return math.inf
    share = turn.clock_ms / (turn.moves_to_go or 40) + turn.increment_ms + turn.delay_ms
    return min(share, turn.budget_ms)


def thinking_seconds(turn: Turn) -> float:
    """As much of the share as is safe for a bot that can stop at any moment."""
    if not turn.budget_ms:
        return math.inf
    # An increment comes only after the move, so it must not tempt the bot to empty its clock.
    most = turn.budget_ms if turn.moves_to_go == 1 else turn.delay_ms + turn.clock_ms / 2
    return max(0.0, min(0.9 * fair_share_ms(turn), 0.8 * most - _RESERVE_MS)) / 1000
