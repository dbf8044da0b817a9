"""Finds a bot that ignores its budget of nodes, since its results would measure nothing."""

from collections import Counter

from arena.workers.messages import Searched


class NodeBudgets:
    def __init__(self) -> None:
        self._moves, self._overruns = Counter[str](), Counter[str]()

    def objection(self, name: str, searched: Searched) -> str:
        """Why the game with these moves must not count, in words that follow the bot's name.

        An honest search overruns now and then, so this takes most of the bot's moves in the run.
        """
        self._moves[name] += searched.moves
        self._overruns[name] += len(searched.overruns)
        if not searched.overruns or 2 * self._overruns[name] <= self._moves[name]:
            return ""
        return (
            f"ignores its budget of {searched.budget:,} nodes: it reported "
            f"{min(searched.overruns):,.0f} or more in {self._overruns[name]:,} of its "
            f"{self._moves[name]:,} moves"
        )
