"""A short random trial of a game's rules, which finds the usual mistakes before they decide a game.

It runs as a process of its own, since the rules may crash or never return. It reads the game from
standard input, and writes its Findings to standard output.
"""

import os
import pickle
import random
import resource
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from referee.core.game import MAX_MOVE_TEXT
from referee.games import CHANCE, MoveError, Position, Rules, RulesError, load_rules, random_move
from referee.games.failures import (
    BrokenRules,
    checked_moves,
    failure_in_words,
    name_of,
    play_legal,
)

CPU_SECONDS, MEMORY_GIB = 40, 2
_STEP_SECONDS, _GAME_SECONDS = 5, 20
_MOST_MOVES = 20_000
_GAMES, _ENOUGH_SECONDS = 200, 0.4
"""The trial begins no further game after either. It always plays one."""
_MOVES_CHECKED, _CHECKING_SECONDS = 300, 1.5
"""In each playing of a game. The rest of its moves are only played, to see that it ends."""
_BRANCHES = 3
_JUNK = ("", "?", "zz999", "-1", "no such move", "\u00e9")
_ONLY_THE_MOVES = "The same moves must always give the same position"

Looks = dict[str, object]
"""What can be seen of a position from outside, by the name of the method or attribute."""


class Trail(NamedTuple):
    """One game's first moves, and its position before each and after the last."""

    moves: list[str]
    looks: list[Looks]


class Findings(NamedTuple):
    mistake: str = ""
    trails: Sequence[Trail] = ()
    """Another process must find the same."""
    names: tuple[str, str] = ("Rules", "Position")
    """The names of the game's two classes."""


def difference(one: Trail, other: Trail, names: tuple[str, str]) -> str:
    """Where two games with the same moves first differ, if they do."""
    for played, (these, those) in enumerate(zip(one.looks, other.looks, strict=False)):
        for part in (part for part in these if these[part] != those.get(part)):
            ours, theirs = these[part], those.get(part)
            cause = f"{names[1]}.play" if played else f"{names[0]}.start"
            after = _after(one.moves[:played])
            if part == "legal_moves" and _is_reordered(ours, theirs):
                return f"{names[1]}.legal_moves gave its moves in two orders {after}; sort them"
            return (
                f"{cause} or {names[1]}.{part} is not deterministic: {after}, {part} gave "
                f"{repr(ours)[:100]} and then {repr(theirs)[:100]}. {_ONLY_THE_MOVES}, so let "
                "CHANCE make any random move, and let nothing depend on the order of a set"
            )
    return ""


def _is_reordered(one: object, other: object) -> bool:
    return isinstance(one, list) and isinstance(other, list) and sorted(one) == sorted(other)


def _after(moves: Sequence[str]) -> str:
    if not moves:
        return "at the start"
    return f"after the moves {'... ' if moves[30:] else ''}{' '.join(moves[-30:])}"


