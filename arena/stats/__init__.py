"""From results to numbers. docs/ratings.md gives the methods."""
