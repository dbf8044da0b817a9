"""The games lately seen in progress, so that a link still works if a game never finishes."""

import threading
from collections.abc import Iterable

from arena.storage.live import LiveGame

_KEPT = 256


class RecentGames:
    def __init__(self) -> None:
        self._games: dict[str, LiveGame] = {}
        self._lock = threading.Lock()

    def including(self, live: Iterable[LiveGame]) -> dict[str, LiveGame]:
        """Adds the live games, and returns all recent games by id, each as it was last seen."""
        with self._lock:
            now = {game["id"]: game for game in live}
            earlier = [each for each in self._games.items() if each[0] not in now]
            self._games = dict(earlier[-_KEPT:]) | now
            return self._games
