"""Warns of a bot that is not paused, and uses much processor time on its opponents' turns."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from arena.model.notice import Notice
from referee.bots.out_of_turn import OutOfTurn

_LEAST_SECONDS = 0.5
_LEAST_SHARE = 0.15
"""Of the time watched. A busy bot gets more, even on a core that several others want."""


class OutOfTurnWarnings:
    def __init__(self, warn_once: Callable[[Notice], None]) -> None:
        self._warn_once = warn_once
        self._totals = defaultdict[str, OutOfTurn](OutOfTurn)

    def add(self, names: Sequence[str], seats: Sequence[OutOfTurn]) -> None:
        for name, seat in zip(names, seats, strict=False):
            total = self._totals[name]
            total.used += seat.used
            total.watched += seat.watched
            if total.used >= max(_LEAST_SECONDS, _LEAST_SHARE * total.watched):
                self._warn_once(_notice(name, total))


def _notice(name: str, total: OutOfTurn) -> Notice:
    text = f"{name} used much processor time out of turn, which may have slowed its opponents."
    detail = (
        f"It used at least {total.used:.1f} s in {total.watched:.1f} s of their turns. "
        "sandbox = true prevents that, and ponder = true allows it."
    )
    return Notice(name, text, detail)
