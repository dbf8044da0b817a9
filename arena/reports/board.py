"""A board, and a game's moves, for the terminal."""

from collections.abc import Iterator
from contextlib import suppress

from rich.table import Table
from rich.text import Text

from arena.errors import BadInput
from arena.model.record import LoggedGame, NotAskedToRun, rules_of
from arena.reports.blocks import table
from arena.reports.scores import as_its_game_shows
from arena.text import printable
from referee.core.clock import TimeControl
from referee.games import MoveError, Position, RulesError
from referee.games.connection import ConnectionPosition
from referee.games.interface import SEATS

SCORES = {"first": "1-0", "second": "0-1", "draw": "1/2-1/2"}
_FIRST, _SECOND = "bold bright_blue", "bold bright_red"
_HEADINGS = ("#", "Bot<", "Move<", "Took ms", "Clock s", "Score", "Depth", "Nodes", "Comment<")
_STYLES = {"x": _FIRST, "b": _FIRST, "o": _SECOND, "r": _SECOND, ".": "dim"}


def draw(position: Position, before: Position | None = None, seen_by: int | None = None) -> Text:
    """Cells that differ from `before` stand out. An edge's labels take its owner's colour.

    With `seen_by`, it draws only that seat's view.
    """

    def rows_of(each: Position) -> list[str]:
        return each.board() if seen_by is None else each.view(seen_by)

    rows = _cells(rows_of(position))
    if not (position.column_names and rows and all(rows)):
        return Text("\n".join(map(printable, rows_of(position))), no_wrap=True)
    earlier = _cells(rows_of(before)) if before else rows
    if [*map(len, earlier)] != [*map(len, rows)]:  # such as a hand of cards that has shrunk
        earlier = rows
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
    facts = [f"{label}: {words}" for label, words in position.facts().items()]
    for line in filter(None, [*facts, position.alert()] if seen_by is None else []):
        text.append(f"\n{printable(line)}")
    return text


def board_after(game: LoggedGame, moves: int) -> Text:
    try:
        position, before = rules_of(game).start(), None
        for move in game["moves"][:moves]:
            before = position.copy()
            position.play(move["text"])
    except NotAskedToRun as error:
        return Text(printable(f"There is no board: {error}."))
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
    """A column that is empty for the whole game is left out."""
    try:
        rows = list(_move_rows(game))
    except (RulesError, MoveError) as error:
        raise BadInput(f"game {game['id']} cannot be replayed: {error}") from None
    headings = [each for each in _HEADINGS if not rows or any(row.get(each) for row in rows)]
    made = table(*headings)
    for row in rows[start:stop]:
        made.add_row(*(row.get(heading, "") for heading in headings))
    return made


def _move_rows(game: LoggedGame) -> Iterator[dict[str, str | Text]]:
    rules, position, names = None, None, (game["first"], game["second"])
    with suppress(NotAskedToRun):  # the moves are then listed as they are logged
        position = (rules := rules_of(game)).start()
    movers = [Text(printable(names[0]), _FIRST), Text(printable(names[1]), _SECOND)]
    has_clock = [TimeControl.parse(each["time"]).base for each in game["clocks"]]
    for index, move in enumerate(game["moves"]):
        seat = move["seat"]
        row: dict[str, str | Text] = {
            "#": (position and position.move_number()) or str(index + 1),
            "Bot<": Text("(chance)", "dim") if seat is None else movers[seat],
            "Move<": Text(
                printable(position.show_move(move["text"]) if position else move["text"])
            ),
        }
        if position:
            position.play(move["text"])
        if index < game["opening_moves"]:
            yield row | {"Comment<": Text("(opening)", "dim")}
            continue
        if seat is None:
            yield row
            continue
        score = rules and as_its_game_shows(rules, move, game.get("score_scales", [None, None]))
        comment = printable(move.get("comment", ""))
        if "stall_ms" in move:
            comment += f" (and a stall of {move['stall_ms']:.0f} ms, not charged)"
        yield row | {
            "Took ms": f"{move['elapsed_ms']:.1f}",
            "Clock s": f"{move['clock_ms'] / 1000:.2f}" if has_clock[seat] else "",
            "Score": score or (f"{move['score']:g}" if "score" in move else ""),
            "Depth": str(move.get("depth", "")),
            "Nodes": f"{move['nodes']:.0f}" if "nodes" in move else "",
            "Comment<": Text(comment.strip()),
        }


def _cells(rows: list[str]) -> list[list[str]]:
    return [row.split() if " " in row else list(row) for row in rows]
