"""Moves as people write them: reading them, and refereeing them."""
