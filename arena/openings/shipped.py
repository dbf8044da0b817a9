"""The books that come with the arena. Each is for one game, with the options in its first line.

docs/contributors/benchmarks.md has the commands that made them.
"""

from pathlib import Path

from arena.errors import BadInput
from arena.openings.books import Book, parse_book
from referee.games import Rules
from referee.games.interface import as_text

NAME = "sample:balanced"

_FOLDER = Path(__file__).with_name("balanced")
_WITHOUT_BEARING = ("swap", "max_moves")
"""Options that leave an opening as even as it was. Every opening is too long to be swapped."""


def heading(game: str, rules: Rules) -> str:
    """The first line of a book."""
    return " ".join(["#", game, *(f"{name}={as_text(v)}" for name, v in rules.options.items())])


def shipped_book(name: str, game: str, rules: Rules) -> Book:
    """`name` begins with `sample:`. Raises BadInput."""
    if name.lower() != NAME:
        raise BadInput(f"there is no book {name[:60]}; the one that comes with the arena is {NAME}")
    texts = (path.read_text(encoding="utf-8") for path in sorted(_FOLDER.glob("*.txt")))
    books = {_setting(text.partition("\n")[0]): text for text in texts}
    if text := books.get(_setting(heading(game, rules))):
        return parse_book(text, rules, NAME)
    raise BadInput(
        f"{NAME} has openings only for {'; '.join(books)}. "
        "For other rules, make a book with `arena openings --balanced`"
    )


def _setting(line: str) -> str:
    words = line.split()[1:]
    return " ".join(word for word in words if word.partition("=")[0] not in _WITHOUT_BEARING)
