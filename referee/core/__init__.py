"""One game without I/O: its clocks, its state, and the order of a bot's messages."""
