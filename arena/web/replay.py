"""A game, finished or not, played through again for its page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from markupsafe import Markup

from arena.model.record import LoggedGame, MoveEntry
from arena.reports.board import mate_words
from arena.reports.scores import as_its_game_shows
from arena.storage.live import LiveGame
from arena.web import wording
from arena.web.boards import artist_for, timeline
from arena.web.boards.plain import Artist
from referee.core.clock import TimeControl
from referee.core.reasons import Reason
from referee.games import MoveError, Rules, RulesError, load_rules


class Board(NamedTuple):
    artist: Artist
    svg: Markup
    marks: list[str]
    """For each move drawn, what a transcript prints after it."""
    to_move: int | None
    """The seat to move in the last position. None if the rules have ended the game."""
    rules: Rules | None = None
    written: Sequence[tuple[str, str]] = ()
    """For each move drawn, its number and the move as the game's players write them."""
    facts: Sequence[Mapping[str, str]] = ()
    """For each position drawn, what its players keep track of."""


class Step(NamedTuple):
    """The game at its start, after a move, or after the forfeit or resignation that ended it."""

    turn: MoveEntry | None
    clocks_ms: tuple[float | None, ...]
    """None for a seat without a clock."""
    to_move: int | None
    loser: int | None = None
    """In the step of a forfeit or a resignation, the seat that lost. `turn` may be None there."""


def draw(
    game: str, options: Mapping[str, object], moves: Sequence[str], start: int = 0, first: str = ""
) -> Board | None:
    """The positions from move `start` on. None if the rules are missing, or refuse a move."""
    try:
        position = (rules := load_rules(game, options).starting_at(first)).start()
        artist = artist_for(game, position)
        pieces, notes, marks = [artist.pieces(position.board())], [set[str]()], []
        written, facts = [], [position.facts()]
        for number, move in enumerate(moves, 1):
            if number < start:
                position.play(move)
                continue
            before = position.board()
            written.append((position.move_number(), position.show_move(move)))
            position.play(move)
            facts.append(position.facts())
            pieces.append(artist.pieces(position.board()))
            notes.append(artist.notes(before, move, position))
            marks.append(position.marks() or "")
    except (RulesError, MoveError):
        return None
    svg = Markup(artist.ground() + timeline(pieces) + timeline(notes))
    return Board(
        artist, svg, marks, None if position.outcome else position.to_move, rules, written, facts
    )


def steps(game: LoggedGame | LiveGame, last_to_move: int | None) -> list[Step]:
    controls = [TimeControl.parse(clock["time"]) for clock in game["clocks"]]
    clocks = [control.base / 1000 or None for control in controls]
    movers = [*(move["seat"] for move in game["moves"]), last_to_move]
    made = [Step(None, tuple(clocks), movers[0])]
    for move, to_move in zip(game["moves"], movers[1:], strict=True):
        if clocks[move["seat"]] is not None:
            clocks[move["seat"]] = move["clock_ms"]
        made.append(Step(move, tuple(clocks), to_move))
    ended = cast(LoggedGame, game)
    tried, is_won = ended.get("last_try"), ended.get("result", "draw") != "draw"
    if tried or (is_won and ended["reason"] not in (Reason.RULES, Reason.ADJUDICATION)):
        loser = tried["seat"] if tried else int(ended["result"] == "first")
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
        if shown := as_its_game_shows(board.rules, move, scales) if board and board.rules else "":
            return shown.replace("-", wording.MINUS)
        if "mate" in move:
            return mate_words(move["mate"])
        return wording.number(move["score"]) if "score" in move else ""

    every = {
        "Score": [*map(score, moves)],
        "Depth": [str(move.get("depth", "")) for move in moves],
        "Nodes": [wording.number(move["nodes"]) if "nodes" in move else "" for move in moves],
        "Took": [
            "opening" if at < game["opening_moves"] else wording.duration(move["elapsed_ms"])
            for at, move in enumerate(moves)
        ],
    }
    return {heading: cells for heading, cells in every.items() if any(cells) or heading == "Took"}
