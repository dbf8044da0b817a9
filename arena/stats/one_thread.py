"""NumPy without its pool of spinning threads, which would take cores from the bots."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy  # noqa: F401 - the controller finds only the libraries that are loaded
from threadpoolctl import ThreadpoolController

_POOLS = ThreadpoolController()
_LOCK = threading.RLock()
"""The limit is the whole process's, so fits that overlapped would restore each other's."""


@contextmanager
def one_thread() -> Iterator[None]:
    """Afterwards, the program has its own setting back. Also a decorator."""
    with _LOCK, _POOLS.limit(limits=1, user_api="blas"):
        yield
