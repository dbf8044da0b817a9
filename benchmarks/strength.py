"""How strong the sample bots in Python are.

Each row is a real event, played one game at a time, with the default options unless it names one.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import run
from typing import Any

from arena.stats import Z95

Game = dict[str, Any]

GAMES = ("quadrex", "triangle-quadrex", "quitapon")
GREEDY = 'command = "sample:greedy"\ntime = "30/move"'
"""A clock that never cuts its 64 tries short."""
RANDOM = 'command = "sample:random"\ntime = "30/move"'
SEARCH = 'command = "sample:search"\ntime = "0.1/move"'


def play(folder: Path, game: str, keys: str, bots: dict[str, str]) -> list[Game]:
    text = f'game = "{game}"\nconcurrency = 1\ntransport = "pipe"\n{keys}\n'
    text += "".join(f'[[bots]]\nname = "{name}"\n{table}\n' for name, table in bots.items())
    folder.mkdir(parents=True, exist_ok=True)
    (event := folder / "event.toml").write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "arena", "run", str(event), "--out", str(folder / "out")]
    if (done := run(command, capture_output=True, text=True)).returncode:
        sys.exit(done.stderr)
    with open(folder / "out/games.jsonl", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def points(game: Game, seat: str) -> float:
    return 0.5 if game["result"] == "draw" else float(game["result"] == seat)


def share(scores: Sequence[float]) -> str:
    """The mean of independent scores from 0 to 1, with Wilson's 95% interval.

    It holds for a clean sweep too, and is on the wide side for scores between 0 and 1.
    """
    mean, pull = statistics.fmean(scores), Z95**2 / len(scores)
    middle = (mean + pull / 2) / (1 + pull)
    half = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return f"{mean:.0%} ({max(0, middle - half):.0%} to {middle + half:.0%})"


def record(scores: Sequence[float]) -> str:
    return "/".join(str(scores.count(each)) for each in (1, 0.5, 0))


def match_row(games: list[Game], name: str) -> Iterator[object]:
    # A pair's games share an opening, so the interval counts pairs.
    pairs = defaultdict(list)
    for game in games:
        pairs[game["pair"]].append(points(game, "first" if game["first"] == name else "second"))
    yield len(games)
    yield record([score for pair in pairs.values() for score in pair])
    yield share([statistics.fmean(pair) for pair in pairs.values()])
    yield sum(game["reason"] != "rules" for game in games)
    own = [
        move
        for game in games
        for move in game["moves"][game["opening_moves"] :]
        if game[("first", "second")[move["seat"]]] == name
    ]
    yield round(statistics.median(move.get("nodes", 0) for move in own))
    yield round(max(move["elapsed_ms"] for move in own))


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names: str) -> None:
    print()
    show(*names)
    print("|---" * len(names) + "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=30, help="of each event")
    parser.add_argument("--out", type=Path, help="keep the events here, and resume them")
    arguments = parser.parse_args()
    began, pairs = time.monotonic(), f"pairs = {arguments.pairs}"
    with tempfile.TemporaryDirectory() as scratch:
        out = arguments.out or Path(scratch)
        heading(
            *("game", "match", "games", "won/drawn/lost", "score"),
            *("forfeits", "median nodes", "longest move, ms"),
        )
        for bots in ({"greedy": GREEDY, "random": RANDOM}, {"search": SEARCH, "greedy": GREEDY}):
            name, opponent = bots
            for game in GAMES:
                games = play(out / f"{game}-{name}", game, pairs, bots)
                show(game, f"{name} against {opponent}", *match_row(games, name))
        keys = f'{pairs}\noptions = {{ removal = "every_turn" }}'
        games = play(out / "every-turn", "quitapon", keys, {"search": SEARCH, "greedy": GREEDY})
        show("quitapon, `every_turn`", "search against greedy", *match_row(games, "search"))
    print(f"\n{(time.monotonic() - began) / 60:.0f} minutes")


if __name__ == "__main__":
    main()
