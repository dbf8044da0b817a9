"""NumPy without its pool of spinning threads, which would take cores from the bots."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy  # noqa: F401 - the controller finds only the libraries that are loaded

# Importing threadpoolctl sets this variable, which every bot would then inherit.
_VARIABLE = "KMP_DUPLICATE_LIB_OK"
_was_set = _VARIABLE in os.environ
from threadpoolctl import ThreadpoolController  # noqa: E402

if not _was_set:
    os.environ.pop(_VARIABLE, None)

_POOLS = ThreadpoolController()
_LOCK = threading.RLock()
"""The limit is the whole process's, so fits that overlapped would restore each other's."""


@contextmanager
def one_thread() -> Iterator[None]:
    """Limits NumPy to one thread, and then restores the program's setting. Also a decorator."""
    with _LOCK, _POOLS.limit(limits=1, user_api="blas"):
        yield
