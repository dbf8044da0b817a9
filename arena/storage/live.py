"""live.json: the games in progress. It is there only while a run is, and no result rests on it."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from arena.model.record import ClockEntry, MoveEntry, ScaleEntry

NAME = "live.json"
INTERVAL = 0.25
"""Seconds between two looks at a game."""
_HEARTBEAT = 2
_STALE = 10
"""Seconds after which the file is taken for a killed run's."""


class LiveGame(TypedDict):
    """The fields are those of the move log."""

    id: str
    first: str
    second: str
    clocks: list[ClockEntry]
    position: str
    opening_moves: int
    started_at: str
    score_scales: list[ScaleEntry | None]
    moves: list[MoveEntry]


def read_live(folder: Path) -> list[LiveGame] | None:
    """None if no run is playing. Anyone may see these, so a bot's notes are left out."""
    try:
        with open(folder / NAME, encoding="utf-8") as file:
            if time.time() - os.fstat(file.fileno()).st_mtime > _STALE:
                return None
            games: list[LiveGame] = json.load(file)["games"]
        for game in games:
            game["moves"] = list(map(_as_played, game["moves"]))
        return games
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _as_played(move: MoveEntry) -> MoveEntry:
    """A score or a comment would help an opponent who watches, and so may a field added later."""
    return {
        "text": move["text"],
        "seat": move["seat"],
        "elapsed_ms": move["elapsed_ms"],
        "clock_ms": move["clock_ms"],
    }


class LiveFile:
    """A failure to write it is no reason to stop an event."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / NAME
        self._draft = folder / f".{NAME}.new"
        self._written = ("", 0.0)
        self._next_look = 0.0

    def write(self, games: Iterable[LiveGame]) -> None:
        """Call it often; most calls do nothing."""
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + INTERVAL
        text, (last, when) = json.dumps({"games": list(games)}), self._written
        if text != last or time.monotonic() - when > _HEARTBEAT:
            self._written = text, time.monotonic()
            with suppress(OSError):
                self._draft.write_text(text, encoding="utf-8")
                os.replace(self._draft, self._path)

    def close(self) -> None:
        for path in (self._path, self._draft):
            with suppress(OSError):
                path.unlink()
