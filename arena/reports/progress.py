"""A run's progress on standard error: live on a terminal, and a line a game otherwise."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from arena import log
from arena.formats.match import MatchSchedule
from arena.formats.schedule import Schedule
from arena.formats.tuning import Spsa
from arena.model.record import Record
from arena.reports.board import SCORES
from arena.reports.tables import parameters, placings, ranking
from arena.reports.terminal import console
from arena.reports.wording import PLAIN
from arena.standings.model import Standings
from arena.text import counted, printable, printable_lines
from referee.core.reasons import FORFEITS, Reason


class Lines:
    def __init__(self, title: str, quiet: bool = False) -> None:
        """If `quiet`, no line is written for each game."""
        self._title = printable(title)
        self._quiet = quiet
        self._done = 0
        self._total: int | None = None

    def begin(self, schedule: Schedule, stored: int) -> None:
        self._match = match = schedule.match if isinstance(schedule, MatchSchedule) else None
        self._tuner = schedule.tuner if isinstance(schedule, Spsa) else None
        self._done = stored
        self._total = total = None if schedule.remaining is None else stored + schedule.remaining
        most = "up to " if match and match.terms.sprt and not match.over else ""
        already = f", {stored:,} of them stored already" if stored else ""
        if total is None:
            log.info("progress", f"{self._title}: {counted(stored, 'game')} so far")
        else:
            log.info("progress", f"{self._title}: {most}{counted(total, 'game')}{already}")

    def game(self, record: Record) -> None:
        self._done += 1
        if not self._quiet:
            log.tell(self._describe(record))
        if self._match and self._done % 20 == 0:
            log.info("progress", PLAIN.match_so_far(self._match.result()))
        if self._tuner and self._done % 200 == 0:
            now = self._tuner.result()
            values = " ".join(f"{name}={value}" for name, value in now.params.items())
            log.info("progress", f"{counted(now.pairs, 'pair')}: {values}")

    def refresh(self, standings: Callable[[], Standings]) -> None:
        pass

    def _describe(self, record: Record) -> str:
        game, of = record.result, "" if self._total is None else f"/{self._total}"
        return printable(
            f"[{self._done}{of}] {game.id}  {game.first} {SCORES[game.result]} "
            f"{game.second}  ({game.reason}: {record.header['detail']})"
        )


class Dashboard(Lines):
    """A bar and the standings, with forfeits and notes scrolling above them."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.live = Live(console=console(stderr=True), auto_refresh=False, transient=True)
        self._next_draw = 0.0

    def begin(self, schedule: Schedule, stored: int) -> None:
        super().begin(schedule, stored)
        total = self._total
        columns: list[ProgressColumn | str] = [
            "{task.completed:,} games,",
            TimeElapsedColumn(),
            "so far",
        ]
        if total is not None:
            columns = [BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "so far,"]
            columns += [TimeRemainingColumn(), "to go"]
        self._bar = Progress(*columns, console=self.live.console)
        self._task = self._bar.add_task("", total=total, completed=stored)
        self.live.start()

    def game(self, record: Record) -> None:
        self._done += 1
        if record.result.reason in FORFEITS and record.result.reason != Reason.ABSENT:
            self.show(self._describe(record))

    def show(self, text: str) -> None:
        with suppress(OSError):
            self.live.console.print(Text(printable_lines(text)), soft_wrap=True)

    def refresh(self, standings: Callable[[], Standings]) -> None:
        if (started := time.monotonic()) < self._next_draw:
            return
        self._bar.update(self._task, completed=self._done)
        rows = max(2, self.live.console.height - 6)
        state: RenderableType
        if self._match:
            state = PLAIN.match_so_far(self._match.result())
        else:
            state = _state(standings(), rows)
        with suppress(OSError):
            self.live.update(Group(self._bar, "", state), refresh=True)
        # However large the event, drawing takes no more than a fiftieth of a core.
        self._next_draw = started + max(0.5, 50 * (time.monotonic() - started))


def _state(now: Standings, rows: int) -> RenderableType:
    if now.tuning:
        return parameters(now.tuning, rows)
    if now.self_play:
        return PLAIN.lead(now)
    return (placings if now.placings else ranking)(now, rows)


@contextmanager
def progress(title: str, quiet: bool = False) -> Iterator[Lines]:
    if not sys.stderr.isatty() or console(stderr=True).is_dumb_terminal:
        with log.shown_by(log.tell):
            yield Lines(title, quiet)
        return
    dashboard = Dashboard(title)
    try:
        with log.shown_by(dashboard.show):
            yield dashboard
    finally:
        with suppress(OSError):
            dashboard.live.stop()
