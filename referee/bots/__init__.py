"""Launched bots: starting one, and keeping several running between games."""
