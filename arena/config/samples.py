"""The bots that `sample:NAME` stands for, and which of them can play on this machine."""

import os
import shlex
import shutil
import sys
from typing import NamedTuple

from referee.games import Rules


class Level(NamedTuple):
    number: int
    command: str
    nodes: int = 0
    """Its budget for each move, if it needs one to have a fixed strength."""


CHAMPION = "sample:champion"
MCTS = "sample:mcts"
LEVELS = tuple(Level(number, f"sample:level{number}") for number in range(1, 9))
SAMPLES = (
    *("sample:random", "sample:greedy", "sample:search", MCTS, CHAMPION),
    *(level.command for level in LEVELS),
)
NATIVE = {CHAMPION: (), **{level.command: (str(level.number),) for level in LEVELS[2:]}}
"""The samples that are the champion's program, which must be built, with their arguments."""
PROGRAM = "./champion"

GAMES = ("quadrex", "triangle-quadrex", "quitapon")
_PLAYOUTS = (20, 100, 500)
"""Those of `sample:mcts`, as the levels above the first of any other game."""
_FOR_ENGINES = ("chess", "go")
"""Random playouts say too little of these games, and take too long."""


def levels_for(game: str, rules: Rules) -> list[Level]:
    """The levels that can play the game on this machine, lowest first."""
    if game in GAMES:
        return [level for level in LEVELS if champion_plays(game) or level.command not in NATIVE]
    searches = enumerate(_PLAYOUTS if rules.can_be_searched and game not in _FOR_ENGINES else (), 2)
    return [Level(1, "sample:random"), *(Level(n, MCTS, nodes) for n, nodes in searches)]


def champion_plays(game: str) -> bool:
    """Whether the champion knows the game, and this machine can build the champion."""
    return game in GAMES and bool(compiler())


def compiler() -> list[str]:
    """The command that CXX gives, or else the usual C++ compiler. Empty if there is none."""
    chosen = shlex.split(os.environ.get("CXX", ""))
    for name, *arguments in [chosen] if chosen else [["c++"], ["g++"], ["clang++"]]:
        if path := shutil.which(name):
            return [os.path.abspath(path), *arguments]
    return []


def command_of(sample: str) -> tuple[str, ...]:
    """What starts a sample. A native sample's program is in the folder of its build."""
    if sample in NATIVE:
        return (PROGRAM, *NATIVE[sample])
    # -P: a file in the bot's folder must not stand in for a module of the same name.
    return (sys.executable, "-P", "-m", "sample_bots", sample.partition(":")[2])
