"""Games with no moves to compare, held as numbers and counted by kind: a million of them are
mostly the same few results between the same bots."""

from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from arena.model.record import Result
from arena.stats.tally import POINTS, Tally
from referee.core.reasons import FORFEITS, Reason

Numbers = NDArray[np.int64]

RESULTS = tuple(POINTS)
REASONS = (Reason.RULES, *FORFEITS)
_COLUMNS = 5


class Columns:
    """A row holds the numbers of the two bots, the result's and the reason's places in RESULTS and
    REASONS, and a hash of the pair, or 0 if there is none."""

    def __init__(self) -> None:
        self._rows = array("q")

    def add(self, *row: int) -> None:
        self._rows.extend(row)

    def add_many(self, rows: Numbers) -> None:
        self._rows.frombytes(rows.tobytes())

    def count_into(self, tally: Tally, names: Sequence[str]) -> None:
        first, second, result, reason, pair = (
            np.frombuffer(self._rows, np.int64).reshape(-1, _COLUMNS).T
        )
        shape = (len(names), len(names), len(RESULTS), len(REASONS))
        if not len(first):
            return
        kinds, kind = np.unique(
            np.ravel_multi_index((first, second, result, reason), shape), return_inverse=True
        )
        results = [
            Result("", "", names[one], names[other], RESULTS[how], REASONS[why])
            for one, other, how, why in np.transpose(np.unravel_index(kinds, shape)).tolist()
        ]
        can_pair = np.flatnonzero((pair != 0) & (reason != REASONS.index(Reason.ABSENT)))
        earlier, later = (
            can_pair[each] for each in _mates(first[can_pair], second[can_pair], pair[can_pair])
        )
        alone = np.bincount(np.delete(kind, np.append(earlier, later)))
        for number in np.flatnonzero(alone).tolist():
            tally.add_alike([results[number]], int(alone[number]))
        both, counts = np.unique(kind[earlier] * len(kinds) + kind[later], return_counts=True)
        for number, times in zip(both.tolist(), counts.tolist(), strict=True):
            tally.add_alike([results[each] for each in divmod(number, len(kinds))], times)


def _mates(first: Numbers, second: Numbers, pair: Numbers) -> tuple[Numbers, Numbers]:
    """The rows of each pair's two games. As in a `Tally`, a game is mated to the one before it of
    the same pair and bots, if that one had the seats swapped and has no mate yet."""
    key = pair ^ (np.minimum(first, second) << 32 | np.maximum(first, second))
    order = np.argsort(key, kind="stable")
    key, first = key[order], first[order]
    follows = np.append(False, (key[1:] == key[:-1]) & (first[1:] != first[:-1]))[: len(key)]
    place = np.arange(len(key))
    in_run = place - np.maximum.accumulate(np.where(follows, 0, place))
    seconds = np.flatnonzero(in_run % 2)
    return order[seconds - 1], order[seconds]
