"""The situations that `arena check` puts a bot in, mostly found in seeded random games."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from referee.games import CHANCE, MoveError, Position, Rules, random_move

_SEARCHED_GAMES = 300
# Random games seldom come to a forced pass. These do: on 5x5 Triangle Quadrex, and in Quitapon.
_BEFORE_A_PASS = (
    "a4se a3es b1ws c1sw c3en d1es e4sw d2es",
    "8@c8 2@c5 8@a2 4@c4 6@g3 3@g5 8@h6 1@a4 4@e4 4@g7 7@g2 4@a1 7@e2 2@f5 1@d8 5@d4 5@b8 1@b5 "
    "1@a8 8@a3 6@c6 6@f6 8@h5 1@h2 4@f3 7@f4 2@b3 2@e1 6@c7 4@d1 6@c3 2@a5 1@d6 3@h1 3@d7 2@g8 "
    "7@b6 8@f8 3@f7 4@e6 1@a6 1@e8 4@d3 6@b1 3@f1 2@d2 6@a7 7@e5 5@h8 5@h3 7@b4 5@h7 2@b7 8@e7 "
    "3@g1 6@f2 3@h4 5@e3 3@b2 7@c1 8@g4 7@g6 5@d5 5@c2 xe6",
)


@dataclass(frozen=True)
class Drill:
    title: str
    seat: int = 0
    opening: Sequence[str] = ()
    turns: int = 12
    """The game is abandoned after the bot has had this many turns."""
    time: str = "0.1/move"
    nodes: int = 0
    answers: Sequence[str] = ()
    """The opponent's first moves. After them it plays at random, but ends the game if it can."""
    stray_message: bool = False
    advice: str = ""
    """What a bot that fails here, and not in the plain drills, has probably missed."""


def engine_drills(rules: Rules, transport: str) -> Iterator[Drill]:
    """The arena itself speaks the protocol for an engine, so fewer things can go wrong."""
    yield Drill("the first seat", turns=5)
    yield Drill("the second seat", seat=1, turns=5)
    if transport == "uci":
        yield Drill("a clock with an increment", time="2+0.02", turns=5)
        yield Drill("no clock, and a node budget", time="none", nodes=1000, turns=2)
    if found := _find(rules, 0, lambda _, __: True, before_end=3):
        yield Drill("a long opening", *found, turns=2)


def drills(rules: Rules) -> Iterator[Drill]:
    """The drills whose situations can arise under these rules."""
    yield Drill("the first seat")
    yield Drill(
        "the second seat",
        seat=1,
        advice="start.seat is 1 here, and the first turn already carries the opponent's move.",
    )
    yield Drill(
        "a nearly empty clock",
        time="0.001",
        turns=7,
        advice="budget_ms can be as low as 1, with clock_ms 0. Answer at once then.",
    )
    yield Drill(
        "no clock, and a node budget",
        time="none",
        nodes=50,
        turns=2,
        advice=(
            "A budget_ms of 0 means that there is no clock. Keep to turn.nodes, or to a limit"
            " of your own."
        ),
    )
    yield Drill(
        "a message from a later release",
        turns=2,
        stray_message=True,
        advice="Ignore a message that is none of start, turn and end, and do not answer it.",
    )
    for seed in range(2):
        if found := _find(rules, seed, lambda _, moves: "swap" not in moves, before_end=3):
            yield Drill(
                f"a long opening ({seed + 1})",
                found[0],
                found[1],
                advice=(
                    "turn.moves holds any number of moves: the opening, yours and the opponent's."
                ),
            )
    if rules.has_chance and not rules.hides_information:
        advice = "turn.moves holds the moves of chance too. The seats need not alternate in it."
        yield Drill("a whole game with chance", turns=50, advice=advice)
    yield from _swaps(rules)
    yield from _special_turns(rules)
    if found := _find(rules, 0, lambda _, __: True, before_end=1):
        yield Drill(
            "a game that ends on the opponent's move",
            1 - found[0],
            found[1],
            advice=(
                "end can come at any time after start, even before any turn. Then wait for "
                "the next start."
            ),
        )


def reply(position: Position, rng: random.Random) -> str:
    """The move of the bot's opponent, or of chance."""
    if position.to_move == CHANCE:
        return random_move(position, rng)
    legal = [move for move in position.legal_moves() if move != "swap"] or ["swap"]
    rng.shuffle(legal)
    for move in legal[:200]:
        after = position.copy()
        after.play(move)
        if after.outcome:
            return move
    return legal[0]


def only_removals(legal: Sequence[str]) -> bool:
    return all(move[0] == "x" and move[1].isalpha() for move in legal)


def _swaps(rules: Rules) -> Iterator[Drill]:
    advice = (
        "swap is a move: every stone changes colour and has its column and row exchanged, and "
        "then first moves. Each bot keeps its seat."
    )
    if found := _find(rules, 0, lambda position, _: "swap" in position.legal_moves()):
        yield Drill("being offered swap", *found, turns=2, advice=advice)
        yield Drill("the opponent swaps", answers=["swap"], advice=advice)
        # On a board that is nearly full, a stone in the wrong place soon shows.
        for seed in range(3):
            if late := _find(rules, seed, lambda _, moves: "swap" in moves, before_end=3):
                yield Drill(f"a late position after a swap ({seed + 1})", *late, advice=advice)


def _special_turns(rules: Rules) -> Iterator[Drill]:
    def moves_twice(position: Position, _: list[str]) -> bool:
        after = position.copy()
        after.play(position.legal_moves()[0])
        return after.to_move == position.to_move and not after.outcome

    situations = {
        "several moves in a row": (
            moves_twice,
            "Turns need not alternate. Answer each turn that you are sent, with one move.",
        ),
        "a removal": (
            lambda position, _: only_removals(position.legal_moves()),
            "After the opponent's line, the turn starts with a removal such as xb1.",
        ),
    }
    for title, (holds, advice) in situations.items():
        if found := _find(rules, 0, holds):
            yield Drill(title, *found, turns=4, advice=advice)
    for line in _BEFORE_A_PASS:
        position = rules.start()
        with suppress(MoveError):
            moves = [position.play(move) for move in line.split()]
            if position.legal_moves() == ["pass"] and position.to_move != CHANCE:
                advice = "When nothing else is legal, turn.legal holds only pass. Send that."
                yield Drill("a forced pass", position.to_move, moves, turns=2, advice=advice)


def _find(
    rules: Rules, seed: int, holds: Callable[[Position, list[str]], bool], before_end: int = 0
) -> tuple[int, list[str]] | None:
    """The seat to move in a fitting position, and the moves to it.

    With `before_end`, only the position that many moves before a game's end is considered.
    """
    rng, effort = random.Random(seed), 0
    for _ in range(_SEARCHED_GAMES):
        position, moves, trail = rules.start(), list[str](), []
        while not position.outcome:
            trail.append(position.copy())
            legal = position.legal_moves()
            effort += len(legal)
            swaps = "swap" in legal and rng.random() < 0.5
            moves.append(position.play("swap" if swaps else random_move(position, rng)))
        places = [place for place, each in enumerate(trail) if each.to_move != CHANCE]
        for place in places[-before_end:][:1] if before_end else places:
            if holds(trail[place], moves[:place]):
                return trail[place].to_move, moves[:place]
        if effort > 1_000_000:
            break
    return None
