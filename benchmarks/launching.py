"""Writes events, and starts `arena run` or a baseline as a process of its own."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from arena.record import Game

ROOT = Path(__file__).parent.parent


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
