"""Levels, hints, reviews and exercises on the pages of play, as HTTP."""

import os
import re
from dataclasses import replace

import pytest

from arena.exercises import GAMES, Attempt, exercises_of
from arena.league.cores import physical_cores, share_out
from arena.model.analysis import Opinion
from arena.web.play import PlayLimits, view
from arena.web.play.game import Advice, BrowserGame
from arena.web.play.review import turning_point
from referee.core.game import PlayedMove
from referee.games import load_rules
from referee.processes import tree
from tests.helpers import needs_bubblewrap, noted, own, rogue, sample, until
from tests.hosting import Hosted
from tests.playing import Guest, mounted, opponent, said, version

RANDOM = opponent(sample("random"))
slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "moves", "picks", "words"),
    [
        ("quadrex", "a1", "a1", "Not played: a1 is occupied."),
        ("triangle-quadrex", "b2en", "b3 c3 c4", "b3es would complete a deadlock"),
        ("triangle-quadrex", "b2en", "h8 b2", "would change the colour of b2"),
        ("triangle-quadrex", "b2en", "h8 k3", ""),
        ("quitapon", "1@a1", "2 a1", "Not played: a1 is occupied."),
        ("quitapon", "1@a1", "a1", "Not played: a1 is occupied."),
        ("quitapon", "1@a1", "2 3", ""),
        ("quitapon", "1@a1 1@c1 2@a8 2@c8 1@e1 1@g1 3@a6 3@c6", "d4 1", "no 1 left in Blue's"),
        ("quitapon", "1@a1 1@b1 2@a8 2@c8 1@c1 1@d1", "5", "Red must first remove one of Blue's"),
        ("chess", "", "e2 e5", "Not played: "),
        ("chess", "", "e2 g1", ""),
        ("chess", "", "e4", "No move begins with e4."),
    ],
)
def test_a_refused_click_names_the_rule_and_a_change_of_mind_is_no_mistake(
    name, moves, picks, words
):
    position = load_rules(name).start()
    for move in moves.split():
        position.play(move)
    why = view.why_not(load_rules(name), position, picks.split())
    assert (words in why, bool(why)) == (True, bool(words))


def test_a_double_click_begins_one_game_and_undoes_one_move():
    with mounted([RANDOM], options={"size": 5}) as url:
        first, second, stranger = Guest(url), Guest(url), Guest(url)
        ticket = re.search('name="ticket" value="(.*?)"', first.get("/play/").text)[1]
        form = {"opponent": "random", "seat": "first", "ticket": ticket}
        stranger.begin("random")
        for visitor in (first, second, stranger):  # the second click has no cookie yet either
            visitor.post("/play/", form)
            assert (visitor.game == first.game) == (visitor is not stranger)
        for _ in range(2):
            second.move(second.legal()[0])
        seen = version(second.settled())
        for _ in range(2):
            assert second.send(action="undo", version=seen).status == 200
            assert len(second.moves()) == 2


def test_an_unfinished_game_stays_on_the_list_however_many_follow():
    with mounted([RANDOM]) as url:
        visitor = Guest(url)
        visitor.begin("random")
        oldest = visitor.game.removeprefix("/play/")
        for _ in range(22):
            visitor.begin("random")
            visitor.send(action="resign")
        listed = re.findall('<li><a href="(.*?)"', visitor.get("/play/").text)
        assert (listed[0], len(listed)) == (oldest, 21)
        assert f'id="back" class="more" href="{oldest}"' in visitor.get("/play/rules.html").text


@pytest.mark.parametrize(
    ("leads", "agreed", "turned"),
    [
        ([0.2, 0.2, 0.3, -0.8, -0.9], (), 3),
        ([0.6, -0.9, 0.5, 0.4, 0.3], (), 5),  # the first mistake was given back
        ([0.6, 0.5, 0.5, -0.8, -0.9], (2, 3), 1),  # the fall showed late
        ([-0.9, -0.9, -0.95, -1, -1], (), None),
    ],
)
def test_a_game_turns_on_the_losers_move_that_gave_away_most_for_good(leads, agreed, turned):
    game = BrowserGame("id", "", load_rules("quadrex", {"size": 3}), RANDOM, 0, 0).with_moves(())
    for text in ("a1", "c1", "a2", "c2", "a3", "c3"):
        game = replace(game, seat=game.to_move).after_move(text, 0)
    opinions = []
    for number, (text, lead) in enumerate(zip(game.texts, [*leads, -1], strict=True), 1):
        seat = game.seat_of(number)
        best = PlayedMove(text if number in agreed else "b2", seat, 0, 0, score=lead * (-1) ** seat)
        opinions.append(Opinion(number, seat, text, best))
    found = turning_point(replace(game, advice=Advice((), tuple(opinions), {"even": 0, "win": 1})))
    assert (found and found.opinion.number) == turned


