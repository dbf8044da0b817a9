"""Measurements that take turns, so that a noisy machine slows them alike; and their report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    rounds: int
    seconds: float
    scale: float
    fastchess: Path | None

    def games(self, stated: int) -> int:
        """An even number, scaled from the one that a target states."""
        return 2 * max(1, round(stated * self.scale / 2))


def alternate(rounds: int, rows: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
    """Each row's result in every round. Every other round runs backwards."""
    results: dict[str, list[T]] = {name: [] for name in rows}
    for number in range(rounds):
        for name in list(rows)[:: -1 if number % 2 else 1]:
            results[name].append(rows[name]())
    return results


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    return [one / other for one, other in zip(ours, theirs, strict=True)]


def table(headings: Sequence[str], rows: Mapping[str, Sequence[Sequence[float]]]) -> None:
    """Prints the medians of each row's rounds."""
    width = max(map(len, rows))
    print(" " * width, *headings, sep="   ")
    for name, rounds in rows.items():
        figures = [median(column) for column in zip(*rounds, strict=True)]
        cells = [
            f"{figure:{len(heading)},.{0 if figure >= 100 or figure % 1 == 0 else 2}f}"
            for heading, figure in zip(headings, figures, strict=True)
        ]
        print(name.ljust(width), *cells, sep="   ")


def judge(what: str, rounds: Sequence[float], bound: str, target: float) -> bool:
    """Prints the median beside its target, and says whether it is `at least` or `at most` that."""
    figure = median(rounds)
    met = {"at least": figure >= target, "at most": figure <= target}[bound]
    spread = f" (rounds from {min(rounds):.2f} to {max(rounds):.2f})" if len(rounds) > 1 else ""
    print(f"{'met' if met else 'MISSED':7}{what}: {figure:.2f}{spread}; target {bound} {target:g}")
    return met
