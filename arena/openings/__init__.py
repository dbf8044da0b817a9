"""The positions from which pairs begin: random ones, or those of a book."""
