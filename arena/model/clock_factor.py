"""Clocks for a machine that is slower or faster than the event's `reference_speed`."""

from functools import lru_cache

from referee.core.clock import MAX_SECONDS, TimeControl

MIN_FACTOR, MAX_FACTOR = 0.1, 10
"""Beyond these, the reference is a mistake or the machine is unwell."""


@lru_cache
def scaled(control: TimeControl, factor: float) -> TimeControl:
    """To the microsecond. Stored games are checked against its text, which must never change."""

    def seconds(microseconds: int, least: int = 1) -> str:
        made = min(max(round(microseconds * factor), least), MAX_SECONDS * 1_000_000)
        return f"{made / 1e6:.6f}".rstrip("0").rstrip(".")

    if not control.base:
        return control
    text = (f"{control.period}/" if control.period else "") + seconds(control.base, least=1000)
    if control.increment:
        text += f"+{seconds(control.increment)}"
    if control.delay:
        text += f"d{seconds(control.delay)}"
    return TimeControl.parse(f"{text}/move" if control.per_move else text)
