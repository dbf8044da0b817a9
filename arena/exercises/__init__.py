"""Positions to learn our three games from, each with its proved answers and refutations."""

from arena.exercises.exercise import GAMES, GRADES, Attempt, Exercise, exercises_of

__all__ = ["GAMES", "GRADES", "Attempt", "Exercise", "exercises_of"]
