"""Plays an event: a coordinator that owns the store, and a worker for each game at once."""
