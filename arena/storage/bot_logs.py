"""Bots' error output, as logs/bots/BOT/GAME.log, capped for each bot and for the event."""

import hashlib
import re
from collections import Counter
from pathlib import Path

from referee.bots.pool import Log

BUILD = "build"
"""In place of a game: the log of the bot's last build, which replaces any earlier one."""
MAX_FOR_BOT = 16 << 20
MAX_FOR_EVENT = 256 << 20
_BLOCK = 4096  # what the smallest file takes on disk


def log_path(folder: Path, bot: str, game_id: str) -> Path:
    plain = re.sub(r"[^a-z0-9_-]+", "_", bot.lower())
    if plain != bot:  # keeps names apart, also where the file system ignores case
        plain = f"{plain[:40]}.{hashlib.sha256(bot.encode()).hexdigest()[:8]}"
    return folder / "logs" / "bots" / plain / f"{game_id or 'start-up'}.log"


class BotLogs:
    def __init__(self, folder: Path, shared_cap: bool = True) -> None:
        """A league has no shared cap, or early entrants would leave no room for later ones."""
        self._folder = folder
        self._shared_cap = shared_cap
        self._used = Counter[Path]()
        for path in folder.glob("logs/bots/*/*.log"):
            self._used[path.parent] += max(path.stat().st_size, _BLOCK)

    def write(self, log: Log) -> bool:
        """Appends the output to its bot's log, and says whether there was room for it."""
        path = log_path(self._folder, log.bot, log.game_id)
        size = max(len(log.output), _BLOCK)
        if self._used[path.parent] + size > MAX_FOR_BOT or (
            self._shared_cap and self._used.total() + size > MAX_FOR_EVENT
        ):
            return False
        self._used[path.parent] += size
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb" if log.game_id == BUILD else "ab") as file:
            file.write(log.output)
        return True
