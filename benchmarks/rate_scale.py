"""Time and peak memory of `arena rate` on many games among 200 bots, and on a tenth as many."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_LINES = {
    "csv": "{a},{b},{result}\n",
    "pgn": '[Round "{n}"]\n[White "{a}"]\n[Black "{b}"]\n[Result "{result}"]\n\n{result}\n\n',
    "jsonl": '{{"pair": {n}, "first": "{a}", "second": "{b}", "result": "{result}"}}\n',
}


def write(path: Path, games: int) -> None:
    """No two games share a pair, which takes the most memory."""
    rng, line = random.Random(1), _LINES[path.suffix[1:]]
    with open(path, "w") as file:
        for number in range(games):
            a, b = rng.sample(range(200), 2)
            won = rng.random() < 1 / (1 + 10 ** ((b - a) / 100))
            result = "1/2-1/2" if rng.random() < 0.2 else "1-0" if won else "0-1"
            file.write(line.format(n=number, a=f"bot{a}", b=f"bot{b}", result=result))


def measure(*words: str) -> tuple[float, float]:
    """The seconds that an `arena` command takes, and its peak MiB on Linux."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "arena", *words]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000)
    games = parser.parse_args().games
    with tempfile.TemporaryDirectory() as folder:
        for kind in _LINES:
            path, figures = Path(folder, f"games.{kind}"), []
            for count in (games // 10, games):
                write(path, count)
                figures.append(measure("rate", str(path), "--json"))
            (small, _), (large, peak) = figures
            print(f"{kind:6}{large:6.1f} s, {large / small:4.1f} times a tenth's; {peak:.0f} MiB")


if __name__ == "__main__":
    main()
