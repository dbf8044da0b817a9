"""Stores a run's games, and keeps the files that derive from the store level with it."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from arena import log
from arena.errors import CannotRun
from arena.formats.schedule import Schedule
from arena.model.notice import Notice
from arena.model.record import GAME_COPY, Record
from arena.standings.model import Standings
from arena.standings.of_event import event_standings, stored_schedule, stored_tally
from arena.storage.bot_logs import BotLogs
from arena.storage.folder import GAMES, STANDINGS
from arena.storage.replace import replacing
from arena.storage.store import NAME, Store
from referee.bots.pool import Log
from referee.core.reasons import FORFEITS

_KEPT_OUTPUT = 4096


class Recorder:
    """A game counts, reaches the schedule and is reported only once the store has it."""

    def __init__(self, store: Store, bot_logs: BotLogs, open_files: ExitStack) -> None:
        """Use `recording`."""
        self.store = store
        self.folder = store.path.parent
        self._store_files = _inodes(store)
        self._bot_logs = bot_logs
        self._full_logs: set[str] = set()
        self._open_files = open_files
        self._level = True
        """False while a write is under way, and after one that was cut short."""

    def start_over(self, schedule: Schedule) -> None:
        """Counts the stored games, and writes the derived files again."""
        self._level = False
        self.schedule = schedule
        self._memo_size = len(schedule.plan.memo)
        self._store_memo()
        self.amendments = self.store.amendments()
        self.tally = stored_tally(self.store)
        self._open_files.close()
        with replacing(self.folder / GAMES) as file:
            file.writelines(record.line() for record in self.store.records())
        self._write_standings()
        if source := self.store.event.get("game_source"):
            with replacing(self.folder / GAME_COPY) as file:
                file.write(source)
        games = open(self.folder / GAMES, "a", encoding="utf-8")  # noqa: SIM115
        self._games = self._open_files.enter_context(games)
        self._level = True

    def add(self, records: Sequence[Record], logs: Sequence[Log], trace: str) -> None:
        """Call it often, even with nothing. Raises CannotRun if the store's files are gone."""
        self._level = False
        if records:
            self.store.add([(record, _last_words(record, logs)) for record in records])
        # SQLite writes on to a file that has been deleted, where no game would be found again.
        if _inodes(self.store) != self._store_files:
            raise CannotRun(
                f"{self.store.path} or its -wal was deleted or replaced during the run. "
                "`arena verify` says whether any game was lost."
            )
        for record in records:
            self.tally.add(self.amendments.in_result(record.result))
            self.schedule.add(record.result)
            self._games.write(record.line())
            _log_game(record)
        self._games.flush()
        self._store_memo()
        self._level = True
        if trace:
            with open(self.folder / "logs/trace.jsonl", "a", encoding="utf-8") as file:
                file.write(trace)
        for output in logs:
            if not self._bot_logs.write(output) and output.bot not in self._full_logs:
                self._full_logs.add(output.bot)
                log.warning("bot_log_full", bot=output.bot, game=output.game_id)
        if self.schedule.endless and time.monotonic() > self._stale_at:
            self._write_standings()

    def warn(self, notice: Notice) -> None:
        """Tells the user now, and every reader of the results later."""
        if notice not in (stored := self.store.notices):
            self.store.notices = [*stored, notice]
        log.warning("notice", str(notice), bot=notice.bot, detail=str(notice))

    def warn_once(self, notice: Notice) -> None:
        """Unless this or an earlier run has said the same of that bot, in whatever detail."""
        if all((each.bot, each.text) != (notice.bot, notice.text) for each in self.store.notices):
            self.warn(notice)

    def standings(self, ending: bool = False) -> Standings:
        return event_standings(self.store, self.tally, self.schedule, ending)

    def _store_memo(self) -> None:
        if len(memo := self.schedule.memo) != self._memo_size:
            self.store.memo = memo
            self._memo_size = len(memo)

    def settle(self) -> None:
        """Brings the derived files level with the store, and records that they are."""
        if not self._level or _inodes(self.store) != self._store_files:
            return
        os.fsync(self._games.fileno())
        self._write_standings(ending=True)
        with self.store.changing():
            self.store.open, self.store.games = False, self.store.count_after(0)
        if not self.store.make_whole():
            log.warning(
                "store_in_use", f"until the program that is reading it ends, {NAME} needs its -wal."
            )

    def _write_standings(self, ending: bool = False) -> None:
        started = time.monotonic()
        with replacing(self.folder / STANDINGS) as file:
            print(json.dumps(self.standings(ending).document(), indent=2), file=file)
        # In an event without an end, this takes no more than a fiftieth of a core.
        self._stale_at = started + max(10, 50 * (time.monotonic() - started))


def _log_game(record: Record) -> None:
    result, header = record.result, record.header
    fields = {"game": result.id, "result": result.result, "reason": result.reason}
    fields["detail"] = header["detail"]
    if "worker" in header:
        fields["worker"] = header["worker"]
    for seat, bot in enumerate((result.first, result.second)):
        if seat == result.faulty_seat:
            log.warning("forfeit", bot=bot, seat=seat, **fields)
        else:
            log.info("game_over", bot=bot, seat=seat, **fields)


@contextmanager
def recording(
    store: Store, schedule: Schedule, shares_log_limit: bool = True
) -> Iterator[Recorder]:
    """The schedule must know all the stored games."""
    folder = store.path.parent
    (folder / "logs").mkdir(exist_ok=True)
    with ExitStack() as open_files:
        recorder = Recorder(store, BotLogs(folder, shared_cap=shares_log_limit), open_files)
        with log.announced("Writing the move log and the standings"):
            recorder.start_over(schedule)  # a killed run may have left files that lag, or cut short
        try:
            yield recorder
        finally:
            recorder.settle()


def rewrite_derived_files(store: Store) -> None:
    with recording(store, stored_schedule(store)):
        pass


def _inodes(store: Store) -> list[int]:
    found = []
    with suppress(OSError):
        for path in (store.path, f"{store.path}-wal"):
            found.append(os.stat(path).st_ino)
    return found


def _last_words(record: Record, logs: Sequence[Log]) -> bytes | None:
    """Kept in the store, so that a forfeit explains itself even after the bot's log is full."""
    result = record.result
    if result.reason not in FORFEITS:
        return None
    own = [log.output for log in logs if (log.bot, log.game_id) == (result.offender, result.id)]
    return b"".join(own)[-_KEPT_OUTPUT:]
