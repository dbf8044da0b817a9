"""An event's standings document, from its store alone."""

from collections.abc import Mapping
from typing import Any

from arena.model.record import Results
from arena.schedules import IN_ROUNDS
from arena.schedules.meetings import Draw
from arena.standings.compute import Document, standings
from arena.stats.tally import Tally
from arena.storage.store import Store


def event_standings(store: Store, tally: Tally) -> Document:
    """`tally` holds the store's results."""
    event = store.fact("event")
    document = standings(tally, anchors=event.get("anchors")) | placings_and_rounds(event, store)
    if event["format"] == "swiss" and len(document["rounds"]) > 1:
        document["warnings"].append(
            "Swiss pairing follows luck as well as strength, so among close bots with few pairs "
            "the ratings spread too far, and their intervals claim too much."
        )
    if updates := store.fact("updates"):
        document["updates"] = [
            {key: update[key] for key in ("number", "time", "bots", "games")} for update in updates
        ]
    return document


def placings_and_rounds(event: Mapping[str, Any], played: Results) -> Document:
    """Empty for a format without rounds. `event` is as the store holds it."""
    if (format := IN_ROUNDS.get(event["format"])) is None:
        return {}
    draw = Draw.stored(event)
    rounds = format.rounds(draw, played)
    return {
        "placings": format.placings(draw, rounds),
        "rounds": [each.document() for each in rounds],
    }
