"""Stores a run's games, and keeps the files that derive from the store level with it."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import structlog

from arena.errors import ArenaError
from arena.model.record import Record
from arena.standings.model import Standings
from arena.standings.of_event import event_standings
from arena.stats.match import Match
from arena.stats.tally import Tally
from arena.storage import store as stores
from arena.storage.bot_logs import BotLogs
from arena.storage.folder import GAMES, STANDINGS
from arena.storage.replace import replacing
from referee.bots.pool import Log
from referee.core.reasons import FORFEITS

_KEPT_OUTPUT = 4096


class Recorder:
    """Takes in a run's games. A game counts, and is reported, only once the store has it."""

    def __init__(self, store: stores.Store, match: Match | None, exits: ExitStack) -> None:
        self.store = store
        self.match = match
        self.folder = folder = store.path.parent
        self.tally = Tally(store.fact("bots"), store.results())
        self._bot_logs = BotLogs(folder)
        self._full_logs: set[str] = set()
        (folder / "logs").mkdir(exist_ok=True)
        events = exits.enter_context(open(folder / "logs/arena.jsonl", "a", encoding="utf-8"))  # noqa: SIM115
        self.log: structlog.typing.FilteringBoundLogger = structlog.wrap_logger(
            structlog.WriteLogger(events),
            [
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper("iso"),
                structlog.processors.JSONRenderer(),
            ],
        ).bind()
        # A killed run may have left these behind the store, or cut short.
        with replacing(folder / GAMES) as file:
            file.writelines(record.line() for record in store.records())
        self.write_standings()
        self._games = exits.enter_context(open(folder / GAMES, "a", encoding="utf-8"))  # noqa: SIM115

    def add(self, records: Sequence[Record], logs: Sequence[Log], trace: str) -> None:
        if records:
            self.store.add([(record, _last_words(record, logs)) for record in records])
        for record in records:
            self.tally.add(record.result)
            if self.match:
                self.match.add(record.result)
            self._games.write(record.line())
            self._log_game(record)
        self._games.flush()
        if trace:
            with open(self.folder / "logs/trace.jsonl", "a", encoding="utf-8") as file:
                file.write(trace)
        for log in logs:
            if not self._bot_logs.write(log) and log.bot not in self._full_logs:
                self._full_logs.add(log.bot)
                self.log.warning("bot_log_full", bot=log.bot, game=log.game_id)

    def standings(self) -> Standings:
        return event_standings(self.store, self.tally)

    def write_standings(self) -> None:
        started = time.monotonic()
        with replacing(self.folder / STANDINGS) as file:
            print(json.dumps(self.standings().document(), indent=2), file=file)
        self._stale_at = started + max(10, 50 * (time.monotonic() - started))

    def keep_standings_fresh(self) -> None:
        """For an event without an end. It takes no more than a fiftieth of a core."""
        if time.monotonic() > self._stale_at:
            self.write_standings()

    def settle(self) -> None:
        """Brings the derived files level with the store, and records that they are."""
        self._games.flush()
        os.fsync(self._games.fileno())
        self.write_standings()
        self.store.set_facts({"open": False, "games": self.tally.games})

    def _log_game(self, record: Record) -> None:
        result = record.result
        for seat, bot in enumerate((result.first, result.second)):
            forfeit = result.reason in FORFEITS and bot == result.loser
            (self.log.warning if forfeit else self.log.info)(
                "forfeit" if forfeit else "game_over",
                game=result.id,
                bot=bot,
                seat=seat,
                result=result.result,
                reason=result.reason,
                detail=record.header["detail"],
            )


@contextmanager
def recording(store: stores.Store, match: Match | None) -> Iterator[Recorder]:
    """The store must be marked `open` already."""
    with ExitStack() as exits:
        recorder = Recorder(store, match, exits)
        try:
            yield recorder
        except ArenaError:  # not a failure to write, after which the files are in doubt
            recorder.settle()
            raise
        recorder.settle()


def _last_words(record: Record, logs: Sequence[Log]) -> bytes | None:
    """Kept in the store, so that a forfeit explains itself even after the bot's log is full."""
    result = record.result
    if result.reason not in FORFEITS:
        return None
    own = [log.output for log in logs if (log.bot, log.game_id) == (result.loser, result.id)]
    return b"".join(own)[-_KEPT_OUTPUT:]
