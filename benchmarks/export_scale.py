"""Time and peak memory of an npz export of many positions, and of a tenth as many."""

import argparse
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from arena.model.record import record_of
from arena.storage.store import writing
from benchmarks.made_up import describe
from benchmarks.rate_scale import measure
from referee.games import Rules, load_rules

_DIFFERENT_GAMES = 50


def random_game(rules: Rules, rng: random.Random) -> tuple[list[Any], str]:
    """Each move has a policy of up to 20 others."""
    position, moves = rules.start(), []
    while not position.outcome:
        legal, seat = position.legal_moves(), position.to_move
        policy = {move: rng.randint(1, 800) for move in rng.sample(legal, min(20, len(legal)))}
        moves.append({"text": position.play(rng.choice(legal)), "seat": seat, "policy": policy})
    return moves, position.outcome.result


def write(folder: Path, game: str, positions: int) -> None:
    rules, rng = load_rules(game), random.Random(1)
    games = [random_game(rules, rng) for _ in range(_DIFFERENT_GAMES)]
    folder.mkdir()
    with writing(folder) as store:
        describe(store, ["a", "b"], game=game, options=rules.options)
        while positions > 0:
            batch = []
            for moves, result in games:
                name = f"{positions:012}-a"
                header: Any = {
                    "game": game,
                    "options": rules.options,
                    "id": name,
                    "pair": name,
                    "first": "a",
                    "second": "a",
                }
                header |= {"result": result, "reason": "rules", "opening_moves": 0}
                batch += [(record_of(header, moves), None)] * (positions > 0)
                positions -= len(moves)
            store.add(batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=1_000_000)
    parser.add_argument("--game", default="quadrex")
    given = parser.parse_args()
    for count in (given.positions // 10, given.positions):
        with tempfile.TemporaryDirectory() as folder:
            write(event := Path(folder, "event"), given.game, count)
            seconds, peak = measure(
                sys.executable, "-m", "arena", "export", str(event), "--out", f"{folder}/data.npz"
            )
            shards = [path.stat().st_size for path in Path(folder).glob("data*.npz")]
        print(
            f"{count:>10,} positions: {seconds:6.1f} s, peak {peak:.0f} MiB; "
            f"{len(shards)} shards, {sum(shards) / 2**20:.0f} MiB on disk"
        )


if __name__ == "__main__":
    main()
