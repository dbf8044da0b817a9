"""Numbers and endings in words."""

from arena.record import Game
from arena.reports.tables import signed
from arena.stats.standings import Document

SCORES = {"first": "1\N{EN DASH}0", "second": "0\N{EN DASH}1", "draw": "½\N{EN DASH}½"}
REASONS = {
    "rules": "Played out",
    "resignation": "Resignation",
    "time": "Out of time",
    "illegal_move": "Illegal move",
    "disconnect": "Disconnected",
    "protocol_error": "Protocol error",
    "absent": "Absent",
}
FORMATS = {"round-robin": "round robin", "swiss": "Swiss"}
_OWN_WORDS = ("rules", "resignation", "time", "illegal_move")
"""The other endings' details may quote a bot's command or its output."""


def ending(game: Game) -> str:
    reason = game["reason"]
    if reason in _OWN_WORDS:
        return game["detail"]
    loser = {"first": game["second"], "second": game["first"]}.get(game["result"], "each bot")
    words = {"disconnect": "crashed or lost its connection", "protocol_error": "broke the protocol"}
    return f"{loser} {words.get(reason, 'did not play')}"


def elo(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else signed(value).replace("-", "\N{MINUS SIGN}")


def ratio(llr: float) -> str:
    return f"{llr:+.2f}".replace("-", "\N{MINUS SIGN}")


def interval(row: Document) -> str:
    if row["elo"] is None:
        return "not rated"
    if row["elo_low"] == row["elo_high"]:
        return "anchored"
    low, high = elo(row["elo_low"]), elo(row["elo_high"])
    return {"lower": f"above {low}", "upper": f"below {high}"}.get(row["bound"], f"{low} to {high}")


def points(value: float) -> str:
    whole = f"{int(value):,}"
    return whole if value == int(value) else f"{whole if value >= 1 else ''}½"


def number(value: float) -> str:
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
    return text.replace("-", "\N{MINUS SIGN}")


def duration(ms: float) -> str:
    if ms >= 999.5:
        return f"{ms / 1000:,.1f} s"
    return f"{ms:.0f} ms" if ms >= 10 else f"{ms:.1f} ms"


def clock(ms: float | None) -> str:
    if ms is None:
        return "no clock"
    minutes, hundredths = divmod(int(ms // 10), 6000)
    return f"{minutes}:{hundredths // 100:02}.{hundredths % 100:02}"
