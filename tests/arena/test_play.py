"""Play in the browser, as HTTP and with real bots. test_play_browser.py has the script."""

import asyncio
import os
import random
import signal
import subprocess
import sys

import pytest
from starlette.requests import Request

from arena.web.guards import client_of
from arena.web.play import PlayLimits, view
from arena.web.play.game import BrowserGame
from arena.web.play.games import Games, NoRoom
from referee.games import load_rules
from referee.processes import tree
from tests.helpers import (
    ROOT,
    alive,
    arena,
    needs_bubblewrap,
    noted,
    own,
    rogue,
    running,
    sample,
    until,
)
from tests.playing import Guest, mounted, opponent, said, version
from tests.sites import SCRIPT, cells

RANDOM = opponent(sample("random"))
slow = pytest.mark.slow


def game_after(texts, name="quadrex", options=None):
    game = BrowserGame("id", "", load_rules(name, options), RANDOM, 0, 0).with_moves(())
    for text in texts.split():
        game = BrowserGame(**vars(game) | {"seat": game.to_move}).after_move(text, 0)
    return BrowserGame(**vars(game) | {"seat": game.to_move})


def heard(notes, kind):
    return [message[kind] for message in noted(notes, "heard") if kind in message]


def workers():
    """Those that this test has started."""
    found = tree.descendants(os.getpid())
    return [pid for pid in found if b"sparring_process" in tree.read(pid, "cmdline")]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("quadrex", {"size": 4}),
        ("triangle-quadrex", {"size": 4}),
        ("quitapon", {"max_moves": 8, "removal": "every_turn"}),
        ("go", {"size": 5}),
        ("chess", {}),
        ("openspiel:connect_four", {}),
    ],
)
def test_each_legal_move_can_be_chosen_and_no_way_leads_to_two(name, options):
    rng, texts = random.Random(1), []
    while len(texts) < 20 and not (game := game_after(" ".join(texts), name, options)).ending:
        legal, shown = game.position().legal_moves(), view.in_progress(game, True)
        ways = shown["choices"]["ways"]
        assert {move for move, _ in ways} == set(legal)
        whole = {picks for _, picks in ways}
        assert len(whole) == len(ways)
        assert not whole & {picks[:n] for picks in whole for n in range(len(picks))}
        assert {pick for picks in whole for pick in picks} <= {*shown["cells"], *shown["buttons"]}
        texts.append(rng.choice(legal))


def test_cells_are_named_as_their_game_names_them():
    promoting = game_after("a2a4 b7b5 a4b5 a7a6 b5a6 c8b7 a6b7 h7h6", "chess")
    shown = view.in_progress(promoting, True)
    assert shown["cells"]["b7"][:3] == (1, 1, "white pawn")
    assert ("b7a8n", ("b7", "a8", "knight")) in shown["choices"]["ways"]
    go = view.in_progress(game_after("j9", "go", {"size": 9}), True)
    assert (go["cells"]["j9"][:3], go["buttons"]) == ((8, 0, "black"), ["pass"])


def test_a_reply_leaves_the_fills_before_it_marked_and_a_turn_is_marked_whole():
    svg = view.in_progress(game_after("a1 b1 b2 d4", options={"size": 4}), True)
    assert (cells(svg["board"].svg, "fill"), cells(svg["board"].svg, "last")) == (["a2"], ["d4"])
    game = game_after("3@b3 4@c3 1@f6 1@g6 5@d3 6@e3 xc3 2@a1 2@h8", "quitapon")
    svg = view.in_progress(game, True)["board"].svg
    assert (cells(svg, "removed"), cells(svg, "changed")) == (["c3"], ["a1", "h8"])


