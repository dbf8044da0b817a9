"""From results to numbers. docs/ratings.md gives the methods."""

import os

# A pool of spinning threads would take cores from the bots, and the fits are too small to gain
# from one. The setting is read at import, and must not pass on to the bots.
if "OPENBLAS_NUM_THREADS" not in os.environ:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import numpy  # noqa: F401

    del os.environ["OPENBLAS_NUM_THREADS"]
