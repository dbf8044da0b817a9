"""Consoles on which text from users and bots is never taken for markup."""

import sys

from rich.console import Console


def console(*, stderr: bool = False) -> Console:
    # In a file or a pipe, nothing is wrapped or cut to fit a width.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 1000
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)
