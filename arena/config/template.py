"""Event files that the arena writes: the one from `arena init`, and the demo's."""

import json
import secrets
import shlex
from collections.abc import Mapping

from arena.config.samples import GAMES
from arena.errors import BadInput
from referee.core.draws import needs_secret
from referee.games import OptionValue, Rules
from referee.games.registry import registered_names

_STARTER = """\
# Play this event with:  arena run {file}
# The same command resumes it. Only game, and each bot's name and command, are required.
name = "My league"
game = {game}
{options}

# format = "swiss"  # round-robin (the default), gauntlet, swiss, knockout or ladder
pairs = 10          # for each two bots; a pair is two games from one opening, seats swapped
time = "10+0.1"     # seconds: 60, 10+0.1, 1:30+2, 40/60, 60d2 (delay), 0.5/move or none
margin_ms = 25      # how far a clock may be overdrawn
{openings}seed = {seed:<12} # decides the openings; give each event its own
# concurrency = 2   # games at once; the default is one for each usable core
# sandbox = true    # for other people's programs; needs bubblewrap

[[bots]]
{first_bot}

[[bots]]
name = "random"
command = "sample:random"

# Your own bot. Paths start from this file's folder.
# [[bots]]
# name = "mine"
# command = "python mine.py"   # or a list: ["./my bot", "--fast"]
# transport = "grpc"           # or json, pipe, uci or gtp, on standard streams
# time = "5+0.05"              # time odds
# nodes = 1000                 # a search budget, sent with every turn
# params = {{ depth = 3 }}       # sent with every game

# A bot on its author's machine. Make its secret with:  arena token add {file} visitor
# [[bots]]
# name = "visitor"
# remote = true
"""

_OPENINGS = """\
opening_moves = 2   # seeded random moves; or, in its place, openings = "book.txt"
"""
_GREEDY = """\
name = "greedy"
command = "sample:greedy"   # sample:random, sample:greedy or sample:search"""
_RANDOM = 'name = "another"\ncommand = "sample:random"'
_MCTS = 'name = "mcts"\ncommand = "sample:mcts"'
_ENGINES = {
    "chess": 'name = "stockfish"\ncommand = "stockfish"\ntransport = "uci"',
    "go": """\
name = "gnugo"
command = "gnugo --mode gtp --chinese-rules --capture-all-dead --positional-superko"
transport = "gtp"
time = "none"
params = { level = 1 }""",
}

_DEMO = """\
name = "Demo league"
game = "{game}"
{options}
pairs = 8
time = "10+0.1"

[[bots]]
name = "search-10-nodes"
command = "sample:search"
nodes = 10

[[bots]]
name = "greedy"
command = "sample:greedy"

[[bots]]
name = "greedy-1-node"
command = "sample:greedy"
nodes = 1

[[bots]]
name = "random"
command = "sample:random"
"""


def starter(file: str, game: str, rules: Rules) -> str:
    other = _MCTS if rules.can_be_searched else _RANDOM
    first_bot = _GREEDY if game in GAMES else _ENGINES.get(game, other)
    # In OpenSpiel, the default of one option may follow from another.
    options = options_line({} if game.startswith("openspiel:") else rules.options)
    seed, openings = secrets.randbelow(10**9), "" if needs_secret(rules) else _OPENINGS
    return _STARTER.format(
        file=file,
        game=json.dumps(game, ensure_ascii=False),
        options=options,
        first_bot=first_bot,
        seed=seed,
        openings=openings,
    )


def demo(game: str, rules: Rules) -> str:
    if game not in registered_names():
        raise BadInput(
            f"the demo's bots do not play {game}; start with: arena init --game {shlex.quote(game)}"
        )
    small = {"size": 9} if game.endswith("quadrex") else {}
    return _DEMO.format(game=game, options=options_line(rules.options | small))


def options_line(options: Mapping[str, OptionValue]) -> str:
    pairs = ", ".join(f"{name} = {json.dumps(value)}" for name, value in options.items())
    return f"options = {{ {pairs} }}"
