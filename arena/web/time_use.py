"""How a bot spends its time."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean, median
from typing import NamedTuple

from arena.model.record import LoggedGame

SAMPLE = 100
"""How many of a bot's latest games are read. The limit keeps its page quick in a large event."""


class TimeUse(NamedTuple):
    games: int
    median_ms: float
    mean_ms: float
    longest_ms: float
    longest_at: tuple[str, int]
    """The game's id, and the move's number."""
    by_move_ms: list[float]
    """The mean time of the bot's first move in a game, of its second, and so on."""


def time_use(name: str, games: Iterable[LoggedGame]) -> TimeUse | None:
    """Leaves out the opening's moves, which no bot thought about."""
    by_move: defaultdict[int, list[float]] = defaultdict(list)
    longest = []
    for game in games:
        seat, start = int(game["second"] == name), game["opening_moves"]
        own = [
            (move["elapsed_ms"], (game["id"], number))
            for number, move in enumerate(game["moves"][start:], start + 1)
            if move["seat"] == seat
        ]
        for index, (elapsed, _) in enumerate(own):
            by_move[index].append(elapsed)
        longest += [max(own)] if own else []
    if not longest:
        return None
    times = [elapsed for each in by_move.values() for elapsed in each]
    means = [fmean(each) for each in by_move.values()]
    return TimeUse(len(longest), median(times), fmean(times), *max(longest), means)
