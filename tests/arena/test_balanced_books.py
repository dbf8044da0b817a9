"""The books that come with the arena, and books that are chosen by a bot's score."""

import pytest

from arena.errors import BadInput
from arena.openings.shipped import shipped_book
from referee.games import load_rules
from tests.helpers import arena, play, sample


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("quadrex", {}),
        ("triangle-quadrex", {"swap": False}),
        ("quitapon", {"max_moves": 200}),
        ("quitapon", {"removal": "every_turn"}),
    ],
)
def test_each_game_has_a_book_of_distinct_legal_openings(game, options):
    book = shipped_book("sample:balanced", game, load_rules(game, options))
    assert len({book.get(number) for number in range(1, 201)}) == 200
    assert not book.mistakes


@pytest.mark.parametrize(
    ("name", "game", "options", "words"),
    [
        ("sample:balanced", "quadrex", {"size": 21}, "only for quadrex size=19; "),
        ("sample:balanced", "quitapon", {"placements": 3}, "arena openings"),
        ("sample:even", "quadrex", {}, "is sample:balanced"),
    ],
)
def test_a_book_is_refused_for_rules_in_which_it_is_not_balanced(name, game, options, words):
    with pytest.raises(BadInput, match=words):
        shipped_book(name, game, load_rules(game, options))


def test_an_event_names_the_book(tmp_path):
    games = play(tmp_path, [sample("a"), sample("b")], game="quadrex", openings="sample:balanced")
    first = shipped_book("sample:balanced", "quadrex", load_rules("quadrex", {})).get(1)
    assert [tuple(move["text"] for move in game["moves"][:2]) for game in games] == [
        first.moves
    ] * 2


@pytest.mark.slow
def test_by_score_keeps_no_opening_that_the_champion_has_solved():
    by_score = ("openings", "--by-score", "--nodes", 3000, "--count", 2, "--moves", 3)
    assert "no opening was balanced" in arena(*by_score, "--option", "size=3", status=4).stderr
    assert len(arena(*by_score, "--option", "size=9").stdout.splitlines()) == 3


def test_by_score_needs_a_bot_whose_scores_have_a_scale():
    words = ("openings", "--by-score", "--option", "size=4", "--count", 1, "--transport", "pipe")
    assert "a certain win" in arena(*words, "--bot", "sample:greedy", status=4).stderr
