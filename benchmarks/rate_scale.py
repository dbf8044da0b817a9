"""Time and peak memory of `arena rate` on many games among 200 bots, beside Ordo."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.rounds import alternate, judge, ratios, table

_TAGS = '[Round "{n}"]\n[White "{a}"]\n[Black "{b}"]\n[Result "{result}"]\n'
_MOVES = " ".join(f"{number}. Nf3 Nf6" for number in range(1, 41))
_LINES = {
    "csv": "{a},{b},{result}\n",
    "jsonl": '{{"pair": {n}, "first": "{a}", "second": "{b}", "result": "{result}"}}\n',
    "bare.pgn": _TAGS + "\n{result}\n\n",
    "whole.pgn": f'[Event "e"]\n[Site "?"]\n[Date "2026.01.01"]\n{_TAGS}\n{_MOVES} {{result}}\n\n',
}


def write(path: Path, games: int) -> None:
    """No two games share a pair, which takes the most memory."""
    rng, line = random.Random(1), _LINES[path.name]
    with open(path, "w") as file:
        for number in range(games):
            a, b = rng.sample(range(200), 2)
            won = rng.random() < 1 / (1 + 10 ** ((b - a) / 100))
            result = "1/2-1/2" if rng.random() < 0.2 else "1-0" if won else "0-1"
            file.write(line.format(n=number, a=f"bot{a}", b=f"bot{b}", result=result))


def measure(*command: str | Path) -> tuple[float, float]:
    """Seconds, and peak MiB on Linux."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--ordo", type=Path, metavar="PATH", help="the baseline for PGN")
    given, verdicts = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for kind in _LINES:
            write(path := Path(folder, kind), given.games)
            rows = {"ours": partial(measure, sys.executable, "-m", "arena", "rate", path)}
            if given.ordo and kind.endswith("pgn"):
                rows["Ordo"] = partial(measure, given.ordo, "-W", "-q", "-p", path)
            found = alternate(3 if "Ordo" in rows else 1, rows)
            table([f"{kind}, seconds", "peak MiB"], found)
            if "Ordo" in found:
                ours, theirs = ([seconds for seconds, _ in found[name]] for name in rows)
                verdicts.append(judge("time over Ordo's", ratios(ours, theirs), "at most", 3))
    raise SystemExit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
