"""A bracket, seeded by the order of the event file. The loser of a meeting is out."""

from collections.abc import Iterator, Sequence
from typing import Any

from arena.event.model import Event
from arena.model.job import Job
from arena.model.record import Results
from arena.schedules.meetings import Draw, Meeting, Round, due_in, meetings_of

MAX_EXTRA_PAIRS = 10
"""Played one at a time while a meeting is level. After the last, the higher seed goes through."""


def draw(event: Event) -> Draw:
    return Draw(event.seed, event.names, event.pairs, (len(event.names) - 1).bit_length())


def size(event: Event) -> int:
    return max(0, len(event.entrants) - 1) * 2 * (event.pairs + MAX_EXTRA_PAIRS)


def due(event: Event, played: Results) -> Iterator[Job]:
    return due_in(rounds(draw(event), played))


def rounds(draw: Draw, played: Results) -> list[Round]:
    """Each with the meetings whose two bots are known."""
    seeds = {name: seed for seed, name in enumerate(draw.field)}
    lines = [draw.field[seed] if seed < len(seeds) else None for seed in seed_lines(draw.rounds)]
    made = []
    for number in range(1, draw.rounds + 1):
        this, through = Round(number, [], []), list[str | None]()
        for one, other in zip(lines[::2], lines[1::2], strict=True):
            if one and other:
                higher, lower = sorted((one, other), key=seeds.__getitem__)
                this.meetings.append(_meet(draw, Meeting(number, (higher, lower)), played))
                through.append(this.meetings[-1].winner)
            elif one and number == 1:
                this.byes.append(one)
                through.append(one)
            else:
                through.append(None)
        if this.meetings:
            made.append(this)
        lines = through
    return made


def outstanding(draw: Draw, played: Results) -> tuple[int | None, list[str]]:
    still_in = [row["name"] for row in placings(draw, rounds(draw, played)) if not row["place"]]
    return None if still_in else 0, still_in


def placings(draw: Draw, rounds: Sequence[Round]) -> list[dict[str, Any]]:
    """The losers of a round share a place. A bot that is still in has none until it has won."""
    out = {
        name: meeting.round
        for meeting in meetings_of(rounds)
        for name in meeting.bots
        if meeting.winner not in (None, name)
    }
    places = {name: 2 ** (draw.rounds - number) + 1 for name, number in out.items()}
    if len(out) == len(draw.field) - 1:
        places = dict.fromkeys(draw.field, 1) | places
    rows = [
        {"place": places.get(name), "name": name, "seed": seed, "out_in_round": out.get(name)}
        for seed, name in enumerate(draw.field, 1)
    ]
    return sorted(rows, key=lambda row: row["place"] or 0)


def seed_lines(rounds: int) -> list[int]:
    """Seeds from 0, top to bottom: if the higher always wins, the best left meets the worst."""
    lines = [0]
    for _ in range(rounds):
        lines = [seed for line in lines for seed in (line, 2 * len(lines) - 1 - line)]
    return lines


def _meet(draw: Draw, meeting: Meeting, played: Results) -> Meeting:
    meeting.add_pairs(draw.seed, range(1, draw.pairs + 1), played)
    for number in range(draw.pairs + 1, draw.pairs + MAX_EXTRA_PAIRS + 1):
        if not meeting.due and not meeting.winner:
            meeting.add_pairs(draw.seed, [number], played)
    if not meeting.due and not meeting.winner:
        meeting.winner = meeting.bots[0]
    return meeting
