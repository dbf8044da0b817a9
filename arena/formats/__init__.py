"""Who plays whom next. A new format is one module with a `Schedule`, and one line in FORMATS."""

from collections.abc import Iterable

from arena.formats.comparison import Comparison
from arena.formats.gauntlet import Gauntlet
from arena.formats.knockout import Knockout
from arena.formats.ladder import Ladder
from arena.formats.match import MatchSchedule
from arena.formats.plan import Plan
from arena.formats.progress import Progress
from arena.formats.round_robin import RoundRobin
from arena.formats.schedule import Schedule
from arena.formats.selfplay import SelfPlay
from arena.formats.swiss import Swiss
from arena.formats.tuning import Spsa
from arena.model.record import Result

FORMATS: dict[str, type[Schedule]] = {
    "round-robin": RoundRobin,
    "gauntlet": Gauntlet,
    "swiss": Swiss,
    "knockout": Knockout,
    "ladder": Ladder,
    "selfplay": SelfPlay,
    "tune": Spsa,
    "progress": Progress,
}


def kind_of(plan: Plan) -> type[Schedule]:
    if plan.keys.get("expect_same"):
        return Comparison
    return MatchSchedule if plan.match else FORMATS[plan.format]


def schedule_for(plan: Plan, results: Iterable[Result] = ()) -> Schedule:
    """`results` are the stored games, which is all that resuming needs."""
    return kind_of(plan)(plan, results)
