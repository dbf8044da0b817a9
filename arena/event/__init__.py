"""The event file: its keys, how it is read, and the event that it describes."""
