"""The arena and its baselines, each playing on between bots that answer at once."""

import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import mean

from benchmarks import instant_uci
from benchmarks.echo import BATCH
from benchmarks.instant_bot import scripts
from benchmarks.launching import event, module, started
from benchmarks.slices import Contender, Running

GAME_LINE = "["
"""How the line begins that the arena, or the echo, prints after a game."""
PLENTY = 200_000
"""More games than a round gets through."""


def arena(
    transport: str, game: str = "quadrex", *, size: int | None = None, bot: str = "instant_bot"
) -> Contender:
    @contextmanager
    def contender() -> Iterator[Running]:
        def lengths(count: int) -> list[int]:
            games = list(islice(run.games(), count))
            if faults := [each["detail"] for each in games if each["reason"] != "rules"]:
                raise SystemExit(f"a game was not played out: {faults[0]}")
            return [len(each["moves"]) for each in games]

        with (
            event(module(*bot.split()), transport, PLENTY, game=game, size=size) as run,
            started(run.command) as process,
        ):
            yield Running(process, GAME_LINE, lengths, has_coordinator=True)

    return contender


@contextmanager
def echo() -> Iterator[Running]:
    with started(module("echo", *module("instant_bot"))) as process:
        yield Running(process, GAME_LINE, lambda count: [BATCH] * count)


def fastchess(binary: Path) -> Contender:
    """With its rules, clocks and PGN output on, in games about as long as the instant bots'."""
    length = round(mean(map(len, scripts("quadrex", frozenset()))))
    moves = len(instant_uci.script(length))
    engine = [f"cmd={sys.executable}", f"args={shlex.join([instant_uci.__file__, str(length)])}"]
    command = [str(binary.resolve()), "-each", "tc=60+1", "-rounds", str(PLENTY // 2)]
    command += ["-engine", "name=a", *engine, "-engine", "name=b", *engine, "-concurrency", "1"]
    command += ["-pgnout", "file=games.pgn", "-ratinginterval", "0", "-autosaveinterval", "0"]

    @contextmanager
    def contender() -> Iterator[Running]:
        def lengths(count: int) -> list[int]:
            stored = Path(folder, "games.pgn").read_text(encoding="utf-8")
            # It may print a game's line before it stores the game.
            if stored.count(f'[PlyCount "{moves}"]') < count - 1:
                raise SystemExit(f"fastchess did not play its games out:\n{stored[:2000]}")
            return [moves] * count

        with tempfile.TemporaryDirectory() as folder, started(command, Path(folder)) as process:
            yield Running(process, "Finished game", lengths)

    return contender
