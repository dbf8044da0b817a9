"""`python -m sample_bots NAME` runs a sample bot."""

import gc
import sys
from importlib import import_module

from referee.client import run

_MODULES = {"random": "random_bot", "greedy": "greedy", "search": "search"}
_MODULES |= {"level1": "levels", "level2": "levels", "mcts": "mcts"}

if len(sys.argv) != 2 or (name := sys.argv[1]) not in _MODULES:
    sys.exit(f"usage: python -m sample_bots {'|'.join(_MODULES)}")
run(getattr(import_module(f"sample_bots.{_MODULES[name]}"), name.title())())
gc.freeze()  # the arena waits for the exit, and a last collection would be most of it
