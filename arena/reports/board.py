"""A board, and a game's moves, for the terminal."""

from rich.table import Table
from rich.text import Text

from arena.errors import BadInput
from arena.model.record import LoggedGame, rules_of
from arena.reports.blocks import table
from arena.text import printable
from referee.games import MoveError, Position, RulesError
from referee.games.connection import ConnectionPosition
from referee.games.interface import SEATS

SCORES = {"first": "1-0", "second": "0-1", "draw": "1/2-1/2"}
_FIRST, _SECOND = "bold bright_blue", "bold bright_red"
_STYLES = {"x": _FIRST, "b": _FIRST, "o": _SECOND, "r": _SECOND, ".": "dim"}


def draw(position: Position, before: Position | None = None) -> Text:
    """Cells that differ from `before` stand out. An edge's labels take its owner's colour."""
    if not position.column_names:
        return Text("\n".join(map(printable, position.board())), no_wrap=True)
    rows = _cells(position)
    earlier = _cells(before) if before else rows
    width = max(len(cell) for row in rows for cell in row)
    has_edges = isinstance(position, ConnectionPosition)
    letters = " ".join(letter.ljust(width) for letter in position.column_names[: len(rows[0])])
    text = Text(no_wrap=True).append(f"   {letters.rstrip()}", _SECOND if has_edges else "")
    numbers = range(1, len(rows) + 1)[:: -1 if position.counts_rows_upwards else 1]
    is_chess = hasattr(position, "fen")
    for number, row, old_row in zip(numbers, rows, earlier, strict=True):
        text.append(f"\n{number:2}", _FIRST if has_edges else "")
        for cell, old in zip(row, old_row, strict=True):
            owner = "xo"[cell.islower()] if is_chess and cell != "." else cell[0]
            style = _STYLES.get(owner, "") + ("" if cell == old else " reverse")
            text.append(" ").append(printable(cell).ljust(width), style)
    if has_edges:
        text.append("\n\nx: first, west to east", _FIRST).append(
            "   o: second, north to south", _SECOND
        )
    return text


def board_after(game: LoggedGame, moves: int) -> Text:
    try:
        position, before = rules_of(game).start(), None
        for move in game["moves"][:moves]:
            before = position.copy()
            position.play(move["text"])
    except (RulesError, MoveError) as error:
        raise BadInput(f"game {game['id']} cannot be replayed: {error}") from None
    return draw(position, before)


def heading(game: LoggedGame) -> Text:
    options = ", ".join(f"{name} {str(value).lower()}" for name, value in game["options"].items())
    setting = f"from {game['position']}" if "position" in game else options
    title = f"Game {game['id']}: {game['game']}"
    text = Text(printable(f"{title} ({setting})" if setting else title), "bold")
    text.append("\n")
    for seat, name in enumerate((game["first"], game["second"])):
        text.append(f"{SEATS[seat]:7}", "not bold").append(printable(name), (_FIRST, _SECOND)[seat])
        text.append(f"  time {game['clocks'][seat]['time']}\n", "not bold")
    return text.append(f"{SCORES[game['result']]} ({game['reason']}): {printable(game['detail'])}")


def mate_words(mate: int) -> str:
    return f"{'-' if mate < 0 else '+'}M{abs(mate)}"


def move_table(game: LoggedGame, start: int, stop: int) -> Table:
    made = table("#", "Bot<", "Move<", "Took ms", "Clock s", "Score", "Nodes", "Comment<")
    names = (game["first"], game["second"])
    for index, move in list(enumerate(game["moves"]))[start:stop]:
        name = Text(printable(names[move["seat"]]), (_FIRST, _SECOND)[move["seat"]])
        if index < game["opening_moves"]:
            made.add_row(
                str(index + 1), name, Text(move["text"]), "", "", "", "", Text("(opening)", "dim")
            )
            continue
        score = f"{move['score']:g}" if "score" in move else ""
        comment = printable(move.get("comment", ""))
        if "stall_ms" in move:
            comment += f" (and a stall of {move['stall_ms']:.0f} ms, not charged)"
        made.add_row(
            str(index + 1),
            name,
            Text(move["text"]),
            f"{move['elapsed_ms']:.1f}",
            f"{move['clock_ms'] / 1000:.2f}",
            mate_words(move["mate"]) if "mate" in move else score,
            f"{move['nodes']:.0f}" if "nodes" in move else "",
            Text(comment.strip()),
        )
    return made


def _cells(position: Position) -> list[list[str]]:
    return [row.split() if " " in row else list(row) for row in position.board()]
