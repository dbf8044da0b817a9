"""Plays the event of a fastchess command line, and reports on it as fastchess would."""

import json
import os
import re
import secrets
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from itertools import count
from pathlib import Path
from typing import Any

from arena import log
from arena.builds.hashes import hash_of
from arena.config.arguments import event_from_keys
from arena.config.event import Event
from arena.fastchess.arguments import Arguments
from arena.fastchess.event import cores_given, event_keys
from arena.fastchess.files import EpdFile, FaultFile, PgnFile
from arena.fastchess.scoreboard import Scoreboard, ending
from arena.formats.schedule import Schedule
from arena.model.record import Record, Result
from arena.runner.commands import Commands, Stop
from arena.runner.resume import CannotResume
from arena.runner.run import run
from arena.standings.model import Standings
from arena.stats.match import MatchTerms
from arena.storage.store import has_event, reading
from arena.text import counted, printable
from referee.core.reasons import Reason

RESULTS = Path("fastchess-results")
_MAY_CHANGE = ("pairs", "concurrency", "pin", "startup_timeout")
"""A command that differs only in these goes on with the same games."""
_NO_EFFECT = {
    "check-mate-pvs": "since Quarena does not check principal variations",
    "show-latency": "since Quarena does not compare an engine's own times",
    "wait": "since the next game waits only until both engines are ready",
}
_FLAGS = {
    "pairs": "-rounds",
    "concurrency": "-concurrency",
    "sprt": "-sprt",
    "name": "-event",
    "pin": "-use-affinity",
    "adjudicate.resign": "-resign",
    "adjudicate.draw": "-draw",
    "adjudicate": "-maxmoves",
    **dict.fromkeys(("openings", "skip_openings", "opening_plies"), "-openings"),
}
"""The flag behind each key of the event, for messages."""


def checked_event(keys: Mapping[str, Any]) -> Event:
    """Raises BadInput."""
    event = event_from_keys(keys, _flag_of)
    if len(event.names) == 2 and event.match is None:
        return replace(event, match=MatchTerms(event.names[0], event.names[1], None, None))
    return event


def _flag_of(key: str) -> str:
    if found := re.match(r"bots\[([0-9]+)\]", key):
        return f"-engine number {found[1]}"
    return next((flag for start, flag in _FLAGS.items() if key.startswith(start)), key)


def play(arguments: Arguments, commands: Commands) -> bool:
    """Says whether it ended well, in fastchess's sense. Raises an ArenaError."""
    keys, started = event_keys(arguments), time.monotonic()
    report = _Report(arguments, commands)
    if cores := cores_given(arguments):
        os.sched_setaffinity(0, cores)
    arguments.ignored += [
        f"-{flag}, {why}" for flag, why in _NO_EFFECT.items() if flag in arguments
    ]
    if arguments.ignored:
        log.warning("ignored", f"these have no effect: {'; '.join(arguments.ignored)}.")
    is_traced = arguments["log"].is_true("engine")
    for out in _folders(keys, arguments):
        event = checked_event({"seed": _seed_for(out), **keys})
        report.use(event, out)
        try:
            run(replace(event, trace=is_traced), out, report, commands)
            break
        except CannotResume:
            log.info("changed", f"An engine or the book has changed since {out} was played.")
    return report.end(time.monotonic() - started)


def _folders(keys: Mapping[str, Any], arguments: Arguments) -> Iterable[Path]:
    """The command's latest folder of results, and then new ones."""
    defining = {key: value for key, value in keys.items() if key not in _MAY_CHANGE}
    stem = hash_of([json.dumps(defining, sort_keys=True), arguments["pgnout"].given.get("file")])[
        :10
    ]
    numbers = (path.name.partition("-")[2] for path in RESULTS.glob(f"{stem}-*"))
    latest = max(map(int, filter(str.isdecimal, numbers)), default=1)
    return (RESULTS / f"{stem}-{number}" for number in count(latest))


def _seed_for(out: Path) -> int:
    """Without -srand, fastchess draws a new seed for each tournament."""
    if not has_event(out):
        return secrets.randbelow(2**53)
    with reading(out) as store:
        return store.event["seed"]


