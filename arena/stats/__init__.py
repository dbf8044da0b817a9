"""From results to numbers. docs/reference/ratings.md gives the methods."""

from typing import Literal

Bound = Literal["lower", "upper"]
"""The one end of an interval that the games set."""
Prior = float | Literal["field"]
"""Drawn games added for each bot; or `field`, for bots that were paired by their results."""
DEFAULT_PRIOR = 1.0
Z95 = 1.959964
"""Standard deviations on each side of a 95% interval."""
MAX_ANCHOR = 5000
