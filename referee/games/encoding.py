"""Positions and moves as numbers, for training a model and for asking it at play."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

P = TypeVar("P")
"""The game's class of positions."""


class Encoding(ABC, Generic[P]):
    """The encoding of one game and its options. It must never change, or trained models break."""

    def __init__(self, shape: tuple[int, ...], moves: Sequence[str]) -> None:
        self.shape = shape
        """The shape of an observation. In our games it is planes, rows and columns."""
        self.moves = tuple(moves)
        """Every move that can ever be legal, in its canonical spelling, and maybe others."""
        self.index = {move: index for index, move in enumerate(self.moves)}
        """Each move's place in `moves`, which is the same for both seats."""

    @abstractmethod
    def observation(self, position: P) -> bytes:
        """What the seat to move sees: a byte for each number, with the last axis the fastest."""
