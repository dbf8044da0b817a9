"""The shipped exercises are proved again, and a bot is scored on them."""

import json
import random
import shlex
from collections import Counter
from dataclasses import replace

import pytest

from arena.exercises import GAMES, Attempt, connection_finder, exercises_of, quitapon_finder
from arena.exercises.connection_proof import Search, prove
from arena.exercises.quitapon_proof import prove_defence, prove_win, wins_in_this_turn
from tests.helpers import arena, rogue

slow = pytest.mark.slow


def after(position, move):
    (child := position.copy()).play(move)
    return child


def plainly_wins(position, seat, moves):
    """Minimax with nothing but the rules. The opponent's moves after the last are played out."""
    if position.outcome:
        return position.outcome.winner == seat
    if position.to_move == seat:
        children = (after(position, move) for move in position.legal_moves() if moves)
        return any(plainly_wins(child, seat, moves - 1) for child in children)
    if not (moves or getattr(position, "must_remove", False)):
        return False
    return all(plainly_wins(after(position, move), seat, moves) for move in position.legal_moves())


@pytest.mark.parametrize("game", GAMES)
def test_each_game_has_its_themes_in_order_of_grade(game):
    everyone = exercises_of(game)
    quotas = (connection_finder.QUOTAS | quitapon_finder.QUOTAS)[game]
    counts = Counter((each.theme, each.grade) for each in everyone)
    assert {theme: tuple(counts[theme, n] for n in (1, 2, 3)) for theme in quotas} == quotas
    assert [each.grade for each in everyone] == sorted(each.grade for each in everyone)
    assert len({each.name for each in everyone}) == len(everyone) >= 36
    assert len({tuple(each.position().board()) for each in everyone}) == len(everyone)


@pytest.mark.parametrize("game", GAMES)
def test_the_referee_agrees_with_how_every_answer_ends(game):
    for exercise in exercises_of(game):
        attempts = [Attempt(exercise)]
        while attempts:
            attempt = attempts.pop()
            position = attempt.position()
            if attempt.solved:
                is_safe = exercise.theme == "removal" and not position.outcome
                assert is_safe or position.outcome.winner == exercise.seat
            elif attempt.failed:
                outcome = exercise.position((*attempt.played, *attempt.refutation)).outcome
                assert not outcome or outcome.winner != exercise.seat
                if len(attempt.answers) == 1 and (
                    game != "quitapon" or exercise.theme == "removal"
                ):
                    assert outcome.winner == 1 - exercise.seat
                assert attempt.why_wrong.startswith(f"After {attempt.answers[-1]}, ")
            else:
                assert position.to_move == exercise.seat
                legal = position.legal_moves()
                tried = legal if len(legal) < 100 else legal[::23]
                attempts += map(attempt.after, {*tried, *attempt.step.right})


@slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("game", GAMES)
def test_every_exercise_is_proved_again(game):
    for each in exercises_of(game):
        if game != "quitapon":
            steps = prove(each.position(), each.depth, Search())
        elif each.theme == "removal":
            steps = prove_defence(each.position(), each.depth)
        else:
            steps = prove_win(each.position())
        assert steps == each.steps, each.name


@slow
@pytest.mark.parametrize("game", GAMES)
def test_plain_minimax_finds_the_same_answers_wherever_it_is_quick(game):
    checked = 0
    for exercise in exercises_of(game):
        for path, step in exercise.steps.items():
            position, seat = exercise.position(path.split()), exercise.seat
            if game == "quitapon":
                left = position.to_place + position.must_remove
                is_quick = left == 1 or exercise.name == "survive-1"
            else:
                left = exercise.depth - len(path.split()) // 2
                is_quick = left <= 2
            if is_quick:
                legal = position.legal_moves()
                right = [m for m in legal if plainly_wins(after(position, m), seat, left - 1)]
                assert right == list(step.right), (exercise.name, path)
                checked += 1
    assert checked > 30


@slow
def test_a_removal_that_is_called_wrong_loses_to_any_two_blocks():
    exercise = next(each for each in exercises_of("quitapon") if each.depth == 2)
    start, opponent = exercise.position(), 1 - exercise.seat

    def blocks(position):
        """One number is enough for each cell, since the prover has ruled out a win."""
        return list({move[2:]: move for move in position.legal_moves()}.values())

    for removal in start.legal_moves():
        if not (position := after(start, removal)).outcome:
            halves = [after(position, move) for move in blocks(position)]
            turns = (after(half, move) for half in halves for move in blocks(half))
            loses = all(wins_in_this_turn(each, opponent) for each in turns)
            assert loses == (removal not in exercise.steps[""].right)


@pytest.mark.parametrize(
    ("game", "seed", "finder"),
    [("quadrex", 3, connection_finder), ("quitapon", 18, quitapon_finder)],
)
def test_the_generator_finds_a_shipped_exercise_again(game, seed, finder):
    found = finder.find(game, random.Random(seed), lambda *kind: True)
    assert found in [replace(each, name="") for each in exercises_of(game)]


def test_a_wrong_answer_is_refuted_in_words():
    exercise = exercises_of("quitapon")[0]
    wrong = Attempt(exercise).after(" 1@A1 ")
    assert (wrong.failed, wrong.step) == (True, None)
    assert wrong.why_wrong == "After 1@a1, the opponent plays xe5, which leaves you no line."
    assert Attempt(exercise).solution().solved


@slow
@pytest.mark.parametrize("game", GAMES)
def test_the_champion_solves_nearly_all_and_a_random_bot_few(game):
    def score(*bot):
        return json.loads(arena("exercises", *bot, "--game", game, "--json").stdout)

    strong, weak = score("sample:champion", "--nodes", 20_000), score("sample:random")
    assert strong["total"] == weak["total"] == len(exercises_of(game))
    assert strong["solved"] >= 32 > 12 >= weak["solved"]
    assert len(weak["missed"]) == weak["total"] - weak["solved"]
    assert all(each["played"][-1] not in each["right"] for each in weak["missed"])


@slow
def test_the_command_says_what_went_wrong():
    refused = arena("exercises", "sample:random", "--game", "chess", status=2)
    assert "there are no exercises for 'chess'; choose from quadrex" in refused.stderr
    assert "exited with status 1" in arena("exercises", "false", status=4).stderr
    assert "Solved " in arena("exercises", "sample:random").stdout.splitlines()[-1]
    crashing = shlex.join(rogue("bot", "crash")["command"])
    failed = arena("exercises", crashing, "--transport", "pipe", status=4)
    assert "failed in 3 exercises in a row" in failed.stderr
