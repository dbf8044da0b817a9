"""Reads moves as people write them: a plain list, or numbered pairs pasted from a web page."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile, pairwise

from arena.errors import BadInput
from referee.games import Rules, UnreadableMove

MAX_WORDS = 100_000

_RESIGNS = re.compile(r"resign(s|ed)?[.!]?", re.IGNORECASE)
_RESULTS = ("1-0", "0-1", "1/2-1/2", "*")
_COMMENT = re.compile(r"\{[^{}]*\}|#.*|^[ \t]*\[\w+ \".*", re.MULTILINE)
_LETTERS = " ".join("abcdefghijklmnopqrstuvwxyz")
_DIAGRAM_ROW = re.compile(r"(?:[0-9]{1,2} )?(?:[.,xoXO](?: |$)){3,}")
_NUMBER = re.compile(r"([0-9]{1,5})[.):]?")
_GLUED_NUMBER = re.compile(r"(?<!\S)([0-9]{1,5}[.)])(?=\w)")
_DASHES = str.maketrans("\u2212\u2013\u2010", "---", "\u200b\ufeff")


@dataclass(frozen=True, slots=True)
class Written:
    """One move as the transcript has it."""

    text: str
    line: int
    number: int | None = None
    """The number of the transcript's entry that holds the move."""

    @property
    def resigns(self) -> bool:
        return bool(_RESIGNS.fullmatch(self.text))

    @property
    def marks(self) -> str:
        tail = self.text[len(self.text.rstrip("+-!? ")) :]
        return "+" * tail.count("+") + "-" * tail.count("-")


def parse(text: str, rules: Rules, *, first_line: int = 1, titles: bool = True) -> list[Written]:
    """Text that is no move is kept in its place, for the referee to refuse. Raises BadInput."""
    text = unicodedata.normalize("NFKC", text).translate(_DASHES)
    text = _COMMENT.sub(lambda found: " " + "\n" * found[0].count("\n"), text)
    if len(text.split()) > MAX_WORDS:
        raise BadInput(f"more than the limit of {MAX_WORDS:,} words")
    lines = [
        (at, _items(_words(line), rules)) for at, line in enumerate(text.splitlines(), first_line)
    ]
    lines = [(at, items) for at, items in lines if items]
    numbered = any(
        _NUMBER.fullmatch(item) and is_move(following, rules)
        for _, items in lines
        for item, following in pairwise(items)
    )
    if titles:
        lines = list(dropwhile(lambda line: _is_title(line[1], rules, numbered), lines))
    if numbered:
        return _in_numbered_order(lines)
    return [Written(item, at) for at, items in lines for item in items]


def plain_reader(rules: Rules) -> Callable[[str], tuple[str, ...]]:
    """A quick way to the canonical moves of one line, for the many of a book.

    It gives none unless each word is a move or the next move number, and then `parse` is needed.
    """

    @lru_cache(maxsize=1 << 16)
    def canonical(word: str) -> str | None:
        try:
            return rules.read_move(word) if word.isascii() else None
        except UnreadableMove:
            return None

    def read(line: str) -> tuple[str, ...]:
        words = line.partition("#")[0].replace(",", " ").replace(";", " ").split()
        if words[:1] == ["1."] and words[::3] == [f"{n + 1}." for n in range(len(words[::3]))]:
            del words[::3]
        moves = tuple(filter(None, map(canonical, words)))
        return moves if len(moves) == len(words) else ()

    return read


def _words(line: str) -> list[str]:
    """The words of a line, without a board diagram that stands before them."""
    line = " ".join(line.split())
    if line.lower().startswith(_LETTERS[:5]):
        words = line.split()
        while words and len(words[0]) == 1 and words[0].isalpha():
            del words[0]
        line = " ".join(words)
    elif row := _DIAGRAM_ROW.match(line):
        # The diagram's margin may hold a letter for a player's edge.
        line = re.sub(r"^[A-Za-z]( (?=[0-9]+[.)])|$)", "", line[row.end() :])
    words = re.split(r"[\s,;|]+", _GLUED_NUMBER.sub(r"\1 ", line))
    return [word for word in words if word and word not in _RESULTS]


def _items(words: list[str], rules: Rules) -> list[str]:
    """Joins words that spell one move between them, such as `c3 es +`."""
    items, at = [], 0
    while at < len(words):
        spans = (words[at : at + length] for length in (4, 3, 2))
        span = next((span for span in spans if _is_one_move(span, rules)), words[at : at + 1])
        items.append(" ".join(span))
        at += len(span)
    return items


def _is_one_move(span: list[str], rules: Rules) -> bool:
    # In `k1 2`, a whole move is followed by a number, not by the rest of its row.
    if any(
        word[0].isdigit() and is_move("".join(span[:at]), rules) for at, word in enumerate(span)
    ):
        return False
    # In chess, `e4 e5` is two moves, though `e4e5` is one.
    return is_move("".join(span), rules) and not all(is_move(word, rules) for word in span)


def is_move(text: str, rules: Rules) -> bool:
    try:
        rules.read_move(text)
    except UnreadableMove:
        return bool(_RESIGNS.fullmatch(text))
    return True


def _is_title(items: list[str], rules: Rules, numbered: bool) -> bool:
    """Whether a line above the moves is a heading. What may be a mistyped move is none."""
    if _NUMBER.fullmatch(items[0]):
        return len(items[0]) > 3 and not any(is_move(item, rules) for item in items)  # a year
    if numbered:
        return "1." not in items and not is_move(items[0], rules)
    if any(is_move(item, rules) for item in items):
        return False
    return (len(items) > 1 or len(items[0]) > 2) and not any(map(str.isdigit, items[0]))


def _in_numbered_order(lines: list[tuple[int, list[str]]]) -> list[Written]:
    entries: dict[int, list[Written]] = {}
    number = None
    for at, items in lines:
        for item in items:
            if found := _NUMBER.fullmatch(item):
                number = int(found[1])
                if number in entries:
                    raise BadInput(f"line {at}: the move number {number} is used twice")
                entries[number] = []
            elif number is None:
                raise BadInput(f"line {at}: {item[:40]!r} stands before the first move number")
            else:
                entries[number].append(Written(item, at, number))
    for expected, found_number in enumerate(sorted(entries), 1):
        if expected != found_number:
            raise BadInput(f"the moves numbered {expected} are missing")
    return [move for number in sorted(entries) for move in entries[number]]
