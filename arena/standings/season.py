"""Several events' places, added up to one table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena.model.amendment import Amendments
from arena.standings.model import Standing, Standings


class SeasonEvent(NamedTuple):
    standings: Standings
    endless: bool = False

    @property
    def counts(self) -> bool:
        """An unfinished event does not count, since a knockout places only bots that are out."""
        return self.endless or self.standings.state == "finished"


class Finish(NamedTuple):
    """A bot in one event."""

    standing: Standing
    place: int | None
    shared: bool
    points: float | None
    """None while the event does not count."""


@dataclass(frozen=True)
class SeasonRow:
    name: str
    place: int | None
    """Shared by bots with equal points. None without any."""
    points: float
    finishes: Mapping[int, Finish]
    """How the bot finished in each event that it entered, by the event's index."""


@dataclass(frozen=True)
class Season:
    rows: Sequence[SeasonRow]
    first_place_points: int
    """The size of the largest field that counts, so that a small final is worth no less."""


def season(events: Sequence[SeasonEvent]) -> Season:
    most = max((len(event.standings) for event in events if event.counts), default=0)
    finishes = [_finishes(event, most) for event in events]
    bots = {
        name: {at: finishes[at][called] for at, called in entered.items()}
        for name, entered in _entrants([event.standings for event in events]).items()
    }
    totals = {name: sum(each.points or 0 for each in own.values()) for name, own in bots.items()}
    places: dict[float, int] = {}
    rows = []
    for at, name in enumerate(sorted(bots, key=lambda name: (-totals[name], name.casefold())), 1):
        place = places.setdefault(totals[name], at) if totals[name] else None
        rows.append(SeasonRow(name, place, totals[name], bots[name]))
    return Season(rows, most)


def _finishes(event: SeasonEvent, most: int) -> dict[str, Finish]:
    """Bots that share a place share the points of the places that they fill."""
    sharing = Counter(row.place for row in event.standings)
    finishes = {}
    for row in event.standings:
        # Rounds place every bot of their field, even one that never played.
        place = None if row.broken and not row.games else row.place
        points = most + 1 - place - (sharing[place] - 1) / 2 if place else 0
        shared = bool(place) and sharing[place] > 1
        finishes[row.name] = Finish(row, place, shared, points if event.counts else None)
    return finishes


def _entrants(events: Sequence[Standings]) -> dict[str, dict[int, str]]:
    """What each bot is called in each event that it entered, by the bot's present name.

    A rename in one event holds for all, but never joins two bots that were in one event.
    """
    bots: dict[str, dict[int, str]] = {}
    for at, standings in enumerate(events):
        for row in standings:
            bots.setdefault(row.name, {})[at] = row.name
    now = {name: name for name in bots}
    """The key in `bots` for every name that was ever used."""
    renames = [
        (each.time, Amendments(standings.amendments).present_name(each.bot), each.bot)
        for standings in events
        for each in standings.amendments
        if each.bot and each.new_name
    ]
    for _, new, old in sorted(renames, key=lambda rename: rename[0]):
        if new not in now:  # it has left its event since
            continue
        own, other = now[new], now.setdefault(old, now[new])
        entered = bots.pop(own)
        if other != own and entered.keys().isdisjoint(bots[other]):
            entered |= bots.pop(other)
        bots[new] = entered
        now = {name: key if key in bots else new for name, key in now.items()}
    return bots
