"""Writes events, and starts `arena run`, a baseline or a cluster as processes of their own."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from arena.model.record import LoggedGame

ROOT = Path(__file__).parent.parent


class Run(NamedTuple):
    """An event that is ready to be played."""

    command: list[str]
    out: Path
    file: Path

    def games(self) -> Iterator[LoggedGame]:
        with open(self.out / "games.jsonl", encoding="utf-8") as file:
            yield from map(json.loads, file)

    def play(self) -> list[LoggedGame]:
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
    cluster: bool = False,
) -> Iterator[Run]:
    """Two copies of a bot, in a folder that is removed afterwards.

    With `cluster`, a new Dask worker is started for each game at once.
    """
    text = f'game = "{game}"\npairs = {games // 2}\ntime = "{clock}"\nopening_moves = 0\n'
    text += f"concurrency = {concurrency}\n" + (f"options.size = {size}\n" if size else "")
    for name in "ab":
        text += f'[[bots]]\nname = "{name}"\ntransport = "{transport}"\n'
        text += f"command = {json.dumps(bot)}\ncwd = {json.dumps(str(ROOT))}\n"
    with tempfile.TemporaryDirectory() as folder, ExitStack() as exits:
        file, out = Path(folder, "speed.toml"), Path(folder, "out")
        file.write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "arena", "run", str(file), "--out", str(out)]
        if cluster:
            command += ["--cluster", exits.enter_context(_dask(concurrency, folder))]
        yield Run(command, out, file)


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
    """Of all its threads, to the nanosecond; /proc counts in hundredths."""
    return time.clock_gettime(~pid << 3 | 2)  # the clock that clock_getcpuclockid(3) gives


@contextmanager
def _dask(workers: int, folder: str) -> Iterator[str]:
    """The address of a scheduler with its workers, all on loopback."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    env = os.environ | {"DASK_TEMPORARY_DIRECTORY": folder}
    with ExitStack() as exits:
        for words in [["scheduler", "--port", str(port)], *[worker] * workers]:
            process = subprocess.Popen(
                [*dask, *words, *private], env=env, stderr=subprocess.DEVNULL
            )
            exits.enter_context(process)
            exits.callback(process.terminate)
        with Client(address, timeout=60) as client:
            client.wait_for_workers(workers, timeout=60)
        yield address
