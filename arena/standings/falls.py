"""The lost games in which a bot's own score fell furthest from one of its moves to the next."""

import heapq
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from arena.model.record import LoggedGame, MoveEntry, ScaleEntry
from arena.stats.match import Fall
from arena.stats.scores import reach, score_in
from arena.storage.store import Store

_MOST = 3


class _Scored(NamedTuple):
    game: str
    scale: ScaleEntry
    scores: list[tuple[int, float]]
    """Each with the number of its move."""


def worst_falls(store: Store, bot: str, losses: Iterable[str]) -> list[Fall]:
    """`losses` are the ids of games that the bot lost.

    Scores count only as far as the edge of a chart of them all. Otherwise every fall that is
    listed would be from a lost position to a mate.
    """
    records = (store.find(each) for each in losses)
    scored = (each for each in records if '"score"' in each.moves or '"mate"' in each.moves)
    games = [_scored(each.game(), bot) for each in scored]
    if not games:
        return []
    even = games[0].scale["even"]
    edge = reach(games[0].scale, (score for game in games for _, score in game.scores))

    def shown(score: float) -> float:
        return max(even - edge, min(score, even + edge))

    def steepest(game: _Scored) -> tuple[float, float, int, int]:
        steps = (
            (shown(before) - shown(after), before - after, move, later)
            for (move, before), (later, after) in pairwise(game.scores)
        )
        return max(steps, default=(0, 0, 0, 0))

    steps = {game.game: step for game in games if (step := steepest(game))[0] > 0}
    worst = heapq.nlargest(_MOST, steps, key=lambda game: steps[game][:2])
    return [_fall(store.find(game).game(), *steps[game][2:]) for game in worst]


def _scored(game: LoggedGame, bot: str) -> _Scored:
    seat = int(game["second"] == bot)
    own = ((number, move) for number, move in enumerate(game["moves"], 1) if move["seat"] == seat)
    scores = [(number, score) for number, move in own if (score := score_in(move)) is not None]
    scale = game.get("score_scales", [None, None])[seat] or ScaleEntry(even=0)
    return _Scored(game["id"], scale, scores)


def _fall(game: LoggedGame, move: int, later: int) -> Fall:
    before, after = (_said(game["moves"][number - 1]) for number in (move, later))
    return Fall(game["id"], move, before, after)


def _said(move: MoveEntry) -> dict[str, float]:
    return {"mate": move["mate"]} if "mate" in move else {"score": move["score"]}
