"""An event's standings, from its store alone."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any, Literal

from arena.formats import schedule_for
from arena.formats.plan import Plan
from arena.formats.schedule import Schedule
from arena.model.amendment import Amendments
from arena.model.notice import Notice
from arena.model.versions import earlier_versions
from arena.standings.compute import standings
from arena.standings.falls import worst_falls
from arena.standings.model import Standings, Update
from arena.standings.next_match import next_match
from arena.standings.sameness import is_comparison, stored_sameness
from arena.stats import Prior
from arena.stats.match import differing
from arena.stats.tally import Tally
from arena.storage.folder import is_locked
from arena.storage.store import Store


def stored_schedule(store: Store) -> Schedule:
    return schedule_for(Plan.of_store(store), store.results())


def stored_tally(store: Store) -> Tally:
    return Tally((), store.amendments().counted(store.results()))


def stored_standings(store: Store) -> Standings:
    return event_standings(store, stored_tally(store), stored_schedule(store))


def is_running(store: Store) -> bool:
    return bool(store.open) and is_locked(store.path.parent)


def event_standings(
    store: Store, tally: Tally, schedule: Schedule, ending: bool = False
) -> Standings:
    """`tally` and `schedule` hold the store's results. `ending` is for a run's last standings."""
    amendments, anchors = store.amendments(), store.event["anchors"]
    named = amendments.present_name
    tally.names = dict.fromkeys(map(named, store.names())) | dict.fromkeys(tally.players())
    earlier = {*map(named, earlier_versions(store.names(), store.versions))}
    made = amended_standings(tally, schedule.prior, anchors, amendments, schedule, earlier)
    updates = [
        Update(each["number"], each["time"], [*map(named, each["bots"])], each["games"])
        for each in store.updates
    ]
    running = not ending and is_running(store)
    unfinished: Literal["running", "stopped"] = "running" if running else "stopped"
    broken = amendments.in_keys(store.broken)
    notices = [
        Notice(named(bot), amendments.in_sentence(bot, text), detail)
        for bot, text, detail in store.notices
    ]
    made = replace(
        made,
        rows=[replace(row, broken=broken.get(row.name)) for row in made.rows],
        warnings=[*made.warnings, *(notice.text for notice in notices)],
        notices=notices,
        updates=updates,
        folder=store.path.parent.absolute(),
        state="finished" if schedule.done else unfinished,
        total_games=None if schedule.remaining is None else tally.games + schedule.remaining,
    )
    bots: dict[str, Any] = store.bots
    if made.tuning and made.tuning.has_moved:
        (bot,) = bots.values()
        test = next_match(store.event, bot["commit"], made.tuning)
        return replace(made, tuning=replace(made.tuning, test=test))
    if is_comparison(store) and not running:
        compared = stored_sameness(store).result(schedule.plan.pairs)
        is_over = compared.verdict == "different"  # the first difference ends it
        return replace(made, compared=compared, state="finished" if is_over else made.state)
    if schedule.match is None:
        return made
    params = differing({name: bot["params"] for name, bot in bots.items()})
    timed_out = store.out_of_time and not running
    match = schedule.match.result(
        None if schedule.done else "max_time" if timed_out else unfinished
    )
    commits = {name: bot["commit"] for name, bot in bots.items() if bot["commit"]}
    warnings = [*match.warnings, *(notice.text for notice in notices)]
    losses = () if running else worst_falls(store, match.new, schedule.match.lost)
    match = replace(match, commits=commits, params=params, warnings=warnings, losses=losses)
    return replace(made, match=match)


def amended_standings(
    tally: Tally,
    prior: Prior,
    anchors: Mapping[str, float],
    amendments: Amendments,
    schedule: Schedule | None,
    earlier: Container[str] = (),
) -> Standings:
    """All that follows from games and amendments. `tally` holds the games that count."""
    anchors = schedule.anchors(schedule.plan, anchors) if schedule else anchors
    anchors, disqualified = map(amendments.in_keys, (anchors, amendments.disqualified))
    made = standings(tally, prior, anchors=anchors, disqualified=disqualified, earlier=earlier)
    made = replace(made, amendments=amendments.made)
    if schedule is None:
        return made
    forfeits = {row.name: sum(row.forfeits.values()) for row in made}
    made = replace(made, **schedule.summary(amendments.present_name, forfeits))
    if not made.placings:
        return made
    places = {each.name: each.place for each in made.placings}
    return replace(made, rows=[replace(row, place=places.get(row.name)) for row in made])
