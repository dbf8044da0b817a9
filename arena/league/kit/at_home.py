"""Checks a bot and plays the levels on an entrant's own machine, under the terms in their kit."""

import asyncio
import io
import secrets
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self, cast

from arena import log
from arena.api import run_event
from arena.config.event import Event, Python
from arena.config.load import build_event
from arena.config.tables import Mistakes, refusal
from arena.errors import BadInput
from arena.league.client import NotAdmitted, zipped
from arena.league.kit.terms import FILE, Opponent, Terms
from arena.league.large_zips import too_large
from arena.model.record import LoggedGame, Result, pair_key, result_of
from arena.results import Game
from arena.stats.level_test import LevelTest
from arena.storage.store import has_event
from arena.tools import advice
from arena.tools.check import BuildFailure, Checker, Finding
from arena.tools.check_event import built
from arena.workers.machine import check_guards

NAME = "your bot"
_ONLY_FOR_A_SOURCE = ("build_timeout", "build_memory_mb", "memory_mb", "max_processes")
_PAIRS_A_LINE = 10
_ANYONE = {"name": "random", "command": "sample:random"}


class Played(NamedTuple):
    level: int
    opponent: str
    test: LevelTest
    forfeits: int
    results: Path


class Kit(NamedTuple):
    folder: Path
    terms: Terms
    source: Path
    sandbox_read: Sequence[str]

    @classmethod
    def around(cls, source: Path, sandbox_read: Sequence[str] = ()) -> Self | None:
        """The kit that holds this folder or zip, or else the one in the present folder."""
        for folder in (source if source.is_dir() else source.parent, Path()):
            if (folder / FILE).is_file():
                return cls(folder, Terms.read(folder / FILE), source, sandbox_read)
        return None

    def check(self, report: Callable[[Finding], None]) -> None:
        """Does to the bot what the league does to an upload. Raises an ArenaError."""
        try:
            with self._upload() as upload:
                event = self._event(upload, _ANYONE)
                check_guards(event.entrants)
                entrant, findings = built(event.entrants[0], [])
        except NotAdmitted as error:
            report(BuildFailure("upload", str(error), advice=advice.SOURCE))
            return
        for finding in findings:
            report(finding)
        if not findings[-1].problem:
            checker = Checker(entrant.player, report, entrant.python)
            asyncio.run(checker.run({event.game: [event.rules]}))

    def play_levels(self, only: int | None) -> Iterator[Played]:
        """From the lowest, until the bot fails one. Raises an ArenaError."""
        levels = [each for each in self.terms.opponents if each.level]
        if not (chosen := [each for each in levels if only in (None, each.level)]):
            has = ", ".join(str(each.level) for each in levels) or "none"
            raise BadInput(f"that is not one of the levels that can be played at home: {has}")
        with self._upload() as upload:
            for opponent in chosen:
                yield (played := self._play(upload, opponent))
                if played.test.verdict != "passed":
                    return

    def _play(self, upload: Path, opponent: Opponent) -> Played:
        assert opponent.level
        test, stop, forfeits = LevelTest(attempt=1), threading.Event(), 0
        pairs, seen = defaultdict[str, list[Result]](list), set[int]()

        def count(game: Game) -> None:
            nonlocal forfeits
            logged = cast(LoggedGame, game.document())
            pairs[game.pair].append(result := result_of(logged, logged["moves"]))
            forfeits += result.offender == NAME
            if len(pair := pairs[game.pair]) == 2:
                level_forfeited = any(each.offender not in (None, NAME) for each in pair)
                test.add(sum(map(_points, pair)), pair_key(*pair) in seen, level_forfeited)
                seen.add(pair_key(*pair))
                if test.verdict != "open":
                    stop.set()
                elif test.pairs and test.pairs % _PAIRS_A_LINE == 0:
                    log.tell(f"So far, {test.points:g} of {2 * test.pairs} points.")

        out = self.folder / "levels-results" / f"level-{opponent.level}"
        if has_event(out):
            shutil.rmtree(out)
        name = opponent.table["name"]
        event = self._event(upload, opponent.table, pairs=test.most_pairs, on_broken="stop")
        log.info("level", f"Playing level {opponent.level}, for up to {test.most_pairs} pairs.")
        with log.shown_by(None):  # the run would speak of stopping early, and of Ctrl-C
            run_event(event, out, on_game=count, stop=stop)
        return Played(opponent.level, name, test, forfeits, out)

    @contextmanager
    def _upload(self) -> Iterator[Path]:
        """What `arena submit` would send. Raises NotAdmitted."""
        data, most = zipped(self.source), self.terms.max_upload_mb
        if len(data) > most << 20:
            raise NotAdmitted(too_large(io.BytesIO(data), len(data), most))
        with TemporaryDirectory() as scratch:
            (path := Path(scratch, "bot.zip")).write_bytes(data)
            yield path

    def _event(self, upload: Path, opponent: Mapping[str, object], **more: object) -> Event:
        keys, mistakes = dict(self.terms.keys), Mistakes()
        own = {key: keys.pop(key) for key in _ONLY_FOR_A_SOURCE if key in keys}
        readable = [str(Path(each).expanduser().absolute()) for each in self.sandbox_read]
        mine = {"name": NAME, "source": upload, "sandbox_read": readable, **own}
        keys |= {"name": "Levels", "seed": secrets.randbelow(10**9), "bots": [mine, dict(opponent)]}
        if (event := build_event(keys | more, self.folder / FILE, mistakes)) is None:
            raise refusal(self.folder / FILE, mistakes)
        bot, other = event.entrants
        assert bot.source
        python = Python(borrowed=tuple(self.terms.packages), contact=self.terms.contact)
        bot = replace(bot, source=replace(bot.source, python=python))
        return replace(event, entrants=(bot, other))


def _points(game: Result) -> float:
    return 0.5 if game.loser is None else float(game.loser != NAME)