class Trial:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._moves: list[str] = []
        """The moves to the position that is being checked."""
        self._junk: Sequence[str] = ()
        """It is tried once in each game."""
        self._legal_by_knowledge: dict[int, object] = {}

    def run(self) -> Findings:
        trails, began = list[Trail](), time.process_time()
        try:
            self._names = type(self._rules).__name__, type(self._rules.start()).__name__
            while len(trails) < _GAMES:
                trails.append(self._try_game(seed=len(trails)))
                if time.process_time() - began > _ENOUGH_SECONDS:
                    break
        except _Complete as mistake:
            return Findings(str(mistake))
        except Exception as error:
            words = failure_in_words(error) or f"they raised {type(error).__name__}: {error}"
            return Findings(f"{_after(self._moves)}, {words}")
        return Findings("", trails, self._names)

    def _try_game(self, seed: int) -> Trail:
        """The first two playings make no copy, so that a difference in the third is the copy's."""
        trail = self._play_at_random(random.Random(seed))
        if words := difference(trail, self._play_again(trail.moves), self._names):
            raise _Complete(words)
        self._play_on_copies(trail, random.Random(seed))
        return trail

    def _looks(self, position: Position) -> Looks:
        is_over = bool(position.outcome)
        looks: Looks = {
            "outcome": position.outcome and position.outcome.result,
            "to_move": None if is_over else position.to_move,
            "legal_moves": [] if is_over else list(position.legal_moves()),
            "board": list(position.board()),
        }
        if not is_over and position.to_move == CHANCE:
            looks["odds"] = dict(position.odds())
        if self._rules.hides_information:
            looks["view"] = [list(position.view(seat)) for seat in (0, 1)]
        return looks

    def _play_at_random(self, rng: random.Random) -> Trail:
        self._moves, looks, began = [], list[Looks](), _next_step()
        position = self._rules.start()
        while True:
            legal, spent = checked_moves(self._rules, position), _next_step() - began
            if not looks or (len(self._moves) <= _MOVES_CHECKED and spent < _CHECKING_SECONDS):
                self._check_texts(position, legal)
                looks.append(self._looks(position))
            if position.outcome:
                return Trail(self._moves[: len(looks) - 1], looks)
            if len(self._moves) == _MOST_MOVES or spent > _GAME_SECONDS:
                raise _Complete(
                    f"a random game did not end: {name_of(position, 'play')} had set no outcome "
                    f"after {len(self._moves):,} moves. Make it a draw after some number of moves"
                )
            is_chance = position.to_move == CHANCE
            move = random_move(position, rng) if is_chance else rng.choice(sorted(legal))
            if (spelled := play_legal(position, move)) != move:
                words = f"returned {spelled!r} for {move!r}, and must return the move"
                raise BrokenRules(f"{name_of(position, 'play')} {words}")
            self._moves.append(move)

    def _play_again(self, moves: list[str]) -> Trail:
        self._moves = []
        position = self._rules.start()
        looks = [self._looks(position)]
        with suppress(MoveError):  # the positions differed before that
            for move in moves:
                _next_step()
                position.play(move)
                self._moves.append(move)
                looks.append(self._looks(position))
        if len(looks) <= len(moves):
            looks.append({"outcome": "a refusal of the last move"})
        return Trail(moves, looks)

    def _play_on_copies(self, trail: Trail, rng: random.Random) -> None:
        position, knowledge, self._junk = self._rules.start(), [0, 1], _JUNK
        method, self._moves, began = name_of(position, "copy"), [], _next_step()
        for move, (before, after) in zip(trail.moves, pairwise(trail.looks), strict=True):
            if _next_step() - began > _CHECKING_SECONDS:
                return
            if self._looks(position.copy()) != before:
                raise BrokenRules(f"{method} gave a position that differs from its original")
            for _ in range(_BRANCHES):
                self._wander(position.copy(), rng)
                if self._looks(position) != before:
                    raise BrokenRules(
                        f"{method} shares state: a move on the copy changed the original. Copy "
                        "each list, dict and set that a move changes, or use copy.deepcopy"
                    )
            self._check_refusals(position, before, rng.choice(trail.moves))
            self._check_views(position, knowledge, move, rng)
            play_legal(position := position.copy(), move)
            self._moves.append(move)
            if self._looks(position) != after:
                words = "shares or loses state: the same moves, played on copies, went another way"
                raise BrokenRules(f"{method} {words}")

    def _wander(self, position: Position, rng: random.Random) -> None:
        """Plays two moves, as a search would."""
        length = len(self._moves)
        for _ in range(2):
            if (legal := checked_moves(self._rules, position)) and not position.outcome:
                play_legal(position, move := rng.choice(sorted(legal)))
                self._moves.append(move)
        del self._moves[length:]

    def _check_texts(self, position: Position, legal: list[str]) -> None:
        lists: dict[str, object] = {"legal_moves": legal, "board": position.board()}
        if self._rules.hides_information:
            lists["view"] = position.view(0)
        for method, texts in lists.items():
            if not (isinstance(texts, list | tuple) and all(isinstance(t, str) for t in texts)):
                words = f"gave {repr(texts)[:100]}, which is not a list of texts"
                raise BrokenRules(f"{name_of(position, method)} {words}")
        if unfit := [move for move in legal if not 0 < len(move) <= MAX_MOVE_TEXT]:
            words = f"gave {unfit[0][:200]!r}; a move has 1 to {MAX_MOVE_TEXT} characters"
            raise BrokenRules(f"{name_of(position, 'legal_moves')} {words}")

    def _check_refusals(self, position: Position, looks: Looks, other_move: str) -> None:
        """Bots send anything. The referee needs a refusal, and a position that has not changed."""
        method, legal = name_of(position, "play"), position.legal_moves()
        texts = {
            other_move,
            *self._junk,
            *_near_misses([legal[0], legal[-1]] if self._junk else []),
        }
        for text in sorted(texts - {*legal}) if position.to_move != CHANCE else ():
            self._junk = ()
            try:
                move = (twin := position.copy()).play(text)
            except MoveError:
                if self._looks(twin) != looks:
                    words = f"refused {text!r}, but had changed the position by then"
                    raise BrokenRules(f"{method} {words}") from None
            except Exception as error:
                words = f"{failure_in_words(error)}. It was given {text!r}, which a bot may send"
                raise BrokenRules(
                    f"{words}, and must raise IllegalMove or UnreadableMove"
                ) from None
            else:
                if move not in legal:
                    raise BrokenRules(f"{method} accepted {text!r}, which is not in legal_moves")

    def _check_views(
        self, position: Position, knowledge: list[int], move: str, rng: random.Random
    ) -> None:
        """`knowledge` has, for each seat, a hash of all that it has seen and done."""
        rules, seat = self._rules, position.to_move
        flag, method = name_of(rules, "hides_information"), name_of(position, "view")
        if seat == CHANCE:
            return
        view, legal = position.view(seat), position.legal_moves()
        if not rules.hides_information:
            if view != position.board():
                raise BrokenRules(f"{method} hides something, but {flag} is not set")
            return
        if type(position).view is Position.view:
            raise BrokenRules(f"{flag} is set, but there is no {method}, so a bot would see all")
        knowledge[seat] = hash((knowledge[seat], *view))
        if self._legal_by_knowledge.setdefault(knowledge[seat], legal) != legal:
            words = f"tells a seat something that {method} hides from it"
            raise BrokenRules(f"{name_of(position, 'legal_moves')} {words}")
        knowledge[seat] = hash((knowledge[seat], move))
        guess = rules.imagine(seat, list(view), rng)
        if guess and (guess.to_move, guess.view(seat), {*guess.legal_moves()}) != (
            seat,
            view,
            {*legal},
        ):
            words = "gave a position with another seat to move, view or legal moves"
            raise BrokenRules(f"{name_of(rules, 'imagine')} {words}")


