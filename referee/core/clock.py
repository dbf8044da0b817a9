"""Time controls, a seat's clock, and the stopwatch that leaves out the referee's own stalls.

Nothing here reads the time: callers pass it in. Times are whole microseconds, so that a log's
clock arithmetic can be checked exactly.
"""

import re
from dataclasses import dataclass
from decimal import Decimal

TICK = 5_000
"""While it waits for a bot, the referee looks at the time this often."""
STALL = 15_000
"""A longer gap between two looks means that the referee itself was not running."""
GRACE = 5_000
"""The time that a move may take without debt once the clock is empty.

Even an instant answer has to travel, and the referee cannot see its own lateness within one TICK.
"""
MAX_SECONDS = 7 * 24 * 3600
"""Keeps every time within the protocol's 32-bit milliseconds."""

_MAX = MAX_SECONDS * 1_000_000
_SECONDS = r"(?:[0-9]{1,9}(?:\.[0-9]{0,6})?|\.[0-9]{1,6})"
_CONTROL = re.compile(
    rf"(?:(?P<moves>[0-9]{{1,6}})/)?(?:(?P<minutes>[0-9]{{1,6}}):)?(?P<base>{_SECONDS})"
    rf"(?:\+(?P<increment>{_SECONDS})|d(?P<delay>{_SECONDS})|(?P<per_move>/move))?"
)


@dataclass(frozen=True)
class TimeControl:
    text: str
    base: int = 0
    """The time on the clock at the start; 0 means no clock."""
    increment: int = 0
    delay: int = 0
    period: int = 0
    """The moves after which `base` is added again; 0 means never."""
    per_move: bool = False

    @classmethod
    def parse(cls, text: str) -> "TimeControl":
        """Raises ValueError."""
        text = text.strip()
        compact = re.sub(r"\s*([+/d])\s*", r"\1", text[:100].lower())
        if compact == "none":
            return cls(text)
        found = _CONTROL.fullmatch(compact)
        if not found or len(text) > 100 or (found["moves"] and found["per_move"]):
            raise ValueError(
                f"{text[:40]!r} is not a time control; "
                "write seconds, as in 60, 10+0.1, 1:30+2, 40/60, 60d2, 0.5/move or none"
            )
        minutes, base, increment, delay = (
            int(Decimal(found[part] or 0) * 1_000_000)
            for part in ("minutes", "base", "increment", "delay")
        )
        base += 60 * minutes
        if base < 1000:
            raise ValueError(
                f"{text!r} starts the clock below 0.001 seconds; for no clock, use none"
            )
        if max(base, increment, delay) > _MAX:
            raise ValueError(f"{text!r} is longer than the limit of 7 days")
        if found["moves"] and not int(found["moves"]):
            raise ValueError(f"{text!r} repeats after 0 moves")
        return cls(text, base, increment, delay, int(found["moves"] or 0), bool(found["per_move"]))


class Clock:
    """One seat's time in one game."""

    def __init__(self, control: TimeControl, grace: int | None = None) -> None:
        """The part of an overrun beyond `grace` becomes debt. If `grace` is None, none does."""
        self.control = control
        self._grace = grace
        self.left = control.base
        self.debt = 0
        """Overruns that have yet to be repaid. While there are any, `left` is 0."""
        self.moves_to_go = 1 if control.per_move else control.period
        self.budget = control.base + control.delay
        """The most the next move may take, without the margin; 0 when there is no clock."""

    def charge(self, elapsed: int) -> None:
        """Takes one move off the clock, and adds what the move earns."""
        control = self.control
        if control.per_move or not control.base:
            return
        # This runs for every move, and comparisons are faster than min and max.
        left = self.left - elapsed + control.delay if elapsed > control.delay else self.left
        if left <= 0:
            left = 0 if self._grace is None else min(left - self.debt + self._grace, 0)
            self.debt = 0
        left += control.increment
        if control.period:
            self.moves_to_go -= 1
            if not self.moves_to_go:
                self.moves_to_go = control.period
                left += control.base
        if left < 0:
            left, self.debt = 0, -left
        self.left = left if left < _MAX else _MAX
        budget = self.left + control.delay
        self.budget = budget if budget > 1000 else 1000


class Stopwatch:
    """Times one wait for a bot. Call `look` every TICK, and when the answer comes.

    An answer may have come at any moment of a stall, so none of a stall is charged.
    """

    __slots__ = ("_last", "elapsed", "lag", "stall")

    def __init__(self, now: int) -> None:
        self.restart(now)

    def restart(self, now: int) -> None:
        self._last = now
        self.elapsed = 0
        """The time charged to the bot."""
        self.stall = 0
        """The time for which the referee stalled, which is not charged."""
        self.lag = 0
        """The worst lateness of a look that was too small to count as a stall."""

    def overlap(self, now: int) -> None:
        """Begins another wait, which adds nothing until it has lasted longer than `elapsed`."""
        self._last = now + self.elapsed

    def look(self, now: int) -> int:
        if now < self._last:  # in an overlap, or the answer was read before its turn was sent
            return self.elapsed
        gap, self._last = now - self._last, now
        if gap <= STALL:
            self.elapsed += gap
            if gap - TICK > self.lag:
                self.lag = gap - TICK
        else:
            # Each stall after the first is charged one tick. Otherwise, on a machine that
            # always stalls, a hung bot would never run out of time.
            charged = TICK if self.stall else 0
            self.elapsed += charged
            self.stall += gap - charged
        return self.elapsed
