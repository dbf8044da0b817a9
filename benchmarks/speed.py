"""Moves a second and processor time a move for each transport, beside a bare gRPC echo.

Each row is a real event, with rules, clocks and storage on, between two bots that answer at once.
The rows take turns, so that a noisy machine slows them alike, and medians are printed. Linux only.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from arena.event.load import parse_event
from arena.record import Record
from arena.reports.progress import Lines
from arena.runner.run import run_event
from arena.stats.tally import Tally
from referee.processes import tree

BOT = [sys.executable, str(Path(__file__).with_name("instant_bot.py"))]
WARM_UP = 4
"""Games before the measuring starts."""


class Sample(NamedTuple):
    moves: float
    wall: float
    referee: float
    coordinator: float = 0


class Meter(Lines):
    """Takes readings in place of showing progress."""

    def begin(self, tally: Tally, match: object, total: int | None) -> None:
        self.total, self.games, self.moves = total, 0, 0
        self.readings: list[Sample] = []

    def game(self, record: Record) -> None:
        self.games += 1
        self.moves += record.moves.count('"text"')
        if self.games in (WARM_UP, self.total):
            worker = tree.descendants(os.getpid())[0]
            self.readings.append(
                Sample(
                    self.moves, time.perf_counter(), tree.cpu_seconds(worker), time.process_time()
                )
            )


def event(transport: str, pairs: int, game: str = "quadrex", lean: bool = True) -> Sample:
    command = json.dumps(BOT if lean else [*BOT, "--full"])
    text = f'game = "{game}"\npairs = {pairs}\nopening_moves = 0\nconcurrency = 1\n'
    for name in "ab":
        text += f'[[bots]]\nname = "{name}"\ncommand = {command}\ntransport = "{transport}"\n'
    meter = Meter("")
    with tempfile.TemporaryDirectory() as folder:
        tally = run_event(
            parse_event(text, Path(folder, "speed.toml")), Path(folder, "out"), meter
        ).tally
    assert not any(tally.forfeits.values()), tally.forfeits
    return Sample(*(last - first for first, last in zip(*meter.readings, strict=True)))


def echo(seconds: float) -> Sample:
    script = Path(__file__).with_name("echo.py")
    return Sample(
        *map(float, subprocess.check_output([sys.executable, "-P", script, str(seconds)]).split())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--pairs", type=int, default=25, help="of each gRPC and json event")
    parser.add_argument("--one-core", action="store_true", help="pin every process to one core")
    arguments = parser.parse_args()
    if arguments.one_core:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    pairs = arguments.pairs
    rows: dict[str, Callable[[], Sample]] = {
        "bare grpc.aio echo": partial(echo, pairs / 10),
        "grpc": partial(event, "grpc", pairs),
        "grpc, board and legal": partial(event, "grpc", pairs, lean=False),
        "json": partial(event, "json", pairs),
        "pipe": partial(event, "pipe", 4 * pairs),
    }
    rounds = [{name: measure() for name, measure in rows.items()} for _ in range(arguments.rounds)]

    print(f"19x19 Quadrex, lean bots, one game at a time; medians of {arguments.rounds} rounds")
    print(f"{'':24}{'moves/s':>9}{'referee us/move':>17}{'x echo':>8}{'coordinator us/move':>21}")
    for name in rows:
        figures = [
            (
                (own := each[name]).moves / own.wall,
                1e6 * own.referee / own.moves,
                own.referee
                / own.moves
                / ((floor := each["bare grpc.aio echo"]).referee / floor.moves),
                1e6 * own.coordinator / own.moves,
            )
            for each in rounds
        ]
        speed, cpu, ratio, coordinator = map(statistics.median, zip(*figures, strict=True))
        print(f"{name:24}{speed:9,.0f}{cpu:17.1f}{ratio:8.2f}{coordinator:21.1f}")


if __name__ == "__main__":
    main()
