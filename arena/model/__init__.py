"""A game to play and a game that was played, as plain typed data."""
