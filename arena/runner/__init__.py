"""Plays an event: takes jobs from its schedule, gives them to workers, and stores the games."""
