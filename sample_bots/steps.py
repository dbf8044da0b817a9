"""How a chain of stones can grow in the Quadrex games."""

from collections.abc import Callable


def stepper(cells: int, other: int, stride: int) -> Callable[[int], int]:
    """A function from some cells to those within a step, which may spill off the board.

    A fill completes a diagonal step, so it counts unless `other` holds the crossing diagonal.
    """
    down, up = stride + 1, stride - 1
    # Each open diagonal, by its upper cell.
    falling = cells & ~(other >> 1 & other >> stride)
    rising = cells & ~(other << 1 & other >> stride)

    def step(bits: int) -> int:
        near = bits | bits << 1 | bits >> 1 | bits << stride | bits >> stride
        near |= (bits & falling) << down | bits >> down & falling
        return near | (bits & rising) << up | bits >> up & rising

    return step
