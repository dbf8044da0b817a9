"""The arena beside fastchess, with the same Stockfish and the same book, on one core.

It exits 1 unless both play the same games at fixed nodes, about as many of them a second, and
the arena has no more losses on time at a very short clock.
"""

import argparse
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from arena.openings.chess_books import ChessBook
from arena.openings.random_openings import RandomOpenings
from benchmarks.launching import pinned, started
from benchmarks.rounds import judge, ratios, table
from benchmarks.slices import WARM_UP, Meter, Running
from referee.games.chess import Chess


class Side(NamedTuple):
    """How one program plays the match, in a folder of its own."""

    command: list[str]
    game_line: str
    export: list[str]
    """Writes games.pgn afterwards."""

    def pgn(self, folder: Path) -> Path:
        subprocess.run(self.export, cwd=folder, check=True)
        return folder / "games.pgn"


@dataclass(frozen=True)
class Contest:
    fastchess: Path
    stockfish: str
    book: Path

    def sides(self, pairs: int, nodes: int = 0, clock: str = "none") -> tuple[Side, Side]:
        arena = [sys.executable, "-m", "arena"]
        ours = [*arena, "match", self.stockfish, self.stockfish, "--game", "chess"]
        ours += ["--transport", "uci", "--nodes", str(nodes), "--time", clock, "--out", "out"]
        ours += ["--openings", str(self.book), "--pairs", str(pairs), "--concurrency", "1"]
        theirs = [str(self.fastchess), "-engine", "name=a", "-engine", "name=b", "-each"]
        theirs += [f"cmd={self.stockfish}", f"nodes={nodes}" if nodes else f"tc={clock}"]
        theirs += ["timemargin=25", "-openings", f"file={self.book}", "format=epd"]
        theirs += ["-rounds", str(pairs), "-repeat", "-concurrency", "1", "-recover"]
        return (
            Side(ours, "[", [*arena, "export", "out", "--out", "games.pgn"]),
            Side([*theirs, "-pgnout", "file=games.pgn"], "Finished game", ["true"]),
        )


def _in_turns(sides: Sequence[Side], games: int) -> tuple[list[float], int]:
    """Each side's games a second, and how many games differ.

    The sides take turns game by game, each suspended while the other plays the same game.
    """
    timed = games - WARM_UP - 1  # it may exit before it is suspended after its last
    with ExitStack() as exits:
        folders = [Path(exits.enter_context(tempfile.TemporaryDirectory())) for _ in sides]
        processes, meters = [], []
        for side, folder in zip(sides, folders, strict=True):
            processes.append(exits.enter_context(started(side.command, folder)))
            meters.append(Meter(Running(processes[-1], side.game_line, lambda _: [])))
            exits.callback(meters[-1].signal, signal.SIGCONT)
            meters[-1].warm_up()
        for _ in range(timed):
            for meter in meters:
                meter.run_slice(0)
        for meter, process in zip(meters, processes, strict=True):
            meter.signal(signal.SIGCONT)
            process.wait()
        books = [ChessBook(side.pgn(folder)) for side, folder in zip(sides, folders, strict=True)]
        ours, theirs = (Counter(map(book.read, range(book.size))) for book in books)
    return [timed / meter.wall for meter in meters], games - (ours & theirs).total()


def at_fixed_nodes(contest: Contest, nodes: int, pairs: int, rounds: int, target: float) -> bool:
    with pinned(-1):
        runs = [_in_turns(contest.sides(pairs, nodes), 2 * pairs) for _ in range(rounds)]
    ours, theirs = ([rates[side] for rates, _ in runs] for side in (0, 1))
    table(["games a second"], {"arena": [*zip(ours)], "fastchess": [*zip(theirs)]})
    differing = max(count for _, count in runs)
    same = judge(f"of {2 * pairs} games, those that differ", [differing], "at most", 0)
    what = f"games a second over fastchess's, nodes={nodes}"
    return judge(what, ratios(ours, theirs), "at least", target) and same


def on_a_short_clock(contest: Contest, pairs: int) -> bool:
    """Both at once, each on a core of its own, so that the machine's stalls hit them alike."""

    def late(place: int, side: Side) -> int:
        with pinned(place), tempfile.TemporaryDirectory() as folder:
            subprocess.run(side.command, cwd=folder, capture_output=True, check=True)
            return side.pgn(Path(folder)).read_text(encoding="utf-8").count('"time forfeit"')

    with ThreadPoolExecutor(2) as threads:
        ours, theirs = threads.map(late, (0, 1), contest.sides(pairs, clock="0.5+0.005"))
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
