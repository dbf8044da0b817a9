"""NumPy without its pool of spinning threads, which would take cores from the bots.

The fits are too small to gain from a pool. The setting is read at import, and is then taken back,
so that it does not pass on to the bots.
"""

import os

_unset = "OPENBLAS_NUM_THREADS" not in os.environ
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

if _unset:
    del os.environ["OPENBLAS_NUM_THREADS"]

__all__ = ["NDArray", "np"]
