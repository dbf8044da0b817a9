"""A knockout's whole bracket, with the meetings that are yet to come."""

from dataclasses import asdict
from typing import Any

from arena.formats.knockout import KnockoutPlacing, seed_lines
from arena.standings.model import Standings


def bracket(standings: Standings) -> list[list[dict[str, Any]]]:
    """Each round's meetings, top to bottom. A bot that is not known yet, or a bye, is None."""
    by_seed = {
        row.seed - 1: row.name for row in standings.placings if isinstance(row, KnockoutPlacing)
    }
    met: dict[frozenset[str | None], dict[str, Any]] = {
        frozenset(meeting.bots): asdict(meeting)
        for each in standings.rounds
        for meeting in each.meetings
    }
    lines = [by_seed.get(seed) for seed in seed_lines((len(by_seed) - 1).bit_length())]
    rounds: list[list[dict[str, Any]]] = []
    while len(lines) > 1:
        meetings = []
        for bots in zip(lines[::2], lines[1::2], strict=True):
            bye = bots[0] if not rounds and None in bots else None
            meeting: dict[str, Any] = {
                "bots": bots,
                "points": None,
                "winner": bye,
                "done": bool(bye),
                "forfeited_by": None,
            }
            if played := met.get(frozenset(bots)):
                points = [played["points"][played["bots"].index(name)] for name in bots]
                meeting = played | {"bots": bots, "points": points}
            meetings.append(meeting)
        rounds.append(meetings)
        lines = [meeting["winner"] for meeting in meetings]
    return rounds
