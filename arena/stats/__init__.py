"""From results to numbers. docs/ratings.md gives the methods."""

Z95 = 1.959964
"""Standard deviations on each side of a 95% interval."""
MAX_ANCHOR = 5000
