"""Positions and moves as numbers, for training a model and for asking it at play."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

P = TypeVar("P")
"""The game's class of positions."""


class Encoding(ABC, Generic[P]):
    """One game's, with its options. Trained models rest on it, so it must never change."""

    def __init__(self, shape: tuple[int, ...], moves: Sequence[str]) -> None:
        self.shape = shape
        """Of an observation. In our games: planes, rows and columns."""
        self.moves = tuple(moves)
        """Every move that can ever be legal, in its canonical spelling, and maybe others."""
        self.index = {move: index for index, move in enumerate(self.moves)}
        """Each move's place in `moves`, which is the same for both seats."""

    @abstractmethod
    def observation(self, position: P) -> bytes:
        """What the seat to move sees: a byte for each number, with the last axis the fastest."""
