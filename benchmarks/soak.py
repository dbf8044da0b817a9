"""Mistreats real events, and checks that no result suffers. Exits 1 if one does. Linux only.

kills     SIGKILL at random moments, resuming after each
stalls    SIGSTOP and SIGCONT to the arena's own processes, under a short clock
restarts  a bot that crashes in every game, while descriptors and memory are watched
crowd     a round robin of far more bots than may be alive at once
"""

import argparse
import json
import os
import random
import re
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations, permutations
from pathlib import Path
from statistics import median_low
from typing import Any

from arena.config.load import load_event
from arena.model.job import pair_of
from referee.bots.pool import MAX_RUNNING
from referee.processes import tree

ARENA = [sys.executable, "-m", "arena"]
BOT = [sys.executable, str(Path(__file__).with_name("soak_bot.py"))]
MARK = "QUARENA_SOAK"
"""In the environment of every process that a run starts, however far it strays."""


@dataclass
class Findings:
    summary: str = ""
    problems: list[str] = field(default_factory=list)

    def expect(self, holds: object, otherwise: str) -> None:
        if not holds:
            self.problems.append(otherwise)


class Event:
    def __init__(
        self, folder: Path, bots: dict[str, tuple[str, list[str]]], **keys: object
    ) -> None:
        self.file, self.out, self.mark = folder / "event.toml", folder / "out", secrets.token_hex(8)
        self.progress = folder / "progress.txt"
        self._bots = bots
        self.write(**keys)

    def write(self, **keys: object) -> None:
        lines = ['game = "quadrex"', "options = { size = 5 }"]
        lines += [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        for name, (transport, command) in self._bots.items():
            lines += [
                "[[bots]]",
                f'name = "{name}"',
                f'transport = "{transport}"',
                f"command = {json.dumps(command)}",
            ]
        self.file.write_text("\n".join(lines))

    def start(self) -> "subprocess.Popen[bytes]":
        with open(self.progress, "a") as progress:
            return subprocess.Popen(
                [*ARENA, "run", self.file, "--out", self.out],
                stdout=subprocess.DEVNULL,
                stderr=progress,
                env={**os.environ, MARK: self.mark},
                start_new_session=True,
            )

    def reported(self) -> list[str]:
        return re.findall(r"^\[\d+/\d+\] (\S+) ", self.progress.read_text(), re.MULTILINE)

    def alive(self) -> list[int]:
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        return [pid for pid in pids if self.mark.encode() in tree.read(pid, "environ")]

    def games(self, findings: Findings) -> list[dict[str, Any]]:
        verdict = subprocess.run([*ARENA, "verify", self.out], capture_output=True, text=True)
        findings.expect(verdict.returncode == 0, f"verify: {verdict.stdout}{verdict.stderr}")
        return [json.loads(line) for line in (self.out / "games.jsonl").read_text().splitlines()]


def kills(folder: Path, count: int, seed: int, within: float) -> Findings:
    """`within` is the seconds after a kill by which every process must be gone."""
    rng, findings, longest = random.Random(seed), Findings(), 0.0
    bots = {
        transport: (transport, [*BOT, "0.002", "--children"])
        for transport in ("grpc", "json", "pipe")
    }
    event = Event(folder, bots, pairs=1000, time="30/move")
    for number in range(count):
        before, run = len(event.reported()) if number else 0, event.start()
        if number % 4 != 1:  # most kills land among the games; the others while starting up
            while len(event.reported()) == before and run.poll() is None:
                time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.8))
        findings.expect(run.poll() is None, f"kill {number}: the run had ended by itself")
        for pid in [
            run.pid,
            *(_own(run.pid, b"arena.workers.local_process") if number % 2 else ()),
        ]:
            os.kill(pid, signal.SIGKILL)
        killed = time.monotonic()
        run.wait()
        while event.alive() and time.monotonic() < killed + within:
            time.sleep(0.02)
        longest = max(longest, time.monotonic() - killed)
        findings.expect(not event.alive(), f"kill {number}: processes are left")
    # The schedule was kept long so that no run could finish. Now it ends a little further on.
    event.write(pairs=len(event.reported()) // 6 + 5, time="30/move")
    findings.expect(event.start().wait() == 0, "the last run failed")
    games, reported = event.games(findings), event.reported()
    whole = load_event(event.file)
    scheduled = Counter(
        job.id
        for one, other in combinations(whole.names, 2)
        for number in range(1, whole.pairs + 1)
        for job in pair_of(whole.seed, one, other, number)
    )
    findings.expect(Counter(game["id"] for game in games) == scheduled, "not the scheduled games")
    findings.expect(len(set(reported)) == len(reported), "a reported game was played again")
    findings.expect({game["reason"] for game in games} == {"rules"}, "a bot forfeited")
    findings.summary = (
        f"{count} kills, {len(games)} games; every process was gone within {longest:.2f} s"
    )
    return findings


def stalls(folder: Path, transport: str, count: int, seconds: float, budget: float) -> Findings:
    rng, findings = random.Random(1), Findings()
    thinks = {"quick": 0.02, "steady": budget / 8, "slow": budget * 1.5}
    bots = {name: (transport, [*BOT, str(think)]) for name, think in thinks.items()}
    event = Event(folder, bots, pairs=1000, time=f"{budget}/move")
    run = event.start()
    while len(event.reported()) < 2 and run.poll() is None:
        time.sleep(0.01)
    for done in range(4 * count):
        time.sleep(rng.uniform(0.2, 0.8))
        # A stall between two games tests nothing, so go on until one has hit a move.
        if done >= count and "stall_ms" in (event.out / "games.jsonl").read_text():
            break
        own = [
            run.pid,
            *_own(run.pid, b"arena.workers.local_process"),
            *_own(run.pid, b"processes.keeper"),
        ]
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for pid in own:
                with suppress(ProcessLookupError):  # a keeper that has just ended
                    os.kill(pid, number)
            time.sleep(seconds if number == signal.SIGSTOP else 0)
    while len(event.reported()) < 6 and run.poll() is None:
        time.sleep(0.01)
    run.send_signal(signal.SIGINT)
    findings.expect(run.wait() == 130, "the run did not stop cleanly")
    games = event.games(findings)
    for game in games:
        slow_seat = next((seat for seat in ("first", "second") if game[seat] == "slow"), None)
        right = game["reason"] == ("time" if slow_seat else "rules") and game["result"] != slow_seat
        findings.expect(right, f"game {game['id']}: {game['detail']}")
    timing = json.loads((event.out / "standings.json").read_text())["timing"]
    findings.expect(timing["stall_ms"] >= 900 * seconds, "no stall was recorded")
    findings.summary = (
        f"{transport}: {done} stalls, {len(games)} games, {timing['stall_ms']:,.0f} ms not charged"
    )
    return findings


def restarts(folder: Path, transport: str, count: int) -> Findings:
    findings = Findings()
    bots = {"crasher": (transport, [*BOT, "crash"]), "good": (transport, [*BOT, "0"])}
    event = Event(folder, bots, pairs=count // 2, time="30/move", concurrency=1)
    run = event.start()
    readings: list[tuple[int, int]] = []
    while run.poll() is None:
        time.sleep(0.05)
        own = [run.pid, *_own(run.pid, b"arena.workers.local_process")]
        with suppress(OSError, IndexError):  # the run is ending
            if count // 10 < len(event.reported()) < count - 2:
                pages = sum(int(tree.read(pid, "statm").split()[1]) for pid in own)
                descriptors = sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in own)
                readings.append((descriptors, pages * os.sysconf("SC_PAGE_SIZE") >> 10))
    findings.expect(len(event.games(findings)) == count, "games are missing")
    third = len(readings) // 3
    early, late = (  # not the most: for a moment, each new child looks like a second worker
        [median_low(column) for column in zip(*part, strict=True)]
        for part in (readings[:third], readings[-third:])
    )
    findings.expect(late[0] <= early[0] + 8, "descriptors grew")  # a launch briefly holds some
    findings.expect(late[1] <= early[1] * 1.05, "memory grew")
    findings.summary = (
        f"{transport}: {count} restarts; descriptors {early[0]} to {late[0]}, "
        f"memory {early[1] / 1024:.1f} to {late[1] / 1024:.1f} MiB"
    )
    return findings


def crowd(folder: Path, count: int) -> Findings:
    findings, script = Findings(), str(Path(__file__).with_name("resigner.sh"))
    bots = {f"bot{number}": ("json", ["sh", script]) for number in range(count)}
    event = Event(folder, bots, pairs=1, time="30/move", concurrency=2, opening_moves=0)
    run, most = event.start(), 0
    while run.poll() is None:
        most = max(most, len(_own(run.pid, script.encode())))
        time.sleep(0.05)
    findings.expect(run.returncode == 0, "the run failed")
    findings.expect(2 <= most <= 2 * MAX_RUNNING, f"{most} bots were alive at once")
    games = event.games(findings)
    met = Counter((game["first"], game["second"]) for game in games)
    findings.expect(met == Counter(permutations(bots, 2)), "not the scheduled games")
    findings.expect({game["reason"] for game in games} == {"resignation"}, "a bot forfeited")
    findings.summary = f"{count} bots, {len(games)} games; at most {most} bots alive at once"
    return findings


def _own(pid: int, word: bytes) -> list[int]:
    return [each for each in tree.descendants(pid) if word in tree.read(each, "cmdline")]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("trial", choices=("kills", "stalls", "restarts", "crowd"))
    parser.add_argument(
        "--count", type=int, help="by default 50 kills, 10 stalls, 2,000 restarts or 80 bots"
    )
    parser.add_argument("--transport", default="grpc", help="for stalls and restarts")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if given.trial == "kills":
            findings = kills(Path(name), given.count or 50, given.seed, within=2)
        elif given.trial == "stalls":
            findings = stalls(Path(name), given.transport, given.count or 10, seconds=2, budget=0.2)
        elif given.trial == "crowd":
            findings = crowd(Path(name), given.count or 80)
        else:
            findings = restarts(Path(name), given.transport, given.count or 2000)
    print(findings.summary, *findings.problems, sep="\n")
    sys.exit(bool(findings.problems))


if __name__ == "__main__":
    main()