def test_games_are_limited_and_an_idle_one_gives_up_its_place():
    async def check():
        now = [0]
        limits = PlayLimits(games=3, games_per_client=2, idle_seconds=100)
        games = Games("quadrex", load_rules("quadrex"), limits, [None], lambda: now[0])

        def begin(client):
            return games.begin("", client, RANDOM, 0, 0)

        oldest = begin("a")
        now[0] = 50
        begin("a")
        with pytest.raises(NoRoom, match="Your address has 2 games"):
            begin("a")
        begin("b")
        with pytest.raises(NoRoom, match="This site has 3 games"):
            begin("c")
        now[0] = 101
        begin("c")
        with pytest.raises(NoRoom, match="This site has 3 games"):
            games.change(oldest, oldest.game, "a")
        now[0] = 151
        games.change(oldest, oldest.game, "a")
        for _ in range(250):
            now[0] += 101
            latest = begin("a")
        assert (games.find(oldest.game.id), games.find(latest.game.id)) == (None, latest)
        assert len(games.of_visitor("")) == 201

    asyncio.run(check())


@pytest.mark.parametrize(
    ("host", "client"),
    [
        ("192.0.2.7", "192.0.2.7"),
        ("::ffff:192.0.2.7", "192.0.2.7"),
        ("2001:db8:1:2:3:4:5:6", "2001:db8:1:2::/64"),
        ("unknown", "unknown"),
    ],
)
def test_a_client_is_an_address_or_an_ipv6_network(host, client):
    assert client_of(Request({"type": "http", "client": (host, 1)})) == client


def test_strangers_and_bad_requests_change_nothing():
    opponents = [opponent(sample(SCRIPT))]
    with mounted(opponents, limits=PlayLimits(games=2, games_per_client=1)) as url:
        owner, other = Guest(url), Guest(url, "192.0.2.2")
        begun = owner.begin(SCRIPT)
        assert "httponly; max-age" in owner.cookies.output().lower()
        assert SCRIPT not in begun.text + owner.get("/play/").text
        good = {"move": "a1", "version": version(begun.text)}

        other.begin(SCRIPT)
        assert owner.game.removeprefix("/play/") not in other.get("/play/").text
        for stranger in (other, Guest(url)):
            stranger.game = owner.game
            assert "Only the browser that began" in stranger.page()
            assert stranger.legal() == []
            for fields in (good, {"action": "resign"}, {"action": "undo"}):
                assert stranger.send(**fields).status == 403

        for name, value in (
            ("Sec_Fetch_Site", "cross-site"),
            ("Sec_Fetch_Site", "same-site"),
            ("Origin", "http://127.0.0.1:1"),
            ("Origin", "null"),
            ("Origin", "http://["),
        ):
            for address in (owner.lobby, owner.game):
                assert owner.post(address, good, **{name: value}).status == 403

        for fields, status, words in (
            ({"move": "z9"}, 422, "z9 is off the 3x3 board"),
            ({"move": SCRIPT}, 422, "is not a move"),
            ({"move": "\0\n"}, 422, "is not a move"),
            ({"move": "a" * 101}, 400, "at most 100 characters"),
            ({"version": "0"}, 409, "had gone on"),
            ({"action": "undo"}, 409, "no move to take back"),
            ({"action": "win"}, 400, "must be move, undo"),
            ({str(n): "" for n in range(11)}, 400, "Too many fields"),
        ):
            response = owner.send(**good | fields)
            assert (response.status, SCRIPT in response.text) == (status, False)
            assert words in said(response.text, "refusal")
        assert owner.send(move="a" * 5000).status == 413
        assert owner.post(owner.game, file=b"a1").status == 400
        assert owner.get(f"{owner.game}?after={good['version']}").status == 204

        for visitor, status, words in (
            (owner, 429, "Your address has 1 game in progress"),
            (Guest(url, "192.0.2.3"), 503, "This site has 2 games in progress"),
        ):
            response = visitor.begin(SCRIPT)
            assert (response.status, words in response.text) == (status, True)
        assert owner.begin(SCRIPT, "third").status == 400
        opponents.clear()
        assert "not here now" in said(owner.begin(SCRIPT).text, "refusal")
        assert "Your move" in owner.page()
        lost = owner.get("/play/a/b")
        assert (lost.status, 'href="../../static/site.css"' in lost.text) == (404, True)
        assert "no such game" in owner.get("/play/0123").text
    assert workers() == []


