"""One run of one test, in a thread of the queue's process."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from arena import log
from arena.errors import ArenaError, CannotRun, in_words
from arena.formats.schedule import Schedule
from arena.model.record import Record, timestamp
from arena.queue.folder import QueueFolder
from arena.queue.register import Progress
from arena.queue.submission import Submission
from arena.reports.wording import PLAIN
from arena.runner.commands import Commands
from arena.runner.resume import CannotResume
from arena.runner.run import run
from arena.standings.listed import Figures, ListedTest
from arena.standings.model import Standings
from arena.standings.of_event import stored_standings
from arena.storage.folder import locked
from arena.storage.store import Origin, has_event, reading, writing
from arena.text import counted
from arena.workers.sharing import Share
from arena.workers.slots import NoFitWorker, NoWorkers

_MOST_SAID = 50


class Run:
    """The queue's main thread reads its attributes, and only its own thread sets them."""

    def __init__(
        self,
        folder: QueueFolder,
        test: ListedTest,
        progress: Progress,
        share: Share,
        stop: threading.Event,
        abort: threading.Event,
    ) -> None:
        assert test.id
        self.share = share
        self.commands = Commands(None, stop, abort, share)
        self.progress = progress
        self.is_finished = False
        self.failure: tuple[str, int] | None = None
        """Why the test cannot be played, with the exit status for that."""
        self.trouble = ""
        """Why the queue could not play it, through no fault of the test."""
        self._folder = folder
        self._out = folder.results(test.id)
        self._origin = Origin(test.date, test.author, test.subject)
        self._has_played = progress.figures.games > 0
        self._has_news, self._look_again_at = True, 0.0

    def start(self, submission: str, cluster: str | None) -> None:
        self.thread = log.thread(self._run, submission, cluster)

    def _run(self, submission: str, cluster: str | None) -> None:
        try:
            with log.shown_by(self._note):
                event = replace(Submission.parse(submission).event(self._folder), cluster=cluster)
                with locked(self._out), writing(self._out) as store:
                    store.origin = self._origin
                try:
                    run(event, self._out, self, self.commands)
                finally:
                    self.share.leave()
            if has_event(self._out):
                with reading(self._out) as store:
                    standings = stored_standings(store)
                self._take(standings)
                self.is_finished = standings.state == "finished"
        except Exception as error:
            self._judge(error)

    def _judge(self, error: Exception) -> None:
        """Decides whether the test is at fault, or the queue and its machines."""
        self.commands.poll()
        is_ours = isinstance(error, NoWorkers | OSError)
        if is_ours or (isinstance(error, NoFitWorker) and self._has_played):
            self.trouble = in_words(error)
        elif isinstance(error, CannotResume):
            changes = "; ".join([*error.conflicts, *(w for _, each in error.changed for w in each)])
            advice = "To start afresh, submit it with another --seed."
            self.failure = (
                f"the test cannot go on from its games: {changes}. {advice}",
                error.status,
            )
        elif not self.commands.stopping:  # a signal for the queue may have ended a build too
            status = error.status if isinstance(error, ArenaError) else CannotRun.status
            self.failure = in_words(error), status

    def _note(self, text: str) -> None:
        said: Sequence[Sequence[str]] = [*self.progress.said, (timestamp(), text[:4000])]
        self.progress = self.progress._replace(said=said[-_MOST_SAID:])

    def _take(self, standings: Standings) -> None:
        so_far = counted(standings.games, "game")
        if standings.match:
            so_far = PLAIN.match_so_far(standings.match)
        elif standings.total_games:
            so_far = f"{standings.games:,} of {counted(standings.total_games, 'game')}"
        figures = Figures.of(standings.document())
        self.progress = self.progress._replace(figures=figures, so_far=so_far)

    def begin(self, schedule: Schedule, stored: int) -> None:
        self._has_news = True

    def game(self, record: Record) -> None:
        self._has_news = self._has_played = True

    def refresh(self, standings: Callable[[], Standings]) -> None:
        if self._has_news and (started := time.monotonic()) > self._look_again_at:
            self._has_news = False
            self._take(standings())
            # However long the test, its figures take no more than a hundredth of a core.
            self._look_again_at = started + max(1, 100 * (time.monotonic() - started))
