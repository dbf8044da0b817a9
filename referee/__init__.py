"""Referees one game at a time, and knows nothing of events.

`referee.client`, `referee.games` and `referee.v1` are public. Every other module is private.
"""
