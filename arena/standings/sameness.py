"""Whether two versions of a bot play alike, from their games against themselves.

Both get the same openings and seeds. So as long as they agree, they are asked the same things.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arena.formats.plan import Plan
from arena.model.record import LoggedGame, MoveEntry
from arena.standings.model import Compared, ComparedVerdict
from arena.stats.speed import speed_of
from arena.storage.store import Store
from referee.core.reasons import FORFEITS

_EARLIER_NAMES = ("Comparison of play", "Same play")
"""Earlier releases stored a comparison as plain self-play, under one of these names."""
COMPARED = ("text", "score", "mate", "nodes", "depth")
"""The fields of a move that are compared. Comments are left out, since they may hold a time."""

Answer = dict[str, Any]
"""A bot's move with what it said of it, or else the `reason` why it gave none."""


class Difference(NamedTuple):
    game: LoggedGame
    """The new bot's game."""
    number: int
    """The number of the move, from 1."""
    new: Answer
    base: Answer

    @property
    def moves(self) -> list[str]:
        """The moves that lead to the position."""
        return [move["text"] for move in self.game["moves"][: self.number - 1]]

    def document(self) -> dict[str, Any]:
        game = self.game
        return {
            "game": game["pair_number"],
            "seed": game["seed"],
            "position": game.get("position"),
            "moves": self.moves,
            "move": self.number,
            "new": self.new,
            "base": self.base,
        }


@dataclass
class Sameness:
    """Games enter in the schedule's order, so the first difference is the same in every run."""

    new: str
    base: str
    max_slowdown: float | None = None
    games: int = 0
    positions: int = 0
    forfeits: int = 0
    """Games that both bots forfeited alike."""
    difference: Difference | None = None
    _times: list[tuple[float, float]] = field(default_factory=list)
    """Each bot's milliseconds, for each game that one played just after the other."""
    _timed_moves: int = 0
    _waiting: dict[tuple[str, int], LoggedGame] = field(default_factory=dict)

    def add(self, game: LoggedGame) -> None:
        if game["pair_number"] > self.games and not self.difference:
            self._waiting[game["first"], game["pair_number"]] = game
        while not self.difference:
            keys = [(name, self.games + 1) for name in (self.new, self.base)]
            if not all(key in self._waiting for key in keys):
                return
            self._compare(*map(self._waiting.pop, keys))

    def result(self, games: int) -> Compared:
        """`games` is how many each bot was to play."""
        verdict: ComparedVerdict = "same"
        speed, limit = None if self.difference else speed_of(self._times), self.max_slowdown
        if self.difference:
            verdict = "different"
        elif self.games < games or self.forfeits or (limit is not None and not speed):
            verdict = "inconclusive"
        elif speed and limit is not None and speed.shows_slowdown(limit):
            verdict = "slower"
        move = self.difference.number if self.difference else None
        totals = map(sum, zip(*self._times, strict=True))
        move_ms = round(min(totals) / self._timed_moves, 3) if speed else None
        counts = self.games, self.positions, self.forfeits
        return Compared(verdict, self.new, self.base, *counts, move, speed, move_ms, limit)

    def _compare(self, new: LoggedGame, base: LoggedGame) -> None:
        self.games += 1
        for at in range(new["opening_moves"], len(new["moves"]) + 1):
            ours, theirs = _answer(new, at), _answer(base, at)
            # What only one of them reports is no difference in play.
            shared = {"text", "reason", *(ours.keys() & theirs.keys())}
            is_mate_for_one = {"mate", "score"} <= ours.keys() ^ theirs.keys()
            if is_mate_for_one or any(ours.get(key) != theirs.get(key) for key in shared):
                self.difference = Difference(new, at + 1, ours, theirs)
                return
            self.positions += at < len(new["moves"]) and new["moves"][at]["seat"] is not None
        self.forfeits += new["reason"] in FORFEITS
        # A stop or a failure may have parted the two games, which then met different machines.
        if new["id"] == base.get("follows") or base["id"] == new.get("follows"):
            self._times.append((_thinking_ms(new), _thinking_ms(base)))
            self._timed_moves += len(_chosen(new))


def is_comparison(store: Store) -> bool:
    event = store.event
    is_named = event["format"] == "selfplay" and event["name"] in _EARLIER_NAMES
    return bool(event.get("expect_same", is_named)) and len(event["field"]) == 2


def stored_sameness(store: Store) -> Sameness:
    new, base = store.event["field"]
    found = Sameness(new, base, Plan.stored(store.event).keys.get("max_slowdown"))
    for record in store.records():
        found.add(record.game())
    return found


def _thinking_ms(game: LoggedGame) -> float:
    return sum(move["elapsed_ms"] for move in _chosen(game))


def _chosen(game: LoggedGame) -> list[MoveEntry]:
    """The moves that a bot chose, which are neither the opening's nor chance's."""
    return [move for move in game["moves"][game["opening_moves"] :] if move["seat"] is not None]


def _answer(game: LoggedGame, at: int) -> Answer:
    if at < len(game["moves"]):
        return {key: value for key, value in game["moves"][at].items() if key in COMPARED}
    refused = game["last_try"]["text"] if "last_try" in game else ""
    return {"reason": game["reason"]} | ({"text": refused} if refused else {})
