"""From results to numbers. docs/reference/ratings.md gives the methods."""

from typing import Literal

Bound = Literal["lower", "upper"]
"""Which end of an interval the games determine, when they determine only one."""
Prior = float | Literal["field"]
"""How many drawn games to add for each bot, or `field` if results decided the pairings."""
DEFAULT_PRIOR = 1.0
Z95 = 1.959964
"""Standard deviations on each side of a 95% interval."""
MAX_ANCHOR = 5000
