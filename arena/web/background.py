"""The threads that keep a site's pages up to date, so that no request waits for slow work."""

import time
from collections.abc import Callable, Iterable

from arena import log
from arena.errors import in_words

Step = Callable[[], None]

_REST = 9
"""A thread rests this many times as long as it worked, because the bots need the cores."""
_LONGEST_REST = 10


def repeat(
    steps: Callable[[], Iterable[Step]],
    pause: float = 0.25,
    sleep: Callable[[float], None] = time.sleep,
) -> None:
    """Runs the steps over and over. A step that fails is logged once, and is tried again."""
    failures: dict[Step, str] = {}
    while True:
        started = time.thread_time()
        for step in steps():
            try:
                step()
                failures.pop(step, None)
            except Exception as error:
                if (why := in_words(error)) != failures.get(step):
                    log.warning("site_error", f"the site is not up to date, and tries again: {why}")
                failures[step] = why
        sleep(min(max(pause, _REST * (time.thread_time() - started)), _LONGEST_REST))
