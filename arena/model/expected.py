"""The program that a bot must still be, as plain data that goes to a worker with each game."""

from typing import NamedTuple

Stamp = tuple[int, int, int] | None
"""It changes whenever a file is written or replaced, and is None if there is no such file."""


class ExpectedFile(NamedTuple):
    name: str
    path: str
    hash: str
    stamp: Stamp
    """The stamp that the file had when its hash was taken."""


class Expected(NamedTuple):
    files: tuple[ExpectedFile, ...] = ()
    version: str | None = None
    """What its `hello` must say, if that is known."""
    markers: tuple[tuple[str, Stamp], ...] = ()
    """Files that keep their stamps for as long as the bot's build is in the cache."""
    sealed: str = ""
    """The folder of its cached build, if it runs from there."""


class Change(NamedTuple):
    """How a bot differs from the program that was expected."""

    words: str
    """They follow the bot's name."""
    is_the_cache: bool = False
    """Whether its build was lost, which building it again will mend."""
