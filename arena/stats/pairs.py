"""Brings the two games of a pair together, and knows a pair that repeats an earlier one."""

from arena.model.record import Result, pair_key

Pair = tuple[Result, Result]


class Pairs:
    def __init__(self) -> None:
        self.halves: dict[str, Result] = {}
        """The games that wait for the other game of their pair, by the pair's id."""
        self._seen: set[int] = set()

    def complete(self, result: Result) -> Pair | None:
        """The pair that this game completes, with this game last. Otherwise the game waits."""
        if other := self.halves.pop(result.pair, None):
            return other, result
        self.halves[result.pair] = result
        return None

    def repeats(self, pair: Pair) -> bool:
        """Whether the same bots played the same moves in a pair that was asked about before."""
        if any(game.fingerprint is None for game in pair):
            return False
        known = (key := pair_key(*pair)) in self._seen
        self._seen.add(key)
        return known
