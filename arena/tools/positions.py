"""Positions against which to test another implementation of a game's rules.

This knows no game. A move's kind is what can be seen of it from outside: its spelling, how much of
the board it changes, who moves next and how the game ends. Games are steered towards the kinds
that have been rare, and their rarest positions are kept.
"""

import random
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from referee.games import Position, Rules

_TRIED = 12
"""Moves from which the rarest is chosen."""
_NARROW = 60
"""Legal moves. With no more, it is cheap to look at the choice that each would leave."""
_FEW = 5
"""Legal moves. Any greater number makes the same kind of choice."""
_FRESH = 0.15
"""The share of games that begin at the start. The others branch off an earlier one."""
_SHARE_KEPT = 8
"""One in so many of a game's new positions is kept."""
_ENOUGH = 5
"""A game that is too short for that gives one if it has a kind with fewer than this."""
_PATIENCE = 200
"""Games without a new position, after which there are taken to be no more."""
_NUMBER_OR_LETTER = re.compile("[0-9]+|[a-z]")


class Reached(NamedTuple):
    moves: list[str]
    position: Position


class _Step(NamedTuple):
    seat: int
    move: str
    position: Position
    """After the move."""
    kind: Hashable


def varied_positions(rules: Rules, seed: int) -> Iterator[Reached]:
    """All different. It ends only if the game is so small that new ones are hard to find."""
    rng, fruitless = random.Random(seed), 0
    player = _Player(rules, rng)
    kept: Counter[Hashable] = Counter()
    seen: set[int] = set()
    while fruitless < _PATIENCE:
        steps, fruitless = player.beginning(), fruitless + 1
        old = len(steps)
        player.finish(steps)
        places = rng.sample(range(old, len(steps)), len(steps) - old)
        scarce = any(kept[steps[place].kind] < _ENOUGH for place in places)
        wanted = (len(places) + rng.randrange(_SHARE_KEPT)) // _SHARE_KEPT or int(scarce)
        while places and wanted:
            places.remove(place := min(places, key=lambda place: kept[steps[place].kind]))
            if (key := _key(steps[place].position)) not in seen:
                seen.add(key)
                kept[steps[place].kind] += 1
                wanted, fruitless = wanted - 1, 0
                yield Reached([step.move for step in steps[: place + 1]], steps[place].position)


class _Player:
    """Plays both seats, with another mix of chance, rarity and straight lines in each game."""

    def __init__(self, rules: Rules, rng: random.Random) -> None:
        self._rules = rules
        self._rng = rng
        self._played: Counter[Hashable] = Counter()
        self._visits: Counter[Hashable] = Counter()
        self._latest: dict[Hashable, tuple[list[_Step], int]] = {}
        """For each choice of moves, by their forms and number: a game, and where it had that."""

    def finish(self, steps: list[_Step]) -> None:
        """Plays on to the end. Each step's kind also tells what may be played after it."""
        rng = self._rng
        position = steps[-1].position if steps else self._rules.start()
        for_rarity, for_lines = rng.random(), rng.random() * rng.randrange(2)
        # Endings are always rare, and taking the first would leave no long games.
        least_length = rng.randrange(-150, 400)
        legal = sorted(position.legal_moves())  # so that no seed rests on the rules' own order
        while legal:
            own = [step.move for step in steps[-8:] if step.seat == position.to_move]
            move = self._in_line(own, legal) if rng.random() < for_lines else None
            if not move and rng.random() < for_rarity * (4 if len(legal) <= _NARROW else 1):
                move = self._rarest(position, legal, may_end=len(steps) >= least_length)
            move = move or rng.choice(legal)
            step = _step(position, position.board(), move, _after(position, move))
            self._played[step.kind] += 1
            position, legal = step.position, sorted(step.position.legal_moves())
            choice = _choice(legal)
            steps.append(step._replace(kind=(step.kind, choice[0])))
            self._visits[choice] += 1
            self._latest[choice] = steps, len(steps)

    def beginning(self) -> list[_Step]:
        """Often a few moves before a rare choice of moves, since others may lie near it."""
        if not self._visits or self._rng.random() < _FRESH:
            return []
        weights = [1 / visits for visits in self._visits.values()]
        steps, length = self._latest[self._rng.choices(list(self._visits), weights)[0]]
        return steps[: max(0, length - self._rng.randint(1, 6))]

    def _rarest(self, position: Position, legal: list[str], may_end: bool) -> str:
        """Chooses among some random moves, and one move of each form."""
        sample = self._rng.sample(legal, min(_TRIED, len(legal)))
        forms = {_form(move): move for move in [*legal, *sample]}
        after = {move: _after(position, move) for move in dict.fromkeys([*sample, *forms.values()])}
        moves = [move for move in after if may_end or not after[move].outcome] or sample
        if len(legal) <= _NARROW:
            return min(moves, key=lambda move: self._visits[_choice(after[move].legal_moves())])
        board = position.board()
        return min(moves, key=lambda m: self._played[_step(position, board, m, after[m]).kind])

    def _in_line(self, own: list[str], legal: list[str]) -> str | None:
        """After `3@a1` and `4@b1`, `5@c1`. Failing that, a move beside the last one."""
        if not own:
            return None
        last = own[-1]
        course = [ord(new) - ord(old) for old, new in zip(own[-2:][0], last, strict=False)]
        for _ in range(10):
            if len(course) == len(last) and set(course) <= {-1, 0, 1}:
                move = "".join(chr(ord(each) + by) for each, by in zip(last, course, strict=True))
                if move in legal:
                    return move
            course = [self._rng.randint(-1, 1) * each.isalnum() for each in last]
        return None


def _after(position: Position, move: str) -> Position:
    after = position.copy()
    after.play(move)
    return after


def _step(before: Position, board: list[str], move: str, after: Position) -> _Step:
    marks, changed = after.marks() or "", 0
    for old, new in zip_longest(board, after.board(), fillvalue=""):
        if old != new:
            changed += sum(one != other for one, other in zip_longest(old, new))
    kind = (
        _form(move),
        min(changed - len(marks), 6),
        min(marks.count("+"), 2),
        min(marks.count("-"), 2),
        after.to_move == before.to_move,
        after.outcome and _form(after.outcome.detail),
    )
    return _Step(before.to_move, move, after, kind)


def _choice(legal: list[str]) -> tuple[frozenset[str], int]:
    return frozenset(map(_form, legal)), min(len(legal), _FEW)


@cache
def _form(text: str) -> str:
    """The same for `k11` and `c3`, and another for `swap`, `xb1` or `e7e8q`."""
    return _NUMBER_OR_LETTER.sub("a", text) if any(map(str.isdigit, text)) else text


def _key(position: Position) -> int:
    return hash((position.to_move, position.outcome, *position.board(), *position.legal_moves()))
