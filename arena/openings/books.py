"""Openings from a file: one on each line, or chess's EPD and PGN."""

import hashlib
import random
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from arena.errors import BadInput
from arena.model.job import Opening
from arena.openings.chess_books import ChessBook
from arena.openings.random_openings import refuse_if_hidden
from arena.text import read_text
from arena.transcripts import parse as transcript
from arena.transcripts.replay import replay
from referee.games import MoveError, Rules, RulesError

MAX_BOOK_MIB = 16
_CHECKED_AT_ONCE = 1000
_CHECKED_AT_ONCE_IN_CHESS = 100
"""Openings at a book's start. A mistake in one of these refuses the book."""


class Book:
    """Openings in order or shuffled, starting again after the last.

    Refereeing all of a large book would take minutes, so each opening is refereed in its turn.
    One that cannot be played gives way to the next, and is noted in `mistakes`.
    """

    def __init__(
        self, size: int, read: Callable[[int], Opening], rules: Rules, digest: str
    ) -> None:
        """`read` gives an opening as it is written."""
        self.size = size
        self.description = f"a book with the hash {digest[:16]}"
        self.mistakes: list[str] = []
        self._read = read
        self._rules = rules
        self._refereed: dict[int, Opening | None] = {}
        self._shuffler: random.Random | None = None
        self._moved: dict[int, int] = {}
        self._drawn = 0

    @classmethod
    def of(cls, openings: Sequence[Opening], rules: Rules) -> "Book":
        text = "\n".join(" ".join(opening.moves) for opening in openings)
        return cls(
            len(openings), openings.__getitem__, rules, hashlib.sha256(text.encode()).hexdigest()
        )

    def cut(self, plies: int) -> None:
        """Keeps only so many moves of each opening."""
        whole = self._read
        self._read = lambda index: (each := whole(index))._replace(moves=each.moves[:plies])
        self._refereed.clear()
        self.description += f", cut to {plies} moves"

    def shuffle(self, seed: int) -> None:
        self._shuffler = random.Random(f"book {seed}")
        self.description += ", shuffled"

    def get(self, pair_number: int) -> Opening:
        places = (number % self.size for number in count(pair_number - 1))
        return next(filter(None, (self.referee(self._index_at(place)) for place in places)))

    def referee(self, index: int) -> Opening | None:
        """The file's opening at this index, in its canonical spelling, if it can be played."""
        if index not in self._refereed:
            self._refereed[index] = None
            try:
                moves, start = self._read(index)
                rules = self._rules.starting_at(start)
                position = rules.start()
                opening = Opening(tuple(map(position.play, moves)), rules.start_position)
                if position.outcome:
                    raise MoveError("it ends the game")
                self._refereed[index] = opening
            except (MoveError, RulesError) as error:
                self.mistakes.append(f"opening {index + 1:,}: {error}")
        return self._refereed[index]

    def _index_at(self, place: int) -> int:
        """A Fisher-Yates shuffle, as far as it is needed. Stored events resume with its order."""
        moved = self._moved
        while self._shuffler and self._drawn <= place:
            here = self._drawn
            # Of the generator's methods, only random() is promised to stay the same.
            there = here + int(self._shuffler.random() * (self.size - here))
            moved[here], moved[there] = moved.get(there, there), moved.get(here, here)
            self._drawn += 1
        return moved.get(place, place)


def read_book(path: Path, game: str, rules: Rules) -> Book:
    """Raises BadInput, with a line for each mistake."""
    refuse_if_hidden(rules)
    if path.suffix.lower() in (".zip", ".gz", ".xz", ".zst", ".bz2", ".7z"):
        raise BadInput(f"{path} is an archive; unpack it, and name the book inside")
    if game != "chess" or path.suffix.lower() not in (".epd", ".fen", ".pgn"):
        return parse_book(read_text(path, MAX_BOOK_MIB), rules, str(path))
    file = ChessBook(path)
    book = Book(file.size, file.read, rules, file.digest)
    for index in range(min(book.size, _CHECKED_AT_ONCE_IN_CHESS)):
        if not book.referee(index):
            book.mistakes[-1] = f"{path}, line {file.line_of(index)}, {book.mistakes[-1]}"
    if book.mistakes or not book.size:
        raise BadInput("\n".join(book.mistakes[:10]) or f"{path} holds no opening")
    return book


def parse_book(text: str, rules: Rules, source: str) -> Book:
    """One opening a line, each written like a transcript."""
    lines: list[Opening] = []
    mistakes: list[str] = []
    plain_moves = transcript.plain_reader(rules)
    for number, line in enumerate(text.splitlines(), 1):
        if len(lines) >= _CHECKED_AT_ONCE and (moves := plain_moves(line)):
            lines.append(Opening(moves))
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
            lines.append(Opening(tuple(played.moves)))
        if len(mistakes) >= 10:
            mistakes.append(f"{source}: the lines after {number} were not checked")
            break
    if mistakes or not lines:
        raise BadInput("\n".join(mistakes) or f"{source} holds no opening")
    return Book.of(lines, rules)
