"""How strong the champion and the levels are, and how the games go when the champion plays itself.

Each row is a real event, played one game at a time. Only `targets` has a clock, so the other parts
give the same figures on every machine.
"""

import argparse
import math
import statistics
import tempfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from arena.stats import Z95
from benchmarks.strength import Game, heading, match_row, play, points, record, share, show

VARIANTS = {
    "quadrex-9": ("quadrex", "size = 9"),
    "quadrex": ("quadrex", ""),
    "triangle": ("triangle-quadrex", ""),
    "quitapon": ("quitapon", ""),
    "every-turn": ("quitapon", 'removal = "every_turn"'),
}
RESIGN = "adjudicate = { resign = { score = 0.9, moves = 2 } }"
"""Ends a game once both sides have twice given one of them 95% of the points."""


class Row(NamedTuple):
    """One variant's share of a part."""

    variant: str
    folder: Path
    pairs: int

    def play(self, name: str, bots: dict[str, str], *keys: str, option: str = "") -> list[Game]:
        game, own = VARIANTS[self.variant]
        options = f"options = {{ {', '.join(filter(None, (own, option)))} }}"
        lines = "\n".join([f"pairs = {self.pairs}", options, *keys])
        return play(self.folder / name, game, lines, bots)


def champion(nodes: int) -> str:
    return f'command = "sample:champion"\ntime = "none"\nnodes = {nodes}'


def targets(row: Row) -> None:
    bots = {name: f'command = "sample:{name}"' for name in ("champion", "search")}
    games = row.play("match", bots, 'time = "0.1/move"')
    forfeits = [game for game in games if game["reason"] != "rules"]
    own = sum(points(game, seat_of("champion", game)) == 0 for game in forfeits)
    count, results, score, _, *effort = match_row(games, "champion")
    show(row.variant, count, results, score, f"{own}, {len(forfeits) - own}", *effort)


def seat_of(name: str, game: Game) -> str:
    return "first" if game["first"] == name else "second"


def effort(row: Row) -> None:
    games = row.play("match", {"more": champion(2000), "less": champion(500)}, RESIGN)
    show(row.variant, *list(match_row(games, "more"))[:3])


def levels(row: Row) -> None:
    """Each level plays the one below it, and its rating is the sum of the steps."""
    rating, cells = 0.0, []
    for lower, higher in pairwise(["random", *(f"level{number}" for number in range(1, 9))]):
        bots = {name: f'command = "sample:{name}"' for name in (higher, lower)}
        games = row.play(higher, bots, 'time = "none"', RESIGN)
        # Half a point for each side keeps a clean sweep finite.
        won = 0.5 + sum(points(game, seat_of(higher, game)) for game in games)
        rating += 400 * math.log10(won / (len(games) + 1 - won))
        cells.append(f"{round(rating, -1):,.0f}")
    show(row.variant, *cells)


def self_play(row: Row) -> None:
    """From the empty board, since random opening moves would hide what the first move is worth."""
    bots = dict.fromkeys(("one", "other"), champion(1000))
    has_swap = VARIANTS[row.variant][0] != "quitapon"
    for option in ("swap = true", "swap = false") if has_swap else ("",):
        games = row.play(option[7:] or "games", bots, "opening_moves = 0", option=option)
        show(row.variant, option and f"`{option}`", *outcomes(games))


def books(row: Row) -> None:
    if row.variant != "quadrex-9":
        bots = dict.fromkeys(("one", "other"), champion(500))
        games = row.play("games", bots, 'openings = "sample:balanced"', RESIGN)
        show(row.variant, *list(outcomes(games))[:4])


def outcomes(games: list[Game]) -> Iterator[object]:
    # A game that repeats another says nothing new.
    games = list({tuple(move["text"] for move in game["moves"]): game for game in games}.values())
    scores = [points(game, "first") for game in games]
    lengths = [len(game["moves"]) for game in games]
    error = statistics.stdev(lengths) / math.sqrt(len(lengths))
    yield len(games)
    yield record(scores)
    yield share(scores)
    yield share([score == 0.5 for score in scores])
    yield f"{statistics.fmean(lengths):.0f} ± {Z95 * error:.0f}"


class Part(NamedTuple):
    measure: Callable[[Row], None]
    pairs: int
    columns: tuple[str, ...]


_MATCH = ("games", "won/drawn/lost", "score")
_OUTCOMES = ("games", "first/draw/second", "first's score", "draws")
PARTS = {
    "targets": Part(
        targets, 100, (*_MATCH, "forfeits: own, search's", "median nodes", "longest move, ms")
    ),
    "effort": Part(effort, 30, _MATCH),
    "levels": Part(levels, 30, tuple(map(str, range(1, 9)))),
    "self-play": Part(self_play, 30, ("option", *_OUTCOMES, "moves")),
    "books": Part(books, 30, _OUTCOMES),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--pairs", type=int, help="of each event")
    parser.add_argument("--out", type=Path, help="keep the events here, and resume them")
    arguments = parser.parse_args()
    part = PARTS[arguments.part]
    heading("game", *part.columns)
    with tempfile.TemporaryDirectory() as scratch:
        for variant in arguments.only:
            folder = (arguments.out or Path(scratch)) / arguments.part / variant
            part.measure(Row(variant, folder, arguments.pairs or part.pairs))


if __name__ == "__main__":
    main()
