"""The arena beside fastchess, with the same Stockfish and the same book, on one core.

It exits 1 unless both play the same games at fixed nodes, about as many of them a second, and
the arena has no more losses on time at a very short clock.
"""

import argparse
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import zip_longest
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


def same_results(contest: Contest, pairs: int) -> bool:
    """Gives both programs each command line, and compares their games and their last lines."""
    _write_book(shuffled := contest.book.with_name("chess960.epd"), pairs, {"chess960": True})
    lines = contest.book.with_name("lines.pgn")
    with open(lines, "w", encoding="utf-8") as file:
        for opening in RandomOpenings(Chess(), 8, seed=1).first(pairs):
            position = Chess().start()
            moves = [(position.san(move), position.play(move))[0] for move in opening.moves]
            print(f'[Event "?"]\n\n{" ".join(moves)} *\n', file=file)
    engines = [
        f"-engine name=new cmd={contest.stockfish}",
        f"-engine name=base cmd={contest.stockfish}",
    ]
    test = "-sprt alpha=0.05 beta=0.05 elo0=0 elo1=100"
    commands = {
        "nodes and one-sided resignation": f"{engines[0]} nodes=900 {engines[1]} nodes=400 "
        f"-openings file={contest.book} format=epd start=3 -resign movecount=3 score=400 "
        f"-draw movenumber=20 movecount=4 score=60 {test}",
        "depth, two-sided resignation, and a cut PGN book": f"{engines[0]} depth=4 {engines[1]} "
        f"plies=3 -openings file={lines} format=pgn plies=5 -maxmoves 45 "
        f"-resign movecount=2 score=150 twosided=true {test} model=logistic",
        "Chess960": f"{engines[0]} nodes=900 {engines[1]} nodes=600 -variant fischerandom "
        f"-openings file={shuffled} format=epd -resign movecount=4 score=900 {test}",
        "no adjudication": f"{engines[0]} nodes=300 {engines[1]} nodes=200 "
        f"-openings file={contest.book} format=epd",
    }
    met = []
    for what, words in commands.items():
        given = [*words.split(), "-rounds", str(pairs), "-pgnout", "file=games.pgn"]
        ours = _outcome([sys.executable, "-m", "arena", "fastchess", *given])
        theirs = _outcome([str(contest.fastchess), *given])
        differing = [pair for pair in zip_longest(ours, theirs) if pair[0] != pair[1]]
        print(*differing[:3], ours[-1], sep="\n")
        what = f"{what}: of {len(theirs)} games and lines, those that differ"
        met.append(judge(what, [len(differing)], "at most", 0))
    return all(met)


def _outcome(command: Sequence[str]) -> list[object]:
    """Each game, the line that announced it, and the last count and LLR."""
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
        book = ChessBook(Path(folder, "games.pgn"))
        games = [book.read(index).moves for index in range(book.size)]
    finished = re.findall("^Finished game.*", printed, re.MULTILINE)
    last = dict(re.findall("^(Games|Ptnml|LLR|SPRT)(.*)", printed, re.MULTILINE))
    return [*games, *finished, last]


def _write_book(path: Path, count: int, options: Mapping[str, object] | None = None) -> None:
    with open(path, "w", encoding="utf-8") as file:
        for opening in RandomOpenings(rules := Chess(options), 4, seed=1).first(count):
            position = rules.starting_at(opening.position).start()
            for move in opening.moves:
                position.play(move)
            print(position.fen(), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("nodes", "clock", "same"))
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
        elif given.part == "same":
            met = [same_results(contest, round(40 * given.scale))]
        else:
            met = [
                at_fixed_nodes(contest, nodes, round(pairs * given.scale), given.rounds, target)
                for nodes, pairs, target in ((2000, 20, 0.98), (1, 100, 0.93))
            ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