@slow
def test_a_hint_and_a_review_use_the_given_core_and_leave_the_bot_alone(tmp_path):
    core, trouble = max(os.sched_getaffinity(0)), []
    bots = [opponent(rogue("bot", "notes", "", notes=tmp_path))]
    limits = PlayLimits(games_per_client=1)
    with mounted(bots, cores=[core], limits=limits, on_trouble=trouble.append) as url:
        visitor, stranger = Guest(url), Guest(url, "192.0.2.2")
        visitor.begin("bot")
        for move in ("b2", "c2"):
            visitor.move(move)
        before = version(visitor.settled())
        assert visitor.send(action="review").status == 409
        visitor.send(action="hint")
        assert "Hint: the champion would play a2." in said(visitor.settled(), "news")
        assert version(visitor.send(action="hint").text) == version(visitor.settled())
        stranger.game = visitor.game
        assert stranger.send(action="hint").status == 403
        assert "Hint" not in stranger.page()
        family = tree.descendants(os.getpid())
        (champion,) = [pid for pid in family if tree.read(pid, "comm") == b"champion\n"]
        assert os.sched_getaffinity(champion) == {core}

        visitor.send(move="c1", version=before)  # a hint does not outdate a move
        visitor.move("c3")
        assert "bot won" in said(visitor.settled(), "result")
        assert sum("start" in message for message in noted(tmp_path, "heard")) == 1
        assert visitor.send(action="hint").status == 409
        lost = visitor.game
        visitor.begin("bot")
        assert visitor.post(lost, {"action": "review"}).status == 429
        visitor.send(action="resign")
        visitor.game = lost
        visitor.send(action="review")
        until(lambda: "going through" not in visitor.page())
        turned = said(visitor.page(), "turning")
        assert "move 7" in turned
        assert re.search("you played c3 ?. The champion would have played a3", turned)

        visitor.begin("bot")
        for move in ("b2", "c2"):
            visitor.move(move)
        visitor.send(action="resign")
        visitor.send(action="review")
        until(lambda: "going through" not in visitor.page())
        assert "turned on the resignation" in said(visitor.page(), "turning")
    assert trouble == []


@slow
@needs_bubblewrap
@pytest.mark.skipif(len(physical_cores()) < 2, reason="it needs two cores")
def test_a_league_gives_hints_off_its_rated_cores_and_links_to_the_exercises(tmp_path):
    league, cores = Hosted(tmp_path, "Ants", concurrency=1), share_out(physical_cores(), 1)
    with league.served() as server:
        visitor = Guest(f"{league.url}play/")
        assert 'href="/play/exercises.html"' in visitor.get("/rules.html").text
        visitor.begin("Level 4")
        visitor.send(action="hint")
        assert "Hint: the champion would play" in said(visitor.settled(), "news")
        visitor.move(visitor.legal()[0])
        assert len(visitor.moves()) == 2
        (site,) = own(server, "arena.league.site")
        family = tree.descendants(site)
        assert sum(tree.read(pid, "comm") == b"champion\n" for pid in family) == 2
        assert all(os.sched_getaffinity(pid) == {*cores.spare} for pid in family)


@slow
def test_every_level_is_in_the_lobby_and_the_highest_plays():
    with mounted([RANDOM], options={"size": 5}) as url:
        visitor = Guest(url)
        levels = re.findall(r'<option value="Level (\d)"', visitor.get("/play/").text)
        assert "".join(levels) == "12345678"
        visitor.begin("Level 8", "second")
        assert len(visitor.moves()) == 1


@slow
def test_without_a_compiler_the_low_levels_play_and_the_page_says_why_it_has_no_hint(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with mounted([]) as url:
        visitor = Guest(url)
        lobby = visitor.get("/play/").text
        assert re.findall(r'<option value="Level (\d)"', lobby) == ["1", "2"]
        assert "levels and hints need a C++ compiler" in said(lobby, "no-compiler")
        visitor.begin("Level 2", "second")
        assert len(visitor.moves()) == 1
        assert "There are no hints. They need a C++" in said(visitor.page(), "no-compiler")
        assert visitor.send(action="hint").status == 409


@slow
def test_a_champion_that_cannot_be_built_costs_only_the_hint(monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", "false")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    trouble = []
    with mounted([RANDOM], on_trouble=trouble.append) as url:
        visitor = Guest(url)
        visitor.begin("random")
        visitor.send(action="hint")
        assert "There is no hint" in said(visitor.settled(), "news")
        assert "could not be built" in trouble.pop()
        visitor.move("a1")
        assert len(visitor.moves()) == 2


@pytest.mark.parametrize("game", GAMES)
def test_an_exercise_is_failed_shown_and_solved_without_a_script(game):
    exercise = exercises_of(game)[-1]
    address, solution = f"/play/exercise-{exercise.name}", Attempt(exercise).solution()
    wrong = next(m for m in exercise.position().legal_moves() if m not in exercise.steps[""].right)
    with mounted([], game, {}) as url:
        visitor = Guest(url)
        assert 'href="exercises.html">Try the' in visitor.get("/play/rules.html").text
        assert exercise.goal in said(visitor.get(address).text, "goal")
        refuted = visitor.get(f"{address}?move={wrong}").text
        assert Attempt(exercise).after(wrong).why_wrong in said(refuted, "result")
        assert "The solution is" in visitor.get(f"{address}?solution").text
        assert "solved 0 of" in visitor.get("/play/exercises.html").text
        for count, move in enumerate(solution.answers):
            page = visitor.get(
                f"{address}?answers={'+'.join(solution.answers[:count])}&move={move}"
            )
        assert said(page.text, "result").startswith("Solved.")
        assert "solved 1 of" in visitor.get("/play/exercises.html").text
        for query, status in (("?move=z99", 422), ("?answers=%00", 400), ("0", 404)):
            assert visitor.get(address + query).status == status
        assert visitor.get(f"{address}?answers={wrong}&move={wrong}").status == 422
