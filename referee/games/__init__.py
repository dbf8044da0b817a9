"""The rules of the games, and the interface through which another package adds one.

>>> position = load_rules("quadrex", {"size": 3}).start()
>>> position.play("B2")
'b2'
>>> position.board()
['...', '.x.', '...']
"""

from referee.games.chance import random_move
from referee.games.encoding import Encoding
from referee.games.interface import (
    CHANCE,
    IllegalMove,
    MoveError,
    Option,
    OptionValue,
    Outcome,
    Position,
    Rules,
    RulesError,
    UnreadableMove,
)
from referee.games.registry import game_names, load_rules

__all__ = [
    "CHANCE",
    "Encoding",
    "IllegalMove",
    "MoveError",
    "Option",
    "OptionValue",
    "Outcome",
    "Position",
    "Rules",
    "RulesError",
    "UnreadableMove",
    "game_names",
    "load_rules",
    "random_move",
]