class _Report:
    """The run's display."""

    def __init__(self, arguments: Arguments, commands: Commands) -> None:
        """Raises BadInput."""
        self._arguments, self._commands = arguments, commands
        self._pgn = PgnFile(arguments) if "pgnout" in arguments else None
        self._epd = EpdFile(arguments) if "epdout" in arguments else None
        self._faults = FaultFile(arguments) if "file" in arguments["log"].given else None
        self._is_cutechess = (
            arguments["output"].choice("format", "fastchess", "cutechess") != "fastchess"
        )
        self._has_checksum = arguments["crc32"].is_true("pgn")
        self._rating_interval = arguments.values.whole("ratinginterval", 10)
        self._score_interval = arguments.values.whole("scoreinterval", 1)
        self._schedule: Schedule | None = None
        self._games = self._shown_pairs = 0
        self._is_live = self._has_failed = False

    def use(self, event: Event, out: Path) -> None:
        self._event, self._out = event, out
        self._board = Scoreboard(event, self._after_pair)

    def begin(self, schedule: Schedule, stored: int) -> None:
        is_first, self._schedule = self._schedule is None, schedule
        if not is_first:  # an amendment
            return
        for file in filter(None, (self._pgn, self._epd, self._faults)):
            file.begin()
        with reading(self._out) as store:
            self._versions = {name: bot["version"] for name, bot in store.bots.items()}
            for record in store.records():
                self._take(record)
        already = f", which has {counted(stored, 'game')} already" if stored else ""
        log.info("progress", f"The games are kept in {self._out}{already}.")
        self._is_live = True

    def game(self, record: Record) -> None:
        self._take(record)
        if self._faults:
            self._faults.add(record, self._out)
        if why := self._why_fatal(record.result):
            log.warning("stopping", f"{record.header['detail']}, so {why} stops the tournament.")
            self._commands.send(Stop())

    def _why_fatal(self, result: Result) -> str:
        if result.offender and "strict" in self._arguments:
            return "-strict"
        has_crashed = result.reason in (Reason.DISCONNECT, Reason.PROTOCOL_ERROR)
        return "the lack of -recover" if has_crashed and "recover" not in self._arguments else ""

    def refresh(self, standings: Callable[[], Standings]) -> None:
        pass

    def end(self, seconds: float) -> bool:
        board, is_done = self._board, bool(self._schedule and self._schedule.done)
        if board.pairs != self._shown_pairs:
            self._show_ratings()
        if verdict := board.verdict():
            _print(verdict)
        if board.repeated:
            log.warning(
                "repeated",
                f"{counted(board.repeated, 'pair')} repeated an earlier pair move for move, and "
                "the Elo and the LLR leave them out. Use a book with more openings.",
            )
        if self._pgn and self._has_checksum and self._schedule:
            _print(self._pgn.checksum())
        if not is_done:
            _print("Tournament was interrupted. To resume it, run the same command.")
        _print("Finished match")
        _print(f"Total Time: {timedelta(seconds=int(seconds))!s:0>8} (hours:minutes:seconds)")
        return is_done and not self._has_failed

    def _take(self, record: Record) -> None:
        board, self._games = self._board, self._games + 1
        if self._pgn:
            self._pgn.add(record, self._event.name, board.pair_number(record), self._versions)
        if self._epd:
            self._epd.add(record, is_new=self._is_live)
        board.count_game(record.result)
        if self._is_live:
            _print(board.finished(record, "reverse" in self._arguments))
            if self._is_cutechess and _is_due(self._games, self._score_interval):
                _print(board.score(record.result))
        elif record.result.offender:
            _print(f"Warning; in an earlier run of this event, {ending(record)}")
        self._has_failed |= bool(self._why_fatal(record.result))
        board.add(record.result)

    def _after_pair(self) -> None:
        """Cutechess's interval counts games, and fastchess's counts pairs."""
        pairs, interval = self._board.pairs, self._rating_interval
        counts = (2 * pairs - 1, 2 * pairs) if self._is_cutechess else (pairs,)
        if self._is_live and any(_is_due(each, interval) for each in counts):
            self._show_ratings()

    def _show_ratings(self) -> None:
        self._shown_pairs = self._board.pairs
        for line in self._board.ratings(self._is_cutechess):
            _print(line)


def _is_due(number: int, interval: int) -> bool:
    return interval > 0 and number % interval == 0


def _print(line: str) -> None:
    print(printable(line), flush=True)
