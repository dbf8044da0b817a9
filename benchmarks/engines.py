"""The arena beside fastchess, with the same Stockfish and the same book, on one core.

It exits 1 unless both play the same games at fixed nodes, about as many of them a second, and
the arena has no more losses on time at a very short clock.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from arena.event.chess_books import ChessBook
from arena.event.openings import RandomOpenings
from arena.model.job import Opening
from benchmarks.launching import pinned
from benchmarks.rounds import alternate, judge, ratios, table
from referee.games.chess import Chess


class Run(NamedTuple):
    rate: float
    """Games a second, from the end of the first game to the end of the last."""
    seconds: float
    """From start to exit."""
    games: Counter[Opening]
    late: int


@dataclass(frozen=True)
class Contest:
    fastchess: Path
    stockfish: str
    book: Path

    def ours(self, pairs: int, nodes: int = 0, clock: str = "none") -> Run:
        arena = [sys.executable, "-m", "arena"]
        command = [*arena, "match", self.stockfish, self.stockfish, "--game", "chess"]
        command += ["--transport", "uci", "--nodes", str(nodes), "--time", clock, "--out", "out"]
        command += ["--openings", str(self.book), "--pairs", str(pairs), "--concurrency", "1"]
        return _run(command, "[", [*arena, "export", "out", "--out", "games.pgn"])

    def theirs(self, pairs: int, nodes: int = 0, clock: str = "none") -> Run:
        command = [str(self.fastchess), "-engine", "name=a", "-engine", "name=b", "-each"]
        command += [f"cmd={self.stockfish}", f"nodes={nodes}" if nodes else f"tc={clock}"]
        command += ["timemargin=25", "-openings", f"file={self.book}", "format=epd"]
        command += ["-rounds", str(pairs), "-repeat", "-concurrency", "1", "-recover"]
        return _run([*command, "-pgnout", "file=games.pgn"], "Finished game", ["true"])


def _run(command: list[str], game_line: str, export: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            ends = [time.monotonic() for line in process.stdout or () if line.startswith(game_line)]
        seconds = time.monotonic() - began
        if process.returncode or len(ends) < 2:
            raise SystemExit(f"{command[0]} failed")
        subprocess.run(export, cwd=folder, check=True)
        file = ChessBook(pgn := Path(folder, "games.pgn"))
        games = Counter(map(file.read, range(file.size)))
        late = pgn.read_text(encoding="utf-8").count('"time forfeit"')
    return Run((len(ends) - 1) / (ends[-1] - ends[0]), seconds, games, late)


def at_fixed_nodes(contest: Contest, nodes: int, pairs: int, rounds: int, target: float) -> bool:
    sides = {"arena": contest.ours, "fastchess": contest.theirs}
    with pinned(-1):
        runs = alternate(
            rounds, {name: partial(play, pairs, nodes) for name, play in sides.items()}
        )
    table(
        ["games a second", "seconds in all"], {n: [r[:2] for r in each] for n, each in runs.items()}
    )
    ours, theirs = runs.values()
    differing = [(one.games - other.games).total() for one, other in zip(ours, theirs, strict=True)]
    speed = ratios([each.rate for each in ours], [each.rate for each in theirs])
    same = judge(f"of {2 * pairs} games, those that differ", [max(differing)], "at most", 0)
    return (
        judge(f"games a second over fastchess's, nodes={nodes}", speed, "at least", target) and same
    )


def on_a_short_clock(contest: Contest, pairs: int) -> bool:
    """Both at once, each on a core of its own, so that the machine's stalls hit them alike."""

    def late(place: int, play: Callable[..., Run]) -> int:
        with pinned(place):
            return play(pairs, clock="0.5+0.005").late

    with ThreadPoolExecutor(2) as threads:
        ours, theirs = threads.map(late, (0, 1), (contest.ours, contest.theirs))
    return judge(f"losses on time in {2 * pairs} games at 0.5+0.005", [ours], "at most", theirs)


def _write_book(path: Path, count: int) -> None:
    with open(path, "w", encoding="utf-8") as file:
        for opening in RandomOpenings(rules := Chess(), 4, seed=1).first(count):
            position = rules.start()
            for move in opening.moves:
                position.play(move)
            print(position.fen(), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("nodes", "clock"))
    parser.add_argument("--fastchess", type=Path, required=True, metavar="PATH")
    parser.add_argument("--stockfish", default=shutil.which("stockfish") or "/usr/games/stockfish")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1, help="of the number of games")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        _write_book(book := Path(folder, "book.epd"), 250)
        contest = Contest(given.fastchess.resolve(), given.stockfish, book)
        if given.part == "clock":
            met = [on_a_short_clock(contest, round(250 * given.scale))]
        else:
            met = [
                at_fixed_nodes(contest, nodes, round(pairs * given.scale), given.rounds, target)
                for nodes, pairs, target in ((2000, 20, 0.98), (1, 100, 0.9))
            ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
