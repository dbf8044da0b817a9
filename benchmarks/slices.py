"""Measures running processes from outside, in short turns. Linux only.

A shared machine's speed drifts within seconds. So the contenders of a round all start, and then
run for a slice each, over and over, while the others are suspended.
"""

import os
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.launching import cpu_seconds
from benchmarks.rounds import Settings
from referee.processes import tree

WARM_UP = 4
"""Games before the measuring starts."""
SLICE = 0.1
"""Seconds. A slice goes on to the end of a game."""


@dataclass(frozen=True)
class Running:
    process: "subprocess.Popen[str]"
    game_line: str
    """How the line begins that it prints after each game."""
    lengths: Callable[[int], list[int]]
    """The moves in each of its first so many games."""
    has_coordinator: bool = False
    """If so, the referee is the process's child."""


Contender = Callable[[], AbstractContextManager[Running]]


class Cost(NamedTuple):
    """Times are in seconds, and all but `wall` are processor time."""

    games: int
    moves: int
    wall: float
    coordinator: float
    referee: float
    bots: float


def compare(settings: Settings, rows: Mapping[str, Contender]) -> dict[str, list[Cost]]:
    """Each row's cost in every round. Each round has new processes."""
    costs: dict[str, list[Cost]] = {name: [] for name in rows}
    for _ in range(settings.rounds):
        with ExitStack() as exits:
            meters = {}
            for name, contender in rows.items():
                meters[name] = Meter(exits.enter_context(contender()))
                exits.callback(meters[name].signal, signal.SIGCONT)
                meters[name].warm_up()
            while any(meter.wall < settings.seconds for meter in meters.values()):
                for meter in meters.values():
                    meter.run_slice()
            for name, meter in meters.items():
                costs[name].append(meter.cost())
    return costs


class Meter:
    def __init__(self, running: Running) -> None:
        self._running = running
        self._pids: list[int] = []
        self._last_lines = deque[str](maxlen=20)
        self._games = 0
        self.wall = 0.0

    def warm_up(self) -> None:
        for _ in range(WARM_UP):
            self._await_game()
        self._pids = [self._running.process.pid, *tree.descendants(self._running.process.pid)]
        self.signal(signal.SIGSTOP)
        self._cpu = list(map(cpu_seconds, self._pids))

    def run_slice(self, seconds: float = SLICE) -> None:
        began = time.perf_counter()
        self.signal(signal.SIGCONT)
        self._await_game()
        while time.perf_counter() < began + seconds:
            self._await_game()
        self.signal(signal.SIGSTOP)
        self.wall += time.perf_counter() - began

    def cost(self) -> Cost:
        cpu = [cpu_seconds(pid) - first for pid, first in zip(self._pids, self._cpu, strict=True)]
        coordinator = cpu.pop(0) if self._running.has_coordinator else 0
        lengths = self._running.lengths(self._games)[WARM_UP:]
        return Cost(len(lengths), sum(lengths), self.wall, coordinator, cpu[0], sum(cpu[1:]))

    def signal(self, number: int) -> None:
        for pid in self._pids:
            with suppress(ProcessLookupError):  # `cost` fails for one that has gone
                os.kill(pid, number)

    def _await_game(self) -> None:
        process = self._running.process
        assert process.stdout
        for line in process.stdout:
            self._last_lines.append(line)
            if line.startswith(self._running.game_line):
                self._games += 1
                return
        raise SystemExit(f"{process.args!r} ended too soon:\n{''.join(self._last_lines)}")
