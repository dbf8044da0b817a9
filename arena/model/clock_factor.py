"""Clocks for a machine that is slower or faster than the event's `reference_speed`."""

from functools import lru_cache

from referee.core.clock import MAX_SECONDS, TimeControl

MIN_FACTOR, MAX_FACTOR = 0.1, 10
"""Beyond these, the reference is a mistake or the machine is unwell."""


@lru_cache
def scaled(control: TimeControl, factor: float) -> TimeControl:
    """To the millisecond. Stored games are checked against its text, which must never change."""

    def seconds(microseconds: int) -> str:
        ms = min(max(round(microseconds * factor / 1000), 1), MAX_SECONDS * 1000)
        return f"{ms / 1000:.3f}".rstrip("0").rstrip(".")

    if not control.base:
        return control
    text = f"{control.period}/" * bool(control.period) + seconds(control.base)
    if control.increment:
        text += f"+{seconds(control.increment)}"
    if control.delay:
        text += f"d{seconds(control.delay)}"
    return TimeControl.parse(text + "/move" * control.per_move)
