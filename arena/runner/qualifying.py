"""Which bots of the event file play, and under what names: those who qualified, as first named."""

from collections.abc import Mapping
from dataclasses import replace

from arena import log
from arena.config.event import Entrant, Event, Qualifier
from arena.errors import BadInput
from arena.model.amendment import Amendments
from arena.standings.of_event import event_standings, stored_schedule, stored_tally
from arena.storage.store import Store, reading


def with_field(event: Event, store: Store | None) -> Event:
    """`store` is the event's own, if it has one yet. Raises BadInput."""
    amendments = store.amendments() if store else Amendments()
    event = _renamed(event, amendments.first_names)
    if event.qualifier is None:
        return event
    # Once there are games, a later amendment of the qualifier must not change who plays.
    stored = store.event if store and store.players() else None
    if not (stored and stored["top"] == event.qualifier.top and (qualified := stored["qualified"])):
        qualified = _qualified(event.qualifier)
    event = _renamed(event, qualified)
    listed, names = {each.name: each for each in event.entrants}, dict.fromkeys(qualified.values())
    if missing := [n for n in names if n not in listed and n not in amendments.disqualified]:
        raise BadInput(
            f"{event.path}: qualify: {', '.join(missing[:10])} qualified, but this event has no "
            "such bot. Give it the qualifier's entrants or [[bots]]."
        )
    entrants = tuple(listed[name] for name in names if name in listed)
    return replace(event, entrants=entrants, qualified=qualified)


def _qualified(qualifier: Qualifier) -> dict[str, str]:
    """Maps each name that a qualified bot has had to its present name, best bot first."""
    with reading(qualifier.results) as store:
        schedule, amendments = stored_schedule(store), store.amendments()
        standings = event_standings(store, stored_tally(store), schedule)
    if standings.state != "finished" and not schedule.endless:
        raise BadInput(f"the qualifier in {qualifier.results} is not finished; play it first")
    places = {each.name: each.place or 0 for each in standings.placings or standings.rows}
    names = [name for name, place in places.items() if 0 < place <= qualifier.top]
    if len(names) < 2:
        raise BadInput(f"fewer than two bots have a place in {qualifier.results}")
    if len(names) > qualifier.top:
        log.info(
            "qualified", f"{len(names)} bots qualify, since place {places[names[-1]]} is shared."
        )
    log.info("qualified", f"Qualified, by place: {', '.join(names)}")
    former = {name: amendments.present_name(name) for name in amendments.first_names}
    return {name: name for name in names} | {k: v for k, v in former.items() if v in names}


def _renamed(event: Event, names: Mapping[str, str]) -> Event:
    """An event file may call a renamed bot by any name that it has had."""
    entrants: dict[str, Entrant] = {}
    written: dict[str, str] = {}
    for entrant in event.entrants:
        name, player = names.get(entrant.name, entrant.name), entrant.player
        if written.setdefault(name, entrant.name) != entrant.name:
            words = f"{written[name]} and {entrant.name} are one bot, which was renamed"
            raise BadInput(f"{event.path}: bots: {words}")
        player = replace(player, terms=replace(player.terms, name=name))
        notice = entrant.notice and entrant.notice._replace(bot=name)
        entrants[name] = replace(entrant, player=player, notice=notice)
    first_names = {**event.first_names, **names}
    return replace(event, entrants=tuple(entrants.values()), first_names=first_names)
