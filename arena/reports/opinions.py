"""An analysis for the terminal, and as JSON."""

from collections.abc import Sequence
from typing import Any

from arena.model.analysis import Analysis, Opinion
from arena.model.record import move_entry
from arena.reports.blocks import Grid, Line
from arena.reports.board import mate_words
from arena.reports.swings import Judged
from arena.text import counted
from referee.core.game import PlayedMove
from referee.games.interface import SEATS

_HALF_BAR = 8
_NOTES = ("score", "mate", "nodes", "depth", "comment", "policy", "policy_error", "elapsed_ms")


def document(analysis: Analysis, rows: Sequence[Judged]) -> dict[str, Any]:
    entries = [_entry(row, bool(analysis.scale)) for row in rows]
    return {
        "score_scale": analysis.scale,
        "moves": [each for each in entries if each["text"] is not None],
        "next": next((each for each in entries if each["text"] is None), None),
        "warnings": warnings(analysis),
    }


def answer(name: str, opinion: Opinion) -> str:
    """All that the bot said about one position, and what the game had."""
    move, turn = opinion.move, f"Move {opinion.number}, {SEATS[opinion.seat]} to play"
    actual = f" The game had {opinion.text}." if opinion.text else ""
    if not move:
        return f"{turn}: {opinion.failure or f'{name} resigned'}.{actual}"
    notes = {"score": _score(move), "depth": move.depth or "", "nodes": _nodes(move)}
    said = [f"{key} {value}" for key, value in notes.items() if value] + [move.comment]
    details = ", ".join(filter(None, said))
    details = details and f" ({details})"
    return f"{turn}: {name} played {move.text}{details}, which is legal.{actual}"


def table(analysis: Analysis, rows: Sequence[Judged], bars: bool = True) -> Grid:
    """A row for each move. Columns that would be empty are left out."""
    ends = ("second", "first") if analysis.scale else ("low", "high")
    chart = f"[{ends[0]:{_HALF_BAR}}|{ends[1]:>{_HALF_BAR}}]"
    headings = ["#", "Seat<", "Move<", "Instead<", "Score", chart, "Swing", "Depth", "Nodes"]
    headings.append("Comment<")
    lines = [_cells(row, bars) for row in rows]
    kept = [place for place in range(len(headings)) if any(line[place] for line in lines)]
    return Grid([headings[n] for n in kept], [[line[n] for n in kept] for line in lines])


def summary(analysis: Analysis, rows: Sequence[Judged]) -> list[Line]:
    chosen = [row.opinion for row in rows if not row.in_opening]
    compared = [each for each in chosen if each.text and each.best]
    if not compared:
        return []
    agreed = sum(not each.disagrees for each in compared)
    after = " after the opening" if len(chosen) < len(rows) else ""
    lines = [Line(f"It agrees with {agreed:,} of {counted(len(compared), 'move')}{after}.")]
    if all(row.height is None for row in rows):
        lines.append(Line("It sent no scores, so there is no chart."))
    elif not analysis.scale:
        lines.append(Line("It declares no score scale, so the chart does not say who is ahead."))
    if marked := sorted((r for r in rows if r.marked), key=lambda row: -abs(row.swing or 0)):
        lines.append(Line("The largest swings, where 1 is from the chart's middle to its edge:"))
        lines += [Line(f"  {_swing(row)}") for row in marked]
    return lines


def warnings(analysis: Analysis) -> list[str]:
    found = []
    if analysis.departures:
        found.append(
            f"The bot did not repeat {counted(len(analysis.departures), 'earlier move')} of the "
            f"game, starting with move {analysis.departures[0]}, and got a new start after each. "
            "So its state may not be what it was."
        )
    if analysis.unasked:
        rest = counted(analysis.unasked, "position")
        found.append(f"The bot kept failing, and was not asked about {rest}.")
    return found


def _entry(row: Judged, sided: bool) -> dict[str, Any]:
    opinion = row.opinion
    said: dict[str, Any] = dict(move_entry(opinion.move)) if opinion.move else {}
    return {
        "number": opinion.number,
        "seat": opinion.seat,
        "text": opinion.text,
        "best": opinion.best,
        **{key: said.get(key) for key in _NOTES},
        "disagrees": opinion.disagrees,
        "lead": _rounded(row.height) if sided else None,
        "swing": _rounded(row.swing),
        "large_swing": row.marked,
        "error": opinion.failure or None,
    }


def _cells(row: Judged, bars: bool) -> list[str]:
    opinion, move = row.opinion, row.opinion.move
    return [
        str(opinion.number),
        SEATS[opinion.seat],
        opinion.text or "(next)",
        "" if opinion.best == opinion.text else opinion.best or "(failed)",
        _score(move) if move else "",
        _bar(row.height) if bars and row.height is not None else "",
        f"{row.swing:+.2f}!" if row.marked else "",
        str(move.depth or "") if move else "",
        _nodes(move) if move else "",
        move.comment if move else opinion.failure,
    ]


def _swing(row: Judged) -> str:
    opinion = row.opinion
    choice = f"it would play {opinion.best}" if opinion.disagrees else "its own choice too"
    change = f"{row.swing:+.2f} for {SEATS[opinion.seat]}"
    where = " (opening)" if row.in_opening else ""
    return f"move {opinion.number}, {opinion.text}{where}: {change}; {choice}"


def _bar(height: float) -> str:
    bar = "#" * round(abs(height) * _HALF_BAR)
    left, right = (bar, "") if height < 0 else ("", bar)
    return f"[{left:>{_HALF_BAR}}|{right:{_HALF_BAR}}]"


def _score(move: PlayedMove) -> str:
    return mate_words(move.mate) if move.mate else "" if move.score is None else f"{move.score:zg}"


def _nodes(move: PlayedMove) -> str:
    return "" if move.nodes is None else f"{move.nodes:.0f}"


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 4) + 0.0
