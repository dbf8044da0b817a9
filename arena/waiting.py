"""No wait is silent: a step that takes long says what it is."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Note = Callable[[str], None]
"""Takes a message for the user. Any thread may call it."""
Check = Callable[[], None]
"""Called several times a second during a wait. If it raises, the work is ended."""

_SECONDS = 1.5


@contextmanager
def announced(words: str, note: Note) -> Iterator[None]:
    timer = threading.Timer(_SECONDS, note, [f"{words}..."])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