def _near_misses(moves: Sequence[str]) -> list[str]:
    """Texts that may be read as a move, and yet lie off the board."""
    places = [(move, at) for move in moves for at in range(len(move))[:8]]
    return [f"{move[:at]}{other}{move[at + 1 :]}" for move, at in places for other in "09z"]


class _Complete(Exception):
    """A mistake whose message already says where it showed."""


def _next_step() -> float:
    """Starts the time limit of a step again, and gives the processor time that has been used."""
    if signal.getsignal(signal.SIGVTALRM) is _give_up:  # only in the trial's own process
        signal.setitimer(signal.ITIMER_VIRTUAL, _STEP_SECONDS)
    return time.process_time()


def _give_up(*_: object) -> None:
    raise TimeoutError(f"the trial of one move took over {_STEP_SECONDS} seconds")


def _main() -> None:
    limits = {
        resource.RLIMIT_CPU: CPU_SECONDS,
        resource.RLIMIT_DATA: MEMORY_GIB << 30,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(kind, (most, most))
    signal.signal(signal.SIGVTALRM, _give_up)
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the rules may print
    try:
        findings = Trial(load_rules(*pickle.load(sys.stdin.buffer))).run()
    except RulesError:  # the caller gets the same error, and reports it
        findings = Findings()
    with output:
        pickle.dump((findings.mistake, [*map(tuple, findings.trails)], findings.names), output)


if __name__ == "__main__":
    _main()
