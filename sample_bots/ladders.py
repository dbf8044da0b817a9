"""Ladders in Quadrex, which run too far for the search to follow.

A stone that is blocked head on steps diagonally past the block, and a fill joins the two. Blocked
again, it steps again. So a stone is nearly as good as joined to an edge that a clear diagonal
leads to.
"""

from referee.games.connection import ConnectionPosition
from sample_bots.steps import stepper


def gap(position: ConnectionPosition, seat: int) -> int:
    """The stones that the seat needs for a path, if its ladders take it to the edges for free."""
    grid, stride = position.grid, position.grid.stride
    own, other = position.stones[seat], position.stones[1 - seat]
    free = grid.cells ^ other
    down, up = stride + 1, stride - 1
    near, far = grid.edges[seat]
    # The shifts that lead away from each edge; upwards is negative.
    near_steps, far_steps = ((down, up), (-down, -up)) if seat else ((down, -up), (-down, up))
    clear = grid.cells ^ grid.beside(other)
    # The seat to move can take the first step even past a block.
    first = free if seat == position.to_move else 0
    start = near | own & _rays(near, near_steps, clear, first)
    goal = far | own & _rays(far, far_steps, clear, first)

    step = stepper(grid.cells, other, stride)
    reached, stones = start & own, 0
    while not reached & goal:
        beyond = step(reached)
        if (grown := beyond & own | reached) == reached:
            grown, stones = (beyond | start) & free, stones + 1
            if grown == reached:
                return grid.size
        reached = grown
    return stones


def _rays(edge: int, steps: tuple[int, int], clear: int, first: int) -> int:
    """The cells with a diagonal to the edge that is `clear`, but for a `first` cell."""
    cells = 0
    for step in steps:
        ray, passable, leap = edge & clear, clear, step
        for _ in range(5):  # each round doubles the reach, to 31 cells
            ray |= _shift(ray, leap) & passable
            passable &= _shift(passable, leap)
            leap *= 2
        ray |= (edge | _shift(ray, step)) & first
        cells |= _shift(ray, step)
    return cells


def _shift(bits: int, step: int) -> int:
    return bits << step if step > 0 else bits >> -step
