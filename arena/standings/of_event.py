"""An event's standings, from its store alone."""

from dataclasses import replace
from typing import Any, Literal

from arena.schedules import schedule_for
from arena.schedules.knockout import Knockout
from arena.schedules.meetings import InRounds
from arena.schedules.plan import Plan
from arena.schedules.schedule import Schedule
from arena.schedules.sprt import MatchSchedule
from arena.standings.compute import standings
from arena.standings.model import (
    KnockoutPlacing,
    Meeting,
    Round,
    Standings,
    SwissPlacing,
    Update,
)
from arena.stats.match import differing
from arena.stats.tally import Tally
from arena.storage.folder import is_locked
from arena.storage.store import Store


def stored_schedule(store: Store) -> Schedule:
    return schedule_for(Plan.stored(store.fact("event"), store.fact("bots")), store.results())


def is_running(store: Store) -> bool:
    return bool(store.fact("open")) and is_locked(store.path.parent)


def event_standings(
    store: Store, tally: Tally, schedule: Schedule, ending: bool = False
) -> Standings:
    """`tally` and `schedule` hold the store's results. `ending` is for a run's last standings."""
    anchors = store.fact("event").get("anchors")
    made = with_rounds(standings(tally, schedule.prior, anchors=anchors), schedule)
    updates = [
        Update(each["number"], each["time"], each["bots"], each["games"])
        for each in store.fact("updates", ())
    ]
    running = not ending and is_running(store)
    unfinished: Literal["running", "stopped"] = "running" if running else "stopped"
    notices, broken = store.notices(), store.fact("broken", {})
    made = replace(
        made,
        rows=[replace(row, broken=broken.get(row.name)) for row in made.rows],
        warnings=[*made.warnings, *(notice.text for notice in notices)],
        notices=notices,
        updates=updates,
        state="finished" if schedule.done else unfinished,
        total_games=None if schedule.remaining is None else tally.games + schedule.remaining,
    )
    if not isinstance(schedule, MatchSchedule):
        return made
    bots: dict[str, Any] = store.fact("bots")
    params = differing({name: bot["params"] for name, bot in bots.items()})
    timed_out = store.fact("out_of_time") and not running
    match = schedule.match.result(
        None if schedule.done else "max_time" if timed_out else unfinished
    )
    commits = {name: bot["commit"] for name, bot in bots.items() if bot.get("commit")}
    warnings = [*match.warnings, *(notice.text for notice in notices)]
    return replace(made, match=replace(match, commits=commits, params=params, warnings=warnings))


def with_rounds(made: Standings, schedule: Schedule) -> Standings:
    """Where there are rounds, they decide the places."""
    if not isinstance(schedule, InRounds):
        return made
    kind = KnockoutPlacing if isinstance(schedule, Knockout) else SwissPlacing
    placings = [kind(**row) for row in schedule.placings()]
    places = {each.name: each.place for each in placings}
    return replace(
        made,
        rows=[replace(row, place=places.get(row.name)) for row in made.rows],
        total_rounds=schedule.plan.round_count,
        placings=placings,
        rounds=[
            Round(
                each.number,
                [Meeting([*m.bots], m.points, m.winner, not m.due) for m in each.meetings],
                each.byes,
            )
            for each in schedule.rounds
        ],
    )
