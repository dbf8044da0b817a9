"""Boards as SVG. Each shape lists the moves at which it is shown, so a browser needs no rules."""

from collections import defaultdict
from collections.abc import Iterable

from arena.web.boards.chess import ChessArtist
from arena.web.boards.connection import ConnectionArtist, TriangleArtist
from arena.web.boards.go import GoArtist
from arena.web.boards.picture import PictureArtist
from arena.web.boards.plain import Artist
from arena.web.boards.quitapon import QuitaponArtist
from referee.games import Position

_ARTISTS: dict[str, type[Artist]] = {
    "quadrex": ConnectionArtist,
    "triangle-quadrex": TriangleArtist,
    "quitapon": QuitaponArtist,
}


def artist_for(game: str, start: Position) -> Artist:
    if not start.column_names:
        return PictureArtist(start)
    if start.counts_rows_upwards and game in ("chess", "go"):  # another package may reuse a name
        return (ChessArtist if game == "chess" else GoArtist)(start)
    return _ARTISTS.get(game, Artist)(start)


def timeline(frames: Iterable[set[str]]) -> str:
    """Groups of shapes, each with its first and last frame. Only the last frame's are shown."""
    since: dict[str, int] = {}
    spans: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    before: set[str] = set()
    last = -1
    for last, shapes in enumerate(frames):
        for shape in before - shapes:
            spans[since.pop(shape), last - 1].append(shape)
        since |= dict.fromkeys(shapes - before, last)
        before = shapes
    for shape, start in since.items():
        spans[start, last].append(shape)
    return "".join(
        f'<g data-span="{start} {end}"{"" if end == last else " hidden"}>'
        f"{''.join(sorted(shapes))}</g>"
        for (start, end), shapes in sorted(spans.items())
    )
