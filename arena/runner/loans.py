"""Lends the core of a run's first slot to other work, between two of its games."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from arena.waiting import Check


@dataclass(frozen=True)
class _Loan:
    granted: threading.Event = field(default_factory=threading.Event)
    returned: threading.Event = field(default_factory=threading.Event)


class Loans:
    """It may outlast a run. Between runs, its owner calls `lend`, or borrowers wait."""

    def __init__(self) -> None:
        self._asked = queue.SimpleQueue[_Loan]()
        self._out: _Loan | None = None

    @contextmanager
    def borrow(self, check: Check) -> Iterator[None]:
        """For any other thread. Within it, nothing else is played on that core."""
        self._asked.put(loan := _Loan())
        try:
            while not loan.granted.wait(0.1):
                check()
            yield
        finally:
            loan.returned.set()

    @property
    def is_out(self) -> bool:
        return bool(self._out and not self._out.returned.is_set())

    def lend(self) -> bool:
        """Call it while the core is idle. Says whether it is away.

        After each loan the owner has one turn, so borrowers cannot stop its games.
        """
        if self._out is None and not self._asked.empty():
            self._out = self._asked.get()
            self._out.granted.set()
        elif not self.is_out:
            self._out = None
        return self._out is not None
