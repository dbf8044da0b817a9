"""An event's standings, from its store alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from arena.model.record import Results
from arena.schedules import IN_ROUNDS
from arena.schedules.meetings import Draw
from arena.standings.compute import standings
from arena.standings.model import (
    KnockoutPlacing,
    Meeting,
    Round,
    Standings,
    SwissPlacing,
    Update,
)
from arena.stats.match import Match, MatchTerms
from arena.stats.pentanomial import Sprt
from arena.stats.tally import Tally
from arena.storage.store import Store


def event_standings(store: Store, tally: Tally) -> Standings:
    """`tally` holds the store's results."""
    event = store.fact("event")
    made = with_rounds(standings(tally, anchors=event.get("anchors")), event, store)
    if event["format"] == "swiss" and len(made.rounds) > 1:
        warning = (
            "Swiss pairing follows luck as well as strength, so among close bots with few pairs "
            "the ratings spread too far, and their intervals claim too much."
        )
        made = replace(made, warnings=[*made.warnings, warning])
    updates = [
        Update(each["number"], each["time"], each["bots"], each["games"])
        for each in store.fact("updates", ())
    ]
    return replace(made, updates=updates)


def with_rounds(made: Standings, event: Mapping[str, Any], played: Results) -> Standings:
    """Where there are rounds, they decide the places. `event` is as the store holds it."""
    if (format := IN_ROUNDS.get(event["format"])) is None:
        return made
    draw = Draw.stored(event)
    rounds = format.rounds(draw, played)
    kind = KnockoutPlacing if event["format"] == "knockout" else SwissPlacing
    placings = [kind(**row) for row in format.placings(draw, rounds)]
    places = {each.name: each.place for each in placings}
    return replace(
        made,
        rows=[replace(row, place=places.get(row.name)) for row in made.rows],
        total_rounds=draw.rounds,
        placings=placings,
        rounds=[
            Round(
                each.number,
                [Meeting([*m.bots], m.points, m.winner, not m.due) for m in each.meetings],
                each.byes,
            )
            for each in rounds
        ],
    )


def match_of(event: Mapping[str, Any], bots: Sequence[str]) -> Match | None:
    """A stored event's match, if it is one, for its results to be added to."""
    if not event.get("sprt"):
        return None
    test = dict(event["sprt"])
    new = test.pop("new")
    base = next(name for name in bots if name != new)
    return Match(MatchTerms(new, base, Sprt(**test), event.get("max_faults")), event["seed"])
