"""How a long wait is ended from outside."""

from collections.abc import Callable

Check = Callable[[], None]
"""Called several times a second during a wait. If it raises, the work is ended."""
