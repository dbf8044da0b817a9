"""How often each rare rule shows in `arena positions`, and in the positions of random games."""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from arena.tools.positions import Reached, varied_positions
from referee.games import Rules, load_rules
from referee.games.connection import ConnectionPosition

_SETTINGS: list[tuple[str, dict[str, int]]] = [
    ("quadrex", {}),
    ("triangle-quadrex", {}),
    ("triangle-quadrex", {"size": 5}),
    ("quitapon", {}),
]


def random_positions(rules: Rules, seed: int) -> Iterator[Reached]:
    rng = random.Random(seed)
    while True:
        position, moves = rules.start(), []
        while not position.outcome:
            moves.append(position.play(rng.choice(position.legal_moves())))
            yield Reached(moves[:], position.copy())


def rules_shown(rules: Rules, reached: Reached) -> list[str]:
    """By the last move. Unlike the command, this knows the three games."""
    (*earlier, move), after, before = reached.moves, reached.position, rules.start()
    for each in earlier:
        before.play(each)
    marks, outcome = after.marks() or "", after.outcome
    shown = {
        "fill": bool(marks),
        "fill for the opponent": "-" in marks,
        "swap": move == "swap",
        "pass": move == "pass",
        "removal": move[0] == "x" and move[1].isalpha(),
        "win": bool(outcome and outcome.winner is not None),
        "draw": bool(outcome and outcome.winner is None),
    }
    if isinstance(before, ConnectionPosition) and isinstance(after, ConnectionPosition):
        new = sum(after.stones).bit_count() - sum(before.stones).bit_count()
        is_tile = move != "pass" and move[-1] in "nsew"
        shown["overlap"] = is_tile and new - len(marks) < 3
    return [name for name, holds in shown.items() if holds]


def per_thousand(rules: Rules, positions: Iterator[Reached], count: int) -> dict[str, float]:
    found = Counter(name for each in islice(positions, count) for name in rules_shown(rules, each))
    return {name: 1000 * times / count for name, times in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    count = parser.parse_args().count
    for game, options in _SETTINGS:
        rules = load_rules(game, options)
        varied = per_thousand(rules, varied_positions(rules, 1), count)
        plain = per_thousand(rules, random_positions(rules, 1), 10 * count)
        print(f"{game} {options or ''}: in 1,000 positions, and in 1,000 of random games")
        for name in sorted(varied | plain):
            print(f"  {name:22}{varied.get(name, 0):6.0f}{plain.get(name, 0):8.1f}")


if __name__ == "__main__":
    main()
