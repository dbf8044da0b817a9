"""The time of each served page on a generated event, and on one with a tenth of its games."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import combinations, count, islice
from pathlib import Path
from typing import Any

from arena.model.job import pair_of
from arena.model.record import Record, result_of, timestamp
from arena.storage import store as stores
from arena.web.names import Names
from benchmarks.made_up import describe
from referee.games import load_rules

_RULES = load_rules("quadrex", {"size": 11})
_ARENA = [sys.executable, "-m", "arena"]


def _random_game(rng: random.Random) -> str:
    position, moves = _RULES.start(), []
    while not position.outcome:
        seat = position.to_move
        text = position.play(rng.choice(position.legal_moves()))
        moves.append({"text": text, "seat": seat, "elapsed_ms": rng.random(), "clock_ms": 9e3})
    return json.dumps(moves)


def games(names: Sequence[str]) -> Iterator[tuple[Record, None]]:
    """An endless round robin. Results follow the bots' strengths, and not the moves."""
    rng = random.Random(1)
    played = [_random_game(rng) for _ in range(20)]
    elo = {name: rng.gauss(0, 150 if len(names) > 2 else 0) for name in names}
    pairings = list(combinations(names, 2))
    for number in count(1):
        for one, other in rng.sample(pairings, len(pairings)):
            for job in pair_of(1, one, other, number):
                won = rng.random() < 1 / (1 + 10 ** ((elo[job.second] - elo[job.first]) / 400))
                header: Any = job._asdict() | {
                    "result": "draw" if rng.random() < 0.1 else "first" if won else "second",
                    "reason": "time" if rng.random() < 0.01 else "rules",
                    "detail": "generated",
                    "clocks": [{"time": "10+0.1", "margin_ms": 25}] * 2,
                    "opening_moves": 2,
                    "started_at": timestamp(),
                }
                result = result_of(header, [])._replace(fingerprint=rng.getrandbits(63))
                yield Record(result, header, rng.choice(played)), None


class Event:
    """Two bots play a sequential test whose bounds are too close for it to end."""

    def __init__(self, folder: Path, bots: int, size: int) -> None:
        self.folder, self.names = folder, [f"bot {number}" for number in range(1, bots + 1)]
        self._games = games(self.names)
        test = {"elo0": 0, "elo1": 0.1} if bots == 2 else None
        folder.mkdir()
        with stores.writing(folder) as store:
            keys = {"name": "Scale", "options": _RULES.options, "pairs": 1_000_000, "sprt": test}
            describe(store, self.names, **keys)
        self.grow(size)

    def grow(self, size: int) -> None:
        with stores.writing(self.folder) as store:
            store.add(list(islice(self._games, size)))


@contextmanager
def served(folder: Path) -> Iterator[str]:
    command = [*_ARENA, "serve", str(folder), "--port", "0"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().decode().strip()
            print(f"{folder.name} games: ready in {time.perf_counter() - started:.1f} s")
            yield url
        finally:
            server.terminate()


def load_ms(url: str) -> float:
    started = time.perf_counter()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        response.read()
    return 1000 * (time.perf_counter() - started)


def _paths(names: Sequence[str]) -> dict[str, str]:
    one, other = map(Names({}).slug, names[:2])
    return {
        "standings": "index.html",
        "crosstable": "crosstable.html",
        "history": "history.html",
        "games": "games.html",
        "games, page 150": "games.html?page=150",
        "a bot's wins": f"games.html?bot={one}&result=won",
        "a pairing": f"games.html?bot={one}&opponent={other}",
        "forfeits": "games.html?reason=forfeit",
        "a bot": f"bots/{one}.html",
        "a replay": f"games/{next(games(names))[0].result.id}.html",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--bots", type=int, default=80)
    parser.add_argument("--loads", type=int, default=21)
    given = parser.parse_args()
    with ExitStack() as exits:
        home = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        sizes = (given.games // 10, given.games)
        events = [Event(home / str(size), given.bots, size) for size in sizes]
        urls = [exits.enter_context(served(event.folder)) for event in events]
        for state, growth in (("finished", 0), ("growing", 2)):
            for title, path in _paths(events[0].names).items():
                times: list[list[float]] = [[], []]
                for _ in range(given.loads + 1):  # by turns, so that noise falls on both alike
                    for event, url, found in zip(events, urls, times, strict=True):
                        if growth:
                            event.grow(growth)
                        found.append(load_ms(url + path))
                small, large = (statistics.median(found[1:]) for found in times)
                print(f"{state:10}{title:17}{small:7.1f} ms{large:7.1f} ms{large / small:6.2f}")


if __name__ == "__main__":
    main()
