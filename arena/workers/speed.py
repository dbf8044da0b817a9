"""How fast this machine is, and what that makes of an event's clocks.

The work is bzip2's: integers and branches, like a search. It is the same code under any Python,
and runs outside the interpreter's lock, so threads can load every core.
"""

import random
import time
from concurrent.futures import ThreadPoolExecutor

from arena.errors import CannotRun
from arena.model.clock_factor import MAX_FACTOR, MIN_FACTOR

_SECONDS = 1.0
_BLOCK = 100_000


def measure_speed(at_once: int) -> float:
    """Returns the blocks that one thread compresses in a second, with `at_once` threads running.

    Games that are played at once slow each other in the same way. Raises CannotRun.
    """
    try:
        import bz2
    except ImportError:
        raise CannotRun("the machine's Python lacks bz2, by which its speed is measured") from None

    draw = random.Random(0).random
    block = bytes(int(64 * draw() * draw()) for _ in range(_BLOCK))

    def work(_: int) -> float:
        began, blocks = time.monotonic(), 0
        while (spent := time.monotonic() - began) < _SECONDS:
            bz2.compress(block, 1)
            blocks += 1
        return blocks / spent

    with ThreadPoolExecutor(at_once) as threads:
        return sum(threads.map(work, range(at_once))) / at_once


def clock_factor(reference: float, speed: float) -> float:
    """Raises CannotRun."""
    factor = round(reference / speed, 2)
    if not MIN_FACTOR <= factor <= MAX_FACTOR:
        raise CannotRun(
            f"the machine's speed is {speed:.1f} and reference_speed is {reference:g}, "
            f"but clocks are multiplied only by {MIN_FACTOR} to {MAX_FACTOR}"
        )
    return factor


def speed_in_words(speed: float, factor: float | None) -> str:
    clocks = f", so its clocks are multiplied by {factor:g}" if factor else ""
    return f"has a speed of {speed:.1f}{clocks}."
