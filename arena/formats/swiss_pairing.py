"""Pairs one Swiss round, as the cheapest perfect matching.

The costs must never change: a stored event's rounds are worked out again from its results.
"""

import random
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

# Each kind of cost outweighs any sum of the kinds below it, for 1,000 bots and 100 rounds.
_REMATCH = 1 << 104
_BYE = 1 << 88
_GAP = 1 << 60
_LOT = 1 << 50
"""A seeded lot leaves one cheapest matching, so the library's own choice among equals, which
another release might make differently, decides nothing."""


class SwissRow(NamedTuple):
    name: str
    score: float
    byes: int
    opponents: tuple[str, ...]


@lru_cache(maxsize=128)
def pair_off(
    seed: int, round: int, table: tuple[SwissRow, ...]
) -> tuple[tuple[tuple[str, str], ...], tuple[str, ...]]:
    """The pairings, leaders first, and the bot with the bye if there is one."""
    import rustworkx

    lots = random.Random(f"swiss {seed} {round}")
    bots = sorted(table, key=lambda bot: (-bot.score, bot.name))
    costs = [
        (
            a,
            b,
            _REMATCH * one.opponents.count(other.name)
            + _GAP * int(2 * (one.score - other.score)) ** 2,
        )
        for (a, one), (b, other) in combinations(enumerate(bots), 2)
    ]
    nobody = len(bots)
    if len(bots) % 2:
        fewest = min(bot.byes for bot in bots)
        costs += [
            (a, nobody, _BYE * int(2 * bot.score))
            for a, bot in enumerate(bots)
            if bot.byes == fewest
        ]
    graph: rustworkx.PyGraph[int, int] = rustworkx.PyGraph()
    graph.add_nodes_from(range(nobody + 1))
    graph.add_edges_from([(a, b, -cost - int(lots.random() * _LOT)) for a, b, cost in costs])
    matching = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    matched = sorted(map(sorted, matching))
    return (
        tuple((bots[a].name, bots[b].name) for a, b in matched if b != nobody),
        tuple(bots[a].name for a, b in matched if b == nobody),
    )
