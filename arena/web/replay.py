"""A game, finished or not, played through again for its page."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from arena.model.record import Game, MoveEntry
from arena.storage.live import LiveGame
from arena.web.boards import artist_for, timeline
from arena.web.boards.plain import Artist
from referee.core.clock import TimeControl
from referee.games import MoveError, RulesError, load_rules


class Board(NamedTuple):
    artist: Artist
    svg: Markup
    marks: list[str]
    """For each move drawn, what a transcript prints after it."""
    to_move: int | None
    """In the last position, unless the rules have ended the game."""


class Step(NamedTuple):
    """The game after a move, or at its start."""

    move: MoveEntry | None
    clocks_ms: tuple[float | None, ...]
    """None for a seat without a clock."""
    to_move: int | None


def draw(event: Mapping[str, Any], moves: Sequence[MoveEntry], start: int = 0) -> Board | None:
    """The positions from move `start` on. None if the rules are missing, or refuse a move."""
    try:
        position = load_rules(event["game"], event["options"]).start()
        artist = artist_for(event["game"], position)
        pieces, notes, marks = [artist.pieces(position.board())], [set[str]()], []
        for number, move in enumerate(moves, 1):
            if number < start:
                position.play(move["text"])
                continue
            before = position.board()
            position.play(move["text"])
            pieces.append(artist.pieces(position.board()))
            notes.append(artist.notes(before, move["text"], position))
            marks.append(position.marks() or "")
    except (RulesError, MoveError):
        return None
    svg = Markup(artist.ground() + timeline(pieces) + timeline(notes))
    return Board(artist, svg, marks, None if position.outcome else position.to_move)


def steps(game: Game | LiveGame, last_to_move: int | None) -> list[Step]:
    clocks = [TimeControl.parse(clock["time"]).base / 1000 or None for clock in game["clocks"]]
    movers = [*(move["seat"] for move in game["moves"]), last_to_move]
    made = [Step(None, tuple(clocks), movers[0])]
    for move, to_move in zip(game["moves"], movers[1:], strict=True):
        if clocks[move["seat"]] is not None:
            clocks[move["seat"]] = move["clock_ms"]
        made.append(Step(move, tuple(clocks), to_move))
    return made
