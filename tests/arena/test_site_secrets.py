"""What a viewer may not see changes none of the bytes that they are sent."""

import asyncio
import random
import re
from dataclasses import replace

import pytest

from arena.model.job import pair_of
from arena.web.play import PlayLimits
from arena.web.play import game as browser_game
from arena.web.play.games import Games
from referee.games import CHANCE, load_rules
from tests.helpers import ROOT, sample
from tests.playing import Guest, mounted, opponent, said
from tests.sites import add, new_event, page, record, words

SECRET_RACE = ROOT / "tests/games/secret_race.py"


def entries(texts):
    position, moves = load_rules(SECRET_RACE).start(), []
    for text in texts.split():
        seat = None if position.to_move == CHANCE else position.to_move
        moves.append({"text": position.play(text), "seat": seat, "elapsed_ms": 1, "clock_ms": 9})
    return moves


def event(folder, **facts):
    known = {"game_file": load_rules(SECRET_RACE).file.digest, "options": {}} | facts
    return new_event(folder, "ab", game="secret_race", **known)


@pytest.mark.parametrize("facts", [{}, {"game_file": "of a file that was not named"}])
def test_a_live_game_shows_nothing_of_its_moves(tmp_path, facts):
    header = record(pair_of(1, "a", "b", 1)[0])[0].header
    del header["result"]
    event(tmp_path, **facts)
    path = f"games/{header['id']}.html"

    def pages(texts):
        game = header | {"moves": entries(texts)}
        stopped = page(tmp_path, path, None, recent={game["id"]: game})
        return page(tmp_path, "index.html", [game]), page(tmp_path, path, [game]), stopped

    front, own, _ = shown = pages("card1 card2 roll3")
    assert shown == pages("card3 card1 roll2 boost roll4")
    assert "Shown when it is over" in front
    assert ("shown only when it is over" in own) == (not facts)


def test_a_replay_shows_everything_and_each_seats_view(tmp_path):
    job = pair_of(1, "a", "b", 1)[0]
    add(event(tmp_path), [record(job, moves=entries("card1 card3 roll2 run"))])
    source = page(tmp_path, f"games/{job.id}.html")
    views = dict(re.findall(r'<div data-view="(\d?)"[^>]*>(<svg.*?</svg>)', source))
    cards = {
        seat: re.findall(r">[.xo]{13}([-?\d])[.\d]<", "".join(re.findall(r' 4">.*?</g>', svg)))
        for seat, svg in views.items()
    }
    assert {seat: sorted(faces) for seat, faces in cards.items()} == {
        "": ["1", "3"],
        "0": ["1", "?"],
        "1": ["3", "?"],
    }
    assert "1 card1 chance 2 card3 chance 3 roll2 chance 4 run" in words(source)


@pytest.fixture
def race():
    name = load_rules(SECRET_RACE).file.name
    with mounted([opponent(sample("Bot"), name)], name, {"goal": 24}) as url:
        yield url


def test_a_person_and_an_onlooker_are_sent_nothing_of_the_bots_card(race, monkeypatch):
    def sent(dealt):
        chance = iter(dealt.split())
        monkeypatch.setattr(browser_game, "random_move", lambda *_: next(chance))
        person, onlooker = Guest(race, f"192.0.2.{len(seen) + 1}"), Guest(race)
        answers = [person.begin("Bot")]
        onlooker.game = game = person.game
        for guest in (person, onlooker):
            answers += [guest.get(game), guest.get(f"{game}?picks=card1"), guest.get(guest.lobby)]
        answers += [person.move("card2"), person.send(action="undo"), person.send(action="hint")]
        texts = [f"{each.status} {each.headers['ETag']} {each.text}" for each in answers]
        return [re.sub("[0-9a-f]{16,32}", "ID", text) for text in texts]

    seen = []
    for dealt in ("card1 card2 roll3", "card1 card3 roll3", "card2 card3 roll3"):
        seen.append(sent(dealt))
    assert seen[0] == seen[1]
    assert [text[:3] for text in seen[0]] == [*["200"] * 5, "409", "200", "422", "409", "409"]
    assert seen[1][1] != seen[2][1]  # the person's own card shows
    assert seen[1][4:7] == seen[2][4:7]  # but not to the onlooker


@pytest.mark.slow
def test_a_person_plays_a_game_with_dice_and_a_card_to_its_end(race):
    person, rng = Guest(race), random.Random(1)
    person.begin("Bot", "second")
    while legal := person.legal():
        assert not re.search(r"card\d|roll\d|Undo", shown := person.page())
        assert re.fullmatch("Your move. Choose a move.", said(shown, "news"))
        assert person.move(rng.choice(legal)).status == 200
    end = person.page()
    assert "the goal was reached, and the cards were" in said(end, "result")
    assert len(re.findall(r'by-chance">card\d', end)) == 2
    assert "Second's view" in words(end)
    assert person.send(action="undo").status == 409


@pytest.mark.slow
def test_open_dice_are_told_and_no_seed_decides_them():
    name = load_rules(SECRET_RACE).file.name
    with mounted([opponent(sample("Bot"), name)], name, {"open": True}, seed=1) as url:
        news = {said(Guest(url, f"192.0.2.{n}").begin("Bot").text, "news") for n in range(15)}
    assert len(news) > 1
    assert all(re.match(r"Chance gave card\d, card\d, roll\d\. Your move", each) for each in news)


def test_the_version_does_not_count_the_bots_moves_in_a_row():
    async def check():
        rules = load_rules(SECRET_RACE)
        games = Games(rules.file.name, rules, PlayLimits(), [None])
        table = games.begin("", "", opponent(sample("Bot"), rules.file.name), 1, 0)
        before, game = table.version, table.game
        games.change(table, replace(game, moves=(*game.moves, game.moves[-1])), "")
        assert (table.version, len(table.game.moves)) == (before, 4)
        games.change(table, game.resigned(), "")
        assert table.version == before + 1

    asyncio.run(check())