def test_too_many_requests_are_refused_for_that_client_alone():
    with mounted([RANDOM], limits=PlayLimits(requests_a_minute=3)) as url:
        visitor = Guest(url)
        answers = [visitor.get("/play/") for _ in range(4)]
        assert [each.status for each in answers] == [200, 200, 200, 429]
        assert f"again in {answers[-1].headers['Retry-After']} second" in answers[-1].text
        assert Guest(url, "192.0.2.2").get("/play/").status == 200


@slow
def test_a_bots_thoughts_wait_for_the_end_and_it_hears_of_each_undo(tmp_path):
    with mounted([opponent(rogue("bot", "notes", "my plan", notes=tmp_path))]) as url:
        visitor = Guest(url)
        visitor.begin("bot", "second")
        visitor.move(" SWAP ")
        assert visitor.moves() == ["a1", "swap", "b1"]
        assert "my plan" not in visitor.page()
        visitor.send(action="undo")
        assert (visitor.moves(), "swap" in visitor.legal()) == (["a1"], True)
        visitor.move("b2")
        assert visitor.moves() == ["a1", "b2", "b1"]
        page = visitor.send(action="resign").text
        assert said(page, "result") == "1\N{EN DASH}0 bot won. You resigned."
        assert "my plan" in page
        assert visitor.send(move="c3").status == 409
        until(lambda: len(heard(tmp_path, "end")) == 2)
        assert [end["result"] for end in heard(tmp_path, "end")] == ["void", "first"]
        assert {start["time_control"] for start in heard(tmp_path, "start")} == {"1/move"}
        visitor.send(action="undo")
        for text in ("c1", "c2", "c3"):
            visitor.move(text)
        assert "You won. Played out: second joined north and south" in said(
            visitor.page(), "result"
        )
        assert until(lambda: heard(tmp_path, "end")[2:])[0]["result"] == "second"
    assert not any(map(alive, noted(tmp_path, "pids")))


@slow
def test_a_reply_to_a_move_that_was_taken_back_is_dropped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-S", str(ROOT / "tests/bots/prompted.py")]
    bot = opponent({"name": "bot", "command": command}, transport="json")
    with mounted([bot], limits=PlayLimits(think_seconds=100)) as url:
        visitor = Guest(url)
        visitor.begin("bot")
        thinking = visitor.move("a1").text
        assert "not your turn" in visitor.send(move="b1", version=version(thinking)).text
        assert visitor.get(f"{visitor.game}?after={version(thinking)}").status == 204
        visitor.send(action="undo")
        visitor.move("c3")
        (tmp_path / "2.b2").touch()
        assert visitor.moves() == ["c3", "b2"]


@slow
@needs_bubblewrap
def test_games_take_turns_at_the_core_that_they_were_given():
    core, trouble = max(os.sched_getaffinity(0)), []
    bots = [opponent(sample(name), "quitapon", sandbox=True) for name in "ab"]
    options = {"max_moves": 8}
    with mounted(bots, "quitapon", options, cores=[core], on_trouble=trouble.append, seed=1) as url:
        visitors = [Guest(url) for _ in range(3)]
        for visitor, name in zip(visitors, "aab", strict=True):
            visitor.begin(name, "second")
        for _ in range(4):
            for visitor in visitors:
                visitor.move(visitor.legal()[0])
        for visitor in visitors:
            assert "Drawn. Played out: the move limit was reached" in said(visitor.page(), "result")
        (worker,) = workers()
        family = [worker, *tree.descendants(worker)]
        assert len(family) > 4
        assert all(os.sched_getaffinity(pid) == {core} for pid in family)
    assert trouble == []
    until(lambda: not any(map(alive, family)))


