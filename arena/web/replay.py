"""A game, finished or not, played through again for its page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from markupsafe import Markup

from arena.model.record import LoggedGame, MoveEntry
from arena.reports.board import mate_words
from arena.reports.scores import as_its_game_shows
from arena.storage.live import LiveGame
from arena.web import wording
from arena.web.drawing import as_seen, by_artist, markup, timeline, view_box
from referee.core.clock import TimeControl
from referee.core.reasons import Reason
from referee.games import CHANCE, MoveError, Rules
from referee.games.boards import Artist, Shape


class Board(NamedTuple):
    artist: Artist
    svg: Markup
    view_box: str
    marks: list[str]
    """For each move drawn, what a transcript prints after it."""
    to_move: int | None
    """The seat to move in the last position. None if the game is over, or chance is to move."""
    rules: Rules
    written: Sequence[tuple[str, str]] = ()
    """For each move drawn, its number and the move as the game's players write them."""
    facts: Sequence[Mapping[str, str]] = ()
    """For each position drawn, what its players keep track of."""
    views: Sequence["Board"] = ()
    """In a game that hides information, the same positions as each seat saw them."""


class Step(NamedTuple):
    """The game at its start, after a move, or after the forfeit or resignation that ended it."""

    turn: MoveEntry | None
    clocks_ms: tuple[float | None, ...]
    """None for a seat without a clock."""
    to_move: int | None
    loser: int | None = None
    """In the step of a forfeit or a resignation, the seat that lost. `turn` may be None there."""


def draw(rules: Rules, moves: Sequence[str], start: int = 0) -> Board | None:
    """The positions from move `start` on, with nothing hidden. None if the rules refuse a move."""

    def for_viewer(seat: int | None) -> Board:
        return by_artist(rules, lambda artist: _drawn(artist, rules, moves, start, seat))

    try:
        views = [for_viewer(0), for_viewer(1)] if rules.hides_information and not start else []
        return for_viewer(None)._replace(views=views)
    except MoveError:
        return None


def _drawn(
    artist: Artist, rules: Rules, moves: Sequence[str], start: int, seat: int | None
) -> Board:
    position = rules.start()
    seen = as_seen(rules, position, seat)
    pieces, notes, marks = [set(artist.pieces(seen))], [set[Shape]()], []
    written, facts = [], [position.facts()]
    for number, move in enumerate(moves, 1):
        if number < start:
            position.play(move)
            continue
        before = artist.rows(as_seen(rules, position, seat))
        written.append((position.move_number(), position.show_move(move)))
        position.play(move)
        facts.append(position.facts())
        pieces.append(set(artist.pieces(seen := as_seen(rules, position, seat))))
        notes.append(set(artist.notes(before, "" if rules.hides_information else move, seen)))
        marks.append(position.marks() or "")
    svg = markup(artist.ground()) + timeline(pieces) + timeline(notes)
    to_move = None if position.outcome or position.to_move == CHANCE else position.to_move
    return Board(artist, svg, view_box(artist), marks, to_move, rules, written, facts)


def steps(game: LoggedGame | LiveGame, last_to_move: int | None) -> list[Step]:
    controls = [TimeControl.parse(clock["time"]) for clock in game["clocks"]]
    clocks = [control.base / 1000 or None for control in controls]
    movers = [*(move["seat"] for move in game["moves"]), last_to_move]
    made = [Step(None, tuple(clocks), movers[0])]
    for move, to_move in zip(game["moves"], movers[1:], strict=True):
        if (seat := move["seat"]) is not None and clocks[seat] is not None:
            clocks[seat] = move["clock_ms"]
        made.append(Step(move, tuple(clocks), to_move))
    ended = cast(LoggedGame, game)
    tried, is_won = ended.get("last_try"), ended.get("result", "draw") != "draw"
    if tried or (is_won and ended["reason"] not in (Reason.RULES, Reason.ADJUDICATION)):
        loser = int(tried["seat"] == 1) if tried else int(ended["result"] == "first")
        if tried:
            made[-1] = made[-1]._replace(to_move=loser)
            if (left := clocks[loser]) is not None:  # the record has the clock before the turn
                charged = max(tried["elapsed_ms"] - controls[loser].delay / 1000, 0)
                clocks[loser] = max(left - charged, 0)
        made.append(Step(tried, tuple(clocks), None, loser))
    return made


def columns(game: LoggedGame | LiveGame, board: Board | None) -> dict[str, list[str]]:
    """The figures of each move, by their heading. A column that is empty throughout is left out."""
    moves, scales = game["moves"], game.get("score_scales", [None, None])

    def score(move: MoveEntry) -> str:
        if shown := as_its_game_shows(board.rules, move, scales) if board else "":
            return shown.replace("-", wording.MINUS)
        if "mate" in move:
            return mate_words(move["mate"])
        return wording.number(move["score"]) if "score" in move else ""

    def took(at: int, move: MoveEntry) -> str:
        if move["seat"] is None:
            return "chance"
        return "opening" if at < game["opening_moves"] else wording.duration(move["elapsed_ms"])

    every = {
        "Score": [*map(score, moves)],
        "Depth": [str(move.get("depth", "")) for move in moves],
        "Nodes": [wording.number(move["nodes"]) if "nodes" in move else "" for move in moves],
        "Took": [took(at, move) for at, move in enumerate(moves)],
    }
    return {heading: cells for heading, cells in every.items() if any(cells) or heading == "Took"}
