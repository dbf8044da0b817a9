"""In each round, bots with like scores meet. A meeting scores 1, a half or 0, and a bye 1."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from arena.event.model import Event
from arena.model.job import Job
from arena.model.record import Results
from arena.schedules.meetings import Draw, Meeting, Round, due_in, meetings_of
from arena.schedules.swiss_pairing import Standing, pair_off

_RANKED_BY = ("score", "buchholz", "sonneborn_berger", "game_points")


def draw(event: Event) -> Draw:
    names = sorted(event.names)
    return Draw(event.seed, names, event.pairs, event.rounds or (len(names) - 1).bit_length())


def size(event: Event) -> int:
    return _games(draw(event))


def due(event: Event, played: Results) -> Iterator[Job]:
    return due_in(rounds(draw(event), played))


def rounds(draw: Draw, played: Results) -> list[Round]:
    """Those that are over, and the one in play."""
    made: list[Round] = []
    opponents: dict[str, tuple[str, ...]] = dict.fromkeys(draw.field, ())
    while len(made) < draw.rounds and (not made or made[-1].done):
        number, scores, byes = len(made) + 1, _scores(draw, made), _byes(made)
        table = tuple(Standing(name, scores[name], byes[name], opponents[name]) for name in scores)
        pairings, bye = pair_off(draw.seed, number, table)
        meetings = [Meeting(number, bots) for bots in pairings]
        for meeting in meetings:
            one, other = meeting.bots
            before = draw.pairs * opponents[one].count(other)  # a rematch gets new openings
            meeting.add_pairs(draw.seed, range(before + 1, before + draw.pairs + 1), played)
            opponents[one] += (other,)
            opponents[other] += (one,)
        made.append(Round(number, meetings, [*bye]))
    return made


def outstanding(draw: Draw, played: Results) -> tuple[int, list[str]]:
    games = _games(draw) - sum(len(meeting.played) for meeting in meetings_of(rounds(draw, played)))
    return games, list(draw.field if games else ())


def placings(draw: Draw, rounds: Sequence[Round]) -> list[dict[str, Any]]:
    scores, byes = _scores(draw, rounds), _byes(rounds)
    rows: dict[str, dict[str, Any]] = {
        name: {"place": 1, "name": name, "score": score, "byes": byes[name]}
        | dict.fromkeys(_RANKED_BY[1:], 0.0)
        for name, score in scores.items()
    }
    for meeting, side, share in _shares(rounds):
        row, opponents_score = rows[meeting.bots[side]], scores[meeting.bots[1 - side]]
        row["buchholz"] += opponents_score
        row["sonneborn_berger"] += share * opponents_score
        row["game_points"] += meeting.points[side]
    merit = {name: tuple(row[key] for key in _RANKED_BY) for name, row in rows.items()}
    order = sorted(rows, key=merit.__getitem__, reverse=True)
    places: dict[tuple[float, ...], int] = {}
    return [
        rows[name] | {"place": places.setdefault(merit[name], place)}
        for place, name in enumerate(order, 1)
    ]


def _games(draw: Draw) -> int:
    return len(draw.field) // 2 * 2 * draw.pairs * draw.rounds


def _shares(rounds: Sequence[Round]) -> Iterator[tuple[Meeting, int, float]]:
    """Each side of each finished meeting, with what it scored."""
    for meeting in meetings_of(rounds):
        for side, name in enumerate(() if meeting.due else meeting.bots):
            yield meeting, side, 0.5 if meeting.winner is None else float(meeting.winner == name)


def _byes(rounds: Sequence[Round]) -> Counter[str]:
    return Counter(name for each in rounds if each.done for name in each.byes)


def _scores(draw: Draw, rounds: Sequence[Round]) -> dict[str, float]:
    byes = _byes(rounds)
    scores = {name: float(byes[name]) for name in draw.field}
    for meeting, side, share in _shares(rounds):
        scores[meeting.bots[side]] += share
    return scores
