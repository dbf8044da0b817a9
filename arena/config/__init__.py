"""From an event file, flags or Python's arguments to a checked Event."""
