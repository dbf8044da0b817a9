"""Makes a book: distinct openings, and of those perhaps only the ones that play out evenly."""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from arena import log
from arena.config.event import Event
from arena.errors import CannotRun
from arena.model.job import Opening
from arena.openings.books import Book
from arena.openings.random_openings import RandomOpenings
from arena.runner.commands import Commands
from arena.runner.coordinator import Display
from arena.runner.run import run
from arena.stats.tally import POINTS
from arena.storage.store import reading
from referee.core.reasons import FORFEITS

MAX_TRIED = 20
"""Openings tried for each that is wanted."""


def balanced(
    candidates: RandomOpenings, count: int, self_play: Event, within: float, display: Display
) -> list[Opening]:
    """Up to `count` openings in which the first player scores a half, give or take `within`."""
    kept: list[Opening] = []
    tried = 0
    while len(kept) < count and tried < MAX_TRIED * count:
        batch = candidates.first(tried + max(10, 2 * (count - len(kept))))[tried:]
        if not batch:
            break
        scores = _first_players_scores(batch, self_play, display)
        kept += [opening for opening in batch if abs(scores[opening] - 0.5) <= within + 1e-9]
        tried += len(batch)
        log.info("progress", f"{len(kept)} of {tried} openings are balanced.")
    return kept[:count]


def _first_players_scores(
    openings: list[Opening], self_play: Event, display: Display
) -> dict[Opening, float]:
    book, points = Book.of(openings * self_play.pairs, self_play.rules), Counter[Opening]()
    event = replace(self_play, openings=book, pairs=book.size)
    with tempfile.TemporaryDirectory() as folder:
        run(event, Path(folder), display, Commands())
        with reading(Path(folder)) as store:
            for result, header, *_ in store.records():
                if result.reason in FORFEITS:
                    raise CannotRun(f"a forfeit says nothing of an opening: {header['detail']}")
                points[book.get(header["pair_number"])] += int(2 * POINTS[result.result])
    return {opening: points[opening] / (4 * self_play.pairs) for opening in openings}
