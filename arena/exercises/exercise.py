"""An exercise as it is shipped, and an attempt at it. Nothing here searches."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from arena.text import counted
from referee.games import IllegalMove, OptionValue, Position, Rules, load_rules

GAMES = ("quadrex", "triangle-quadrex", "quitapon")
GRADES = {1: "Easy", 2: "Medium", 3: "Hard"}
_THEMES = {
    "fill": ("Fills", "Win {within}, with the help of fills."),
    "ladder": ("Ladders", "Win {within}, by stepping diagonally past each block."),
    "deadlock": ("Deadlocks", "Win {within}. A deadlock forbids a tile that would join two edges."),
    "win": ("Forced wins", "Win {within}, against any defence."),
    "line": ("Complete a line", "You have one line. Win by completing another with this tile."),
    "removal": ("The right removal", "Remove the tile that saves you from losing {within}."),
    "survive": ("Lines that survive", "Win in this turn, with lines that survive any removal."),
}
"""Each theme's title and goal."""
_OTHERS = "*"


class Step(NamedTuple):
    """One decision. Moves that follow each other are joined by spaces."""

    right: dict[str, str]
    """Each right move, with the opponent's reply if one is due."""
    wrong: dict[str, str]
    """Each refutation, with the moves that it refutes. A `*` stands for all the other moves."""

    @classmethod
    def of(cls, right: dict[str, str], refutations: Mapping[str, Sequence[str]]) -> Self:
        groups: dict[str, list[str]] = {}
        for move, line in refutations.items():
            groups.setdefault(" ".join(line), []).append(move)
        if groups:
            groups[max(groups, key=lambda line: len(groups[line]))] = [_OTHERS]
        return cls(right, {line: " ".join(moves) for line, moves in groups.items()})

    def refutation(self, move: str) -> list[str]:
        lines = {each: line for line, moves in self.wrong.items() for each in moves.split()}
        return lines.get(move, lines[_OTHERS]).split()


@dataclass(frozen=True)
class Exercise:
    game: str
    name: str
    theme: str
    grade: int
    options: dict[str, OptionValue]
    moves: str
    """The moves that lead to its position."""
    depth: int
    """In the Quadrex games, the moves in which to win. In Quitapon, the turns that count."""
    steps: dict[str, Step]
    """Each decision, by the moves of both sides that lead to it from the exercise's position."""

    @property
    def rules(self) -> Rules:
        return load_rules(self.game, self.options)

    @property
    def title(self) -> str:
        return _THEMES[self.theme][0]

    @property
    def goal(self) -> str:
        if self.theme == "removal":
            within = "at once" if self.depth == 1 else "at once or in the opponent's next turn"
        else:
            within = "with this move" if self.depth == 1 else f"in {counted(self.depth, 'move')}"
        return _THEMES[self.theme][1].format(within=within)

    @property
    def seat(self) -> int:
        return self.position().to_move

    def position(self, played: Iterable[str] = ()) -> Position:
        position = self.rules.start()
        for move in (*self.moves.split(), *played):
            position.play(move)
        return position


@dataclass(frozen=True)
class Attempt:
    exercise: Exercise
    answers: tuple[str, ...] = ()
    """The solver's own moves."""
    played: tuple[str, ...] = ()
    """The moves of both sides, up to any wrong answer."""
    refutation: tuple[str, ...] | None = None
    """The moves that follow a wrong answer. There are none if its fault is plain at once."""

    @property
    def step(self) -> Step | None:
        """The decision that is due. None once the attempt is over."""
        return None if self.failed else self.exercise.steps.get(" ".join(self.played))

    @property
    def failed(self) -> bool:
        return self.refutation is not None

    @property
    def solved(self) -> bool:
        return not self.failed and self.step is None

    @property
    def why_wrong(self) -> str:
        """The refutation of an attempt that has failed, in words."""
        move, line, seat = self.played[-1], self.refutation or (), self.exercise.seat
        outcome, shown = self.exercise.position((*self.played, *line)).outcome, ", ".join(line)
        if outcome and not line:
            whose = "the opponent wins: " if outcome.winner == 1 - seat else ""
            return f"After {move}, {whose}{outcome.detail}."
        if outcome and len(line) == 1:
            return f"After {move}, the opponent wins with {shown}."
        if outcome:
            return f"After {move}, the opponent wins whatever you do. For example: {shown}."
        if self.exercise.game != "quitapon":
            return f"After {move}, the opponent plays {shown}, and you cannot win in time."
        removal = f"the opponent plays {line[-1]}, which leaves you no line" if line else ""
        if self.position().to_move != seat:
            return f"After {move}, {removal or 'you have no line'}."
        example = f" If you go on with {' and '.join(line[:-1])}, {removal}." if line else ""
        return f"After {move}, you cannot make lines that survive in this turn.{example}"

    def position(self) -> Position:
        return self.exercise.position(self.played)

    def solution(self) -> Self:
        """The attempt, finished with right answers."""
        step = self.step
        return self.after(next(iter(step.right))).solution() if step else self

    def after(self, text: str) -> Self:
        """The attempt after the solver's move and any reply. Raises MoveError."""
        if not (step := self.step):
            raise IllegalMove("the exercise is over")
        move = self.position().play(text)
        made = replace(self, answers=(*self.answers, move), played=(*self.played, move))
        if move in step.right:
            return replace(made, played=(*made.played, *step.right[move].split()))
        return replace(made, refutation=tuple(step.refutation(move)))


def file_of(game: str) -> Path:
    return Path(__file__).with_name(f"{game}.jsonl")


@cache
def exercises_of(game: str) -> list[Exercise]:
    """The game's exercises, the easiest first. A game that is not in GAMES has none."""
    lines = file_of(game).read_text("utf-8").splitlines() if game in GAMES else []
    return [
        Exercise(**each | {"steps": {path: Step(*step) for path, step in each["steps"].items()}})
        for each in map(json.loads, lines)
    ]
