"""Keeps rendered pages, so that a page's cost does not grow with the number of its readers."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache

_REST = 9
"""A page is served again for this many times as long as it took to render."""
_MAX_AGE = 3
"""The longest that a page is served again without a check for changes, in seconds."""
_KEPT_PAGES = 64


@dataclass
class _Copy:
    html: str = ""
    version: object = None
    checked_at: float = 0
    next_check: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class PageCache:
    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._copy_of = lru_cache(_KEPT_PAGES)(lambda key: _Copy())

    def get(self, key: Hashable, version: Callable[[], object], render: Callable[[], str]) -> str:
        """Renders the page only if `version` gives another value than it did the last time."""
        copy = self._copy_of(key)
        # While one thread renders, the others serve a recent copy rather than wait.
        is_recent = bool(copy.html) and self._now() < copy.checked_at + _MAX_AGE
        if copy.lock.acquire(blocking=not is_recent):
            try:
                if self._now() >= copy.next_check:
                    started = time.thread_time()
                    if (latest := version()) != copy.version:
                        copy.html, copy.version = render(), latest
                    rest = min(_REST * (time.thread_time() - started), _MAX_AGE)
                    copy.checked_at = self._now()
                    copy.next_check = copy.checked_at + rest
            finally:
                copy.lock.release()
        return copy.html