@slow
@pytest.mark.parametrize("mode", ["one_game", "farewell"])
def test_a_bot_that_cannot_play_twice_is_restarted_for_an_undo(mode):
    with mounted([opponent(rogue("bot", mode))]) as url:
        visitor = Guest(url)
        visitor.begin("bot")
        visitor.move("c3")
        assert visitor.moves() == ["c3", "a1"]
        visitor.send(action="undo")
        visitor.move("b2")
        assert visitor.moves() == ["b2", "a1"]


@slow
def test_a_bots_failure_is_told_plainly_and_its_output_only_to_the_host(tmp_path):
    endings = {
        ("crash",): "Disconnected: crash crashed or lost its connection.",
        ("garbage",): "Protocol error: garbage broke the protocol.",
        ("hang",): "Out of time: hang ran out of time",
        ("say", SCRIPT): f"Illegal move: say played '{SCRIPT}'",
        ("resign",): "Resignation: resign resigned.",
    }
    bots, trouble = [opponent(rogue(mode[0], *mode, notes=tmp_path)) for mode in endings], []
    with mounted(bots, limits=PlayLimits(think_seconds=0.5), on_trouble=trouble.append) as url:
        visitor = Guest(url)
        for mode, ending in endings.items():
            visitor.begin(mode[0], "second")
            page = visitor.settled()
            assert f"You won. {ending}" in said(page, "result")
            assert not any(word in page for word in ("SECRET", "giving up", "rogue", SCRIPT))
        assert [alive(pid) for pid in noted(tmp_path, "pids")] == [False] * 4 + [True]
    assert trouble[0] == "Warning: SECRET crash exited with status 3\n    | rogue: giving up"
    assert len(trouble) == 4


@slow
def test_a_game_outlasts_a_bot_that_does_not_start_and_a_worker_that_dies(tmp_path):
    (tmp_path / "lived").touch()
    bots, trouble = [opponent(rogue("bot", "one_life", notes=tmp_path)), RANDOM], []
    with mounted(bots, on_trouble=trouble.append) as url:
        visitor = Guest(url)
        visitor.begin("bot", "second")
        assert said(visitor.settled(), "news") == "bot could not be started. The game is kept."
        assert "giving up" in trouble.pop()
        bots[0] = opponent(sample("bot"))  # a new version, which only new games get
        visitor.send(action="retry")
        assert "could not be started" in visitor.settled()

        visitor.begin("bot", "second")
        move = visitor.legal()[0]
        os.kill(workers()[0], signal.SIGKILL)
        visitor.move(move)
        assert "could not be started" in visitor.settled()
        assert "killed by signal 9" in trouble.pop()
        visitor.send(action="retry")
        assert len(visitor.moves()) == 3


@slow
def test_the_command_serves_one_bot_to_this_machine_alone():
    assert "--port needs --web" in arena("play", "sample:random", "--port", 1, status=2).stderr
    assert "exited with status 1" in arena("play", "false", "--web", status=4).stderr
    command = ("play", "sample:random", "--web", "--seat", "second", "--option", "size=4")
    with running(*command, stdout=subprocess.PIPE) as server:
        visitor = Guest(server.stdout.readline().strip())
        lobby = visitor.get("/")
        assert 'value="second" checked' in lobby.text
        assert "script-src 'self';" in lobby.headers["Content-Security-Policy"]
        assert visitor.get("/", Host="example.org").status == 421
        visitor.begin("sample:random", "second")
        assert len(visitor.legal()) == 16
        family = own(server, "")
        server.send_signal(signal.SIGINT)
        assert server.wait() == 130
        assert server.stderr.read() == "Open that address in a browser. Ctrl-C stops the site.\n"
        assert len(family) == 3
        assert not any(map(alive, family))
