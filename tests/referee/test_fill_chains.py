"""Why no cell of plain Quadrex is ever due to both colours, as docs/games/quadrex.md argues."""

import random
from itertools import product

from referee.games import load_rules

SIZE = 8


def due(stones):
    """Each cell that is due, with its colour and the way from it into the square that fills it."""
    for x, y, across, down in product(range(SIZE), range(SIZE), (-1, 1), (-1, 1)):
        beside, far = stones.get((x + across, y)), stones.get((x + across, y + down))
        is_crossing = {beside, far} == {"x", "o"} and stones.get((x, y + down)) == beside
        if is_crossing and (x, y) not in stones:
            yield (x, y), beside, (across, down)


def test_fills_run_in_chains_that_agree_wherever_they_meet():
    rng, longest = random.Random(1), 0
    for _ in range(60):
        position, stones = load_rules("quadrex", {"size": SIZE, "swap": False}).start(), {}
        while not position.outcome:
            move, colour = rng.choice(position.legal_moves()), "xo"[position.to_move]
            position.play(move)
            cell = ord(move[0]) - ord("a"), int(move[1:]) - 1
            stones[cell], waves = colour, 0
            # Each square that a chain may run into next, by its upper left cell.
            ahead = {(cell[0] - i, cell[1] - j) for i, j in product((0, 1), repeat=2)}
            while wave := list(due(stones)):
                assert {(x - (i < 0), y - (j < 0)) for (x, y), _, (i, j) in wave} <= ahead
                ahead = {(x - (i > 0), y - (j > 0)) for (x, y), _, (i, j) in wave}
                for filled, colour, _ in wave:
                    assert stones.setdefault(filled, colour) == colour
                waves += 1
            longest = max(longest, waves)
        rows = ["".join(stones.get((x, y), ".") for x in range(SIZE)) for y in range(SIZE)]
        assert rows == position.board()
    assert longest >= 3
