"""Makes a book: distinct openings, and of those perhaps only the ones that play out evenly."""

import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from arena import log
from arena.config.event import Event
from arena.errors import CannotRun
from arena.model.job import Opening
from arena.model.record import LoggedGame
from arena.openings.books import Book
from arena.openings.random_openings import RandomOpenings
from arena.runner.commands import Commands
from arena.runner.coordinator import Display
from arena.runner.run import run
from arena.stats.scores import score_in
from arena.stats.tally import POINTS
from arena.storage.store import reading
from referee.core.reasons import FORFEITS

MAX_TRIED = 20
"""Openings tried for each that is wanted."""


def by_result(game: LoggedGame) -> float:
    return POINTS[game["result"]]


def by_score(game: LoggedGame) -> float:
    """The first player's points, as the bot expected them at its first move. Raises CannotRun."""
    move = game["moves"][-1]
    scale, score = game.get("score_scales", [None, None])[move["seat"] or 0], score_in(move)
    if not scale or "win" not in scale or score is None:
        raise CannotRun(
            "--by-score needs a bot that sends a score with each move, and declares which score "
            "is a certain win, as sample:champion does"
        )
    lead = max(-1, min((score - scale["even"]) / (scale["win"] - scale["even"]), 1))
    return (1 - lead if move["seat"] else 1 + lead) / 2


def balanced(
    candidates: RandomOpenings,
    count: int,
    self_play: Event,
    judge: Callable[[LoggedGame], float],
    within: float,
    display: Display,
) -> list[Opening]:
    """Up to `count` openings in which the first player scores a half, give or take `within`."""
    kept: list[Opening] = []
    tried = 0
    while len(kept) < count and tried < MAX_TRIED * count:
        # Each batch starts the bots again, so it is sized by the share that has been kept so far.
        needed = (count - len(kept)) * (tried + 2) // (len(kept) + 1)
        batch = candidates.first(min(tried + max(10, needed), MAX_TRIED * count))[tried:]
        if not batch:
            break
        scores = _first_players_scores(batch, self_play, judge, display)
        kept += [opening for opening in batch if abs(scores[opening] - 0.5) <= within + 1e-9]
        tried += len(batch)
        log.info("progress", f"{len(kept)} of {tried} openings are balanced.")
    return kept[:count]


def _first_players_scores(
    openings: list[Opening],
    self_play: Event,
    judge: Callable[[LoggedGame], float],
    display: Display,
) -> dict[Opening, float]:
    book, points = Book.of(openings * self_play.pairs, self_play.rules), defaultdict(list)
    event = replace(self_play, openings=book, pairs=book.size)
    with tempfile.TemporaryDirectory() as folder:
        run(event, Path(folder), display, Commands())
        with reading(Path(folder)) as store:
            for game in (record.game() for record in store.records()):
                if game["reason"] in FORFEITS:
                    raise CannotRun(f"a forfeit says nothing of an opening: {game['detail']}")
                points[book.get(game["pair_number"])].append(judge(game))
    return {opening: fmean(points[opening]) for opening in openings}
