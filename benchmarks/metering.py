"""Runs `arena run` or a baseline as its own process, and measures it from outside. Linux only."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from arena.record import Game
from referee.processes import tree

ROOT = Path(__file__).parent.parent
WARM_UP = 6
"""Games before the measuring starts."""


class Cost(NamedTuple):
    """Times are in seconds, and all but `wall` are processor time."""

    games: float
    moves: float
    wall: float
    referee: float
    bots: float
    coordinator: float = 0


class Run(NamedTuple):
    """An event that is ready to be played."""

    command: list[str]
    out: Path

    def games(self) -> Iterator[Game]:
        with open(self.out / "games.jsonl", encoding="utf-8") as file:
            yield from map(json.loads, file)

    def play(self) -> list[Game]:
        done = subprocess.run(self.command, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"arena run failed:\n{done.stderr[-2000:]}")
        return list(self.games())


def module(name: str, *arguments: object) -> list[str]:
    """The command for one of this folder's programs, to be run in ROOT."""
    return [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)]


@contextmanager
def event(
    bot: Sequence[str],
    transport: str,
    games: int,
    *,
    game: str = "quadrex",
    size: int | None = None,
    clock: str = "60+1",
    concurrency: int = 1,
) -> Iterator[Run]:
    """Two copies of a bot, in a folder that is removed afterwards."""
    text = f'game = "{game}"\npairs = {games // 2}\ntime = "{clock}"\nopening_moves = 0\n'
    text += f"concurrency = {concurrency}\n" + (f"options.size = {size}\n" if size else "")
    for name in "ab":
        text += f'[[bots]]\nname = "{name}"\ntransport = "{transport}"\n'
        text += f"command = {json.dumps(bot)}\ncwd = {json.dumps(str(ROOT))}\n"
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "speed.toml"), Path(folder, "out")
        file.write_text(text, encoding="utf-8")
        yield Run([sys.executable, "-m", "arena", "run", str(file), "--out", str(out)], out)


@contextmanager
def started(command: Sequence[str], cwd: Path = ROOT) -> Iterator["subprocess.Popen[str]"]:
    """A process with both of its outputs in `stdout`. It gets SIGINT if it outlasts the block."""
    with subprocess.Popen(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()


@contextmanager
def pinned(place: int = 0) -> Iterator[None]:
    """Whatever this thread starts meanwhile shares one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {sorted(cores)[place % len(cores)]})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def cpu_seconds(pid: int) -> float:
    """All threads of a running process, to the nanosecond; /proc counts in hundredths."""
    return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid(3) gives on Linux


def steady(process: "subprocess.Popen[str]", game_line: str, seconds: float) -> list[list[float]]:
    """Two readings, at the ends of games some seconds apart, so that start-up is in neither.

    Each holds the games so far, the time, and the processor time of the process and of each of
    its descendants, parents first.
    """
    assert process.stdout
    games, readings, last_lines = 0, list[list[float]](), deque[str](maxlen=20)
    for line in process.stdout:
        last_lines.append(line)
        if not line.startswith(game_line):
            continue
        games += 1
        if games == WARM_UP:
            pids = [process.pid, *tree.descendants(process.pid)]
        if games == WARM_UP or (readings and time.perf_counter() > readings[0][1] + seconds):
            readings.append([games, time.perf_counter(), *map(cpu_seconds, pids)])
            if len(readings) == 2:
                return readings
    raise SystemExit(f"{process.args!r} ended too soon:\n{''.join(last_lines)}")


def spent(readings: list[list[float]]) -> list[float]:
    return [last - first for first, last in zip(*readings, strict=True)]


def instant_event(
    transport: str,
    seconds: float,
    game: str = "quadrex",
    *,
    size: int | None = None,
    lean: bool = True,
) -> Cost:
    """Some seconds out of a longer event between bots that answer at once."""
    bot = module("instant_bot") if lean else module("instant_bot", "--full")
    with event(bot, transport, int(1000 + 3000 * seconds), game=game, size=size) as run:
        with started(run.command) as process:
            games, wall, coordinator, worker, *bots = spent(steady(process, "[", seconds))
        measured = list(run.games())[WARM_UP : WARM_UP + int(games)]
    if faults := [each["detail"] for each in measured if each["reason"] != "rules"]:
        raise SystemExit(f"a game was not played out: {faults[0]}")
    moves = sum(len(each["moves"]) for each in measured)
    return Cost(games, moves, wall, worker, sum(bots), coordinator)
