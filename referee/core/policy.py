"""The weights that a bot gives to the moves of a position, as they are logged."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from heapq import nlargest
from typing import NamedTuple

from referee.games.interface import tidy

MAX_POLICY = 512


class Policy(NamedTuple):
    weights: dict[str, float]
    """The legal moves' weights, the heaviest first. All are above 0."""
    error: str
    """The first thing that was wrong, if any was."""


def checked_policy(sent: Mapping[str, float], legal_moves: Iterable[str]) -> Policy:
    """Leaves out bad entries. They cost the bot nothing, since only its move is judged."""
    legal, weights, error = set(legal_moves), defaultdict[str, float](float), ""
    for text in sorted(sent):  # a map has no order, and the log must not vary
        move, weight = text if text in legal else tidy(text), sent[text]
        if move not in legal:
            error = error or f"{text[:40]!r} is not a legal move"
        elif not 0 <= weights[move] + weight < math.inf or weight < 0:
            error = error or f"{move} has the weight {weight:g}"
        else:
            weights[move] += weight
    heaviest = nlargest(MAX_POLICY, weights, key=weights.__getitem__)
    return Policy({move: weights[move] for move in heaviest if weights[move]}, error)
