"""Who plays whom next. A new format is one subclass of `Schedule`, and one line here."""

from collections.abc import Iterable

from arena.model.record import Result
from arena.schedules.gauntlet import Gauntlet
from arena.schedules.knockout import Knockout
from arena.schedules.ladder import Ladder
from arena.schedules.plan import Plan
from arena.schedules.round_robin import RoundRobin
from arena.schedules.schedule import Schedule
from arena.schedules.selfplay import SelfPlay
from arena.schedules.sprt import MatchSchedule
from arena.schedules.spsa import Spsa
from arena.schedules.swiss import Swiss

_FORMATS: dict[str, type[Schedule]] = {
    "round-robin": RoundRobin,
    "gauntlet": Gauntlet,
    "swiss": Swiss,
    "knockout": Knockout,
    "ladder": Ladder,
    "selfplay": SelfPlay,
    "tune": Spsa,
}


def kind_of(plan: Plan) -> type[Schedule]:
    return MatchSchedule if plan.match else _FORMATS[plan.format]


def schedule_for(plan: Plan, results: Iterable[Result] = ()) -> Schedule:
    """`results` are the stored games, which is all that resuming needs."""
    return kind_of(plan)(plan, results)
