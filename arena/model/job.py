"""One game to play, as plain data."""

import base64
import hashlib
import json
from typing import NamedTuple

from referee.core.draws import game_key

Params = tuple[tuple[str, str], ...]


class Opening(NamedTuple):
    moves: tuple[str, ...]
    position: str = ""
    """The position from which the moves are played, if it is not the usual start."""


class Job(NamedTuple):
    id: str
    pair: str
    round: int
    pair_number: int
    """Counts from 1 for each two bots, and chooses the opening."""
    seed: int
    first: str
    second: str
    params: tuple[Params, Params] = ((), ())
    """For each seat, values that replace the bot's own. Both seats may be the same bot's."""

    @property
    def names(self) -> tuple[str, str]:
        return self.first, self.second

    @property
    def has_mate(self) -> bool:
        """With the same bot and values in both seats, there is nothing to swap."""
        return self.first != self.second or any(self.params)

    def chance_key(self, chance_seed: str, replaced: int) -> str:
        """`replaced` is how often a stored game of this job has become history. Its log showed its
        dice, so the next game gets others. This must never change: stored events rest on it."""
        # Any two bots' games against themselves can be compared, so no name goes into those.
        game = self.id if self.first != self.second else f"{self.pair_number} {self.seed}"
        return game_key(chance_seed, f"{game} {replaced}")


def pair_of(seed: int, one: str, other: str, pair_number: int, round: int = 1) -> tuple[Job, Job]:
    """A pair's two games. Their ids and seeds must never change: stored events rest on them."""
    a, b = sorted((one, other))
    digest = _digest(seed, a, b, round, pair_number)
    pair = base64.b32encode(digest[:10]).decode()[:12].lower()
    if a == b:  # any two bots' games against themselves can be compared
        digest = _digest(seed, round, pair_number)
    seeds = [int.from_bytes(digest[at : at + 4]) >> 1 for at in (10, 14)]
    return (
        Job(f"{pair}-a", pair, round, pair_number, seeds[0], a, b),
        Job(f"{pair}-b", pair, round, pair_number, seeds[1], b, a),
    )


def _digest(*parts: int | str) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()
