"""`python -m sample_bots NAME` runs a sample bot."""

import sys

from referee.client import Bot, run
from sample_bots.greedy import Greedy
from sample_bots.random_bot import Random
from sample_bots.search import Search

_BOTS: dict[str, type[Bot]] = {"random": Random, "greedy": Greedy, "search": Search}

if len(sys.argv) != 2 or sys.argv[1] not in _BOTS:
    sys.exit(f"usage: python -m sample_bots {'|'.join(_BOTS)}")
run(_BOTS[sys.argv[1]]())
