"""A game's artist at work: what it is shown, and its shapes as SVG."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Self, TypeVar

from markupsafe import Markup

from arena import log
from arena.text import printable, printable_lines
from referee.games import IllegalMove, MoveError, Position, Rules
from referee.games.boards import Artist, PictureArtist, Shape, shapes

T = TypeVar("T")


class _Seen(Position):
    """Stands in for a position with secrets, so that no artist can draw one by mistake."""

    def __init__(self, rows: list[str], legal: list[str], to_move: int) -> None:
        self._rows, self._legal = rows, legal
        self.to_move, self.outcome = to_move, None

    def board(self) -> list[str]:
        return self._rows[:]

    def legal_moves(self) -> list[str]:
        return self._legal[:]

    def play(self, text: str) -> str:
        raise IllegalMove("that is not one of your legal moves")

    def copy(self) -> Self:
        return self


def as_seen(rules: Rules, position: Position, seat: int | None) -> Position:
    """What an artist gets of a position, for that seat or else for someone who may see all."""
    if not rules.hides_information:
        return position
    if seat is None:
        return _Seen(position.board(), position.legal_moves(), position.to_move)
    is_theirs = position.to_move == seat and not position.outcome
    legal = position.legal_moves() if is_theirs else []
    return _Seen(position.view(seat), legal, seat if is_theirs else 1 - seat)


def by_artist(rules: Rules, work: Callable[[Artist], T]) -> T:
    """If the game's artist fails, the log says why, and the board is shown as its text."""
    try:
        return work(rules.artist())
    except MoveError:
        raise
    except Exception as error:
        last = "".join(traceback.format_exception(error, limit=-2)).rstrip()
        log.warning("artist", printable_lines(f"the game's artist failed. {last}"))
        return work(PictureArtist(rules.start()))


def markup(parts: Iterable[Shape]) -> Markup:
    return Markup(printable(shapes.joined(parts)))


def view_box(artist: Artist) -> str:
    left, top, right, bottom = artist.bounds()
    return " ".join(f"{shapes.SIDE * each:g}" for each in (left, top, right - left, bottom - top))


def timeline(frames: Iterable[set[Shape]]) -> Markup:
    """Groups of shapes, each with its first and last frame, so that a browser needs no rules.

    Only the last frame's shapes are shown.
    """
    since: dict[Shape, int] = {}
    spans: defaultdict[tuple[int, int], list[Shape]] = defaultdict(list)
    before: set[Shape] = set()
    last = -1
    for last, drawn in enumerate(frames):
        for shape in before - drawn:
            spans[since.pop(shape), last - 1].append(shape)
        since |= dict.fromkeys(drawn - before, last)
        before = drawn
    for shape, start in since.items():
        spans[start, last].append(shape)
    return Markup(
        "".join(
            f'<g data-span="{start} {end}"{"" if end == last else " hidden"}>'
            f"{markup(sorted(parts))}</g>"
            for (start, end), parts in sorted(spans.items())
        )
    )
