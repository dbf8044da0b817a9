"""Quarena from Python: run events and matches, read their results, and rate games.

The names here are public, and docs/reference/python.md describes them. The modules within are
private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from arena.errors import ArenaError

if TYPE_CHECKING:
    from arena.api import rate, run_event, run_match
    from arena.results import open_results

__all__ = ["ArenaError", "open_results", "rate", "run_event", "run_match"]


def __getattr__(name: str) -> object:
    """Loads on first use, since every command and every worker process imports this package."""
    if name not in __all__:
        raise AttributeError(f"module 'arena' has no attribute {name!r}")
    return getattr(import_module("arena.results" if name == "open_results" else "arena.api"), name)


def __dir__() -> list[str]:
    return __all__
