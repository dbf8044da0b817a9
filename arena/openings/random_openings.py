"""An opening for each pair, of seeded random moves."""

import hashlib
import random

from arena.errors import BadInput
from arena.model.job import Opening
from referee.core.draws import needs_secret
from referee.games import CHANCE, Position, Rules
from referee.games.chance import chance_move

_TRIES = 300
"""Draws without a new opening, after which the game is taken to have no more."""


def opening_length(rules: Rules, asked: int | None) -> int:
    """Dice and secrets make games differ by themselves, so by default those have no opening."""
    if asked is None:
        return 0 if needs_secret(rules) else 2
    return asked


def refuse_if_hidden(rules: Rules) -> None:
    """Raises BadInput."""
    if rules.hides_information:
        raise BadInput(
            "a game with hidden information cannot have openings, since a bot would learn in one "
            "game of a pair what is hidden from it in the other"
        )


class RandomOpenings:
    """A sequence of distinct positions, which starts again when there are no more.

    The sequence depends only on the seed. It must never change: stored events resume with it.
    """

    def __init__(self, rules: Rules, length: int, seed: int, up_to_symmetry: bool = False) -> None:
        """Raises BadInput."""
        if length:
            refuse_if_hidden(rules)
        self._up_to_symmetry = up_to_symmetry
        self._rules = rules
        self._length = length
        self._rng = random.Random(f"openings {seed}")
        self._found: list[Opening] = []
        self._seen: set[bytes] = set()
        self._exhausted = False

    def get(self, pair_number: int) -> Opening:
        """Raises BadInput if no opening of this length leaves a game to play."""
        self._find(pair_number)
        if not self._found:
            raise BadInput(f"{self._length} random moves end the game; use fewer")
        return self._found[(pair_number - 1) % len(self._found)]

    def first(self, count: int) -> list[Opening]:
        """Fewer than `count` if there are no more."""
        self._find(count)
        return self._found[:count]

    def _find(self, count: int) -> None:
        # A book is worth a longer search for the last few.
        while len(self._found) < count and not self._exhausted:
            tries = _TRIES + 20 * len(self._found) * self._up_to_symmetry
            self._exhausted = not any(self._draw() for _ in range(tries))

    def _draw(self) -> bool:
        rules = self._rules
        if start := "" if rules.hides_information else rules.random_start(self._rng.random):
            rules = rules.starting_at(start)
        position, moves = rules.start(), list[str]()
        for _ in range(self._length):
            self._let_chance_move(position, moves)
            legal = sorted(
                move for move in position.legal_moves() if move not in self._rules.not_in_openings
            )
            if not legal:
                return False
            # Of the generator's methods, only random() is promised to stay the same.
            moves.append(position.play(legal[int(self._rng.random() * len(legal))]))
            if position.outcome:
                return False
        if (key := _key(position.board(), position.to_move)) in self._seen:
            return False
        self._seen.add(key)
        if self._up_to_symmetry:
            self._seen.update(_key(board, position.to_move) for board in position.mirror_images())
        self._found.append(Opening(tuple(moves), start and rules.start_position))
        return True

    def _let_chance_move(self, position: Position, moves: list[str]) -> None:
        """Chance moves by its odds, and its moves do not count towards the opening's length."""
        while position.to_move == CHANCE and not position.outcome:
            moves.append(position.play(chance_move(position, self._rng.random())))


def _key(board: list[str], to_move: int) -> bytes:
    text = "/".join([*board, str(to_move)])
    return hashlib.blake2b(text.encode(), digest_size=8).digest()
