"""The opening of each pair: seeded random moves, or the lines of a book."""

import hashlib
import random
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from arena.errors import BadInput
from arena.text import read_text
from arena.transcripts import parse as transcript
from arena.transcripts.replay import replay
from referee.games import MoveError, Rules

Opening = tuple[str, ...]

MAX_BOOK_MIB = 16
_CHECKED_AT_ONCE = 1000
"""Openings of a book. A mistake in one of these refuses it."""
_TRIES = 300
"""Draws without a new opening, after which the game is taken to have no more."""


class RandomOpenings:
    """A sequence of distinct positions, which starts again when there are no more.

    The sequence depends only on the seed. It must never change: stored events resume with it.
    """

    def __init__(self, rules: Rules, length: int, seed: int, up_to_symmetry: bool = False) -> None:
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
        position, moves = self._rules.start(), []
        for _ in range(self._length):
            legal = sorted(move for move in position.legal_moves() if move != "swap")
            # Of the generator's methods, only random() is promised to stay the same.
            moves.append(position.play(legal[int(self._rng.random() * len(legal))]))
            if position.outcome:
                return False
        if (key := _key(position.board(), position.to_move)) in self._seen:
            return False
        self._seen.add(key)
        if self._up_to_symmetry:
            self._seen.update(_key(board, position.to_move) for board in position.mirror_images())
        self._found.append(tuple(moves))
        return True


class Book:
    """Openings in file order, starting again after the last.

    Refereeing every line of a large book would take minutes, so each is refereed in its turn.
    One that cannot be played gives way to the next, and is noted in `mistakes`.
    """

    def __init__(self, lines: Sequence[Opening], rules: Rules) -> None:
        self.lines = lines
        self.mistakes: list[str] = []
        self._rules = rules
        self._playable: dict[int, bool] = {}

    def get(self, pair_number: int) -> Opening:
        indexes = (number % len(self.lines) for number in count(pair_number - 1))
        return self.lines[next(filter(self._is_playable, indexes))]

    def digest(self) -> str:
        return hashlib.sha256("\n".join(map(" ".join, self.lines)).encode()).hexdigest()

    def _is_playable(self, index: int) -> bool:
        if index not in self._playable:
            position, mistake = self._rules.start(), None
            try:
                for move in self.lines[index]:
                    position.play(move)
                mistake = position.outcome and "it ends the game"
            except MoveError as error:
                mistake = str(error)
            if mistake:
                self.mistakes.append(
                    f"opening {index + 1:,} ({' '.join(self.lines[index])[:60]}): {mistake}"
                )
            self._playable[index] = not mistake
        return self._playable[index]


def _key(board: list[str], to_move: int) -> bytes:
    text = "/".join([*board, str(to_move)])
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


def read_book(path: Path, rules: Rules) -> Book:
    return parse_book(read_text(path, MAX_BOOK_MIB), rules, str(path))


def parse_book(text: str, rules: Rules, source: str) -> Book:
    """One opening a line, each written like a transcript. Raises BadInput, a line a mistake."""
    lines: list[Opening] = []
    mistakes: list[str] = []
    plain_moves = transcript.plain_reader(rules)
    for number, line in enumerate(text.splitlines(), 1):
        if len(lines) >= _CHECKED_AT_ONCE and (moves := plain_moves(line)):
            lines.append(moves)
            continue
        try:
            # Only the lines above the first opening may be titles.
            written = transcript.parse(line, rules, first_line=number, titles=not lines)
        except BadInput as error:
            mistakes.append(f"{source}, line {number}: {error}")
            continue
        played = replay(written, rules)
        if played.error:
            mistakes.append(f"{source}: {played.error}")
        elif played.outcome:
            mistakes.append(f"{source}, line {number}: this opening ends the game")
        elif played.moves:
            lines.append(tuple(played.moves))
        if len(mistakes) >= 10:
            mistakes.append(f"{source}: the lines after {number} were not checked")
            break
    if mistakes or not lines:
        raise BadInput("\n".join(mistakes) or f"{source} holds no opening")
    return Book(lines, rules)
