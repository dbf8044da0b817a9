"""Numbers and endings in words. What is said of standings is in reports/wording.py."""

from referee.core.reasons import Reason
from referee.games import Option

MINUS = "\N{MINUS SIGN}"
SCORES = {"first": "1\N{EN DASH}0", "second": "0\N{EN DASH}1", "draw": "½\N{EN DASH}½"}
REASONS: dict[str, str] = {
    Reason.RULES: "Played out",
    Reason.RESIGNATION: "Resignation",
    Reason.ADJUDICATION: "Adjudicated",
    Reason.TIME: "Out of time",
    Reason.ILLEGAL_MOVE: "Illegal move",
    Reason.DISCONNECT: "Disconnected",
    Reason.PROTOCOL_ERROR: "Protocol error",
    Reason.ABSENT: "Absent",
}
FORMATS = {"round-robin": "round robin", "swiss": "Swiss", "selfplay": "self-play", "tune": "SPSA"}


def game_title(name: str) -> str:
    return name.removeprefix("openspiel:").replace("-", " ").replace("_", " ").title()


def option_value(value: object, option: Option) -> str:
    """The value of a game's option, for a reader who has never seen an event file."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    labels = dict(zip(map(str, option.allowed), option.labels, strict=False))
    return labels.get(str(value), str(value).replace("_", " "))


def points(value: float) -> str:
    whole = f"{int(value):,}"
    return whole if value == int(value) else f"{whole if value >= 1 else ''}½"


def ordinal(place: int) -> str:
    teen = place % 100 in (11, 12, 13)
    return f"{place}{'th' if teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"


def number(value: float) -> str:
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
    return text.replace("-", MINUS)


def duration(ms: float) -> str:
    if ms >= 999.5:
        return f"{ms / 1000:,.1f} s"
    return f"{ms:.0f} ms" if ms >= 10 else f"{ms:.1f} ms"


def clock(ms: float | None) -> str:
    if ms is None:
        return "no clock"
    minutes, hundredths = divmod(int(ms // 10), 6000)
    return f"{minutes}:{hundredths // 100:02}.{hundredths % 100:02}"
