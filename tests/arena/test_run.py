"""Whole events, through the command."""

import json
import os
import pty
import shutil
import sys
import tomllib
from collections import Counter

import pytest

from arena.config.template import starter
from referee.games import load_rules
from tests.helpers import (
    ROGUE,
    TRANSPORTS,
    arena,
    arena_json,
    logged,
    loser,
    noted,
    play,
    rogue,
    running,
    sample,
    write_event,
)


@pytest.mark.parametrize(
    ("game", "options"),
    [("quadrex", {"size": 5}), ("triangle-quadrex", {"size": 5}), ("quitapon", {"max_moves": 30})],
)
@pytest.mark.slow
def test_a_four_bot_league_over_grpc(tmp_path, game, options):
    bots = [sample("g1", "greedy"), sample("g2", "greedy", nodes=2), sample("r1"), sample("r2")]
    games = play(tmp_path, bots, game=game, options=options, transport="grpc", pairs=2, time="60+1")
    assert set(Counter((each["first"], each["second"]) for each in games).values()) == {2}
    assert len(games) == 24
    openings = set()
    for each in games:
        position = load_rules(game, options).start()
        for move in each["moves"]:
            assert move["seat"] == position.to_move
            position.play(move["text"])
        assert (each["result"], each["reason"]) == (position.outcome.result, "rules")
        openings.add(tuple(move["text"] for move in each["moves"][: each["opening_moves"]]))
    assert len(openings) == 2
    standings = arena_json("standings", tmp_path / "out")
    assert standings == json.loads((tmp_path / "out/standings.json").read_text())
    assert sum(row["points"] for row in standings["standings"]) == standings["games"] == 24
    log = noted(tmp_path, "out/logs/arena.jsonl")
    assert {(entry["game"], entry["bot"]) for entry in log if "game" in entry} == {
        (each["id"], each[seat]) for each in games for seat in ("first", "second")
    }
    arena("verify", tmp_path / "out")


@pytest.mark.slow
def test_the_same_games_at_any_concurrency_and_on_any_transport(tmp_path):
    played = []
    for concurrency, transport in enumerate(TRANSPORTS, 1):
        (folder := tmp_path / transport).mkdir()
        bots = [sample("a", "greedy", nodes=3), sample("b")]
        games = play(
            folder, bots, pairs=3, time="none", concurrency=concurrency, transport=transport
        )
        played.append({game["id"]: [move["text"] for move in game["moves"]] for game in games})
    assert played[0] == played[1] == played[2]


@pytest.mark.slow
def test_a_book_and_its_repeats(tmp_path):
    (tmp_path / "book.txt").write_text("b2\nc3 a1 d4\n")
    path = write_event(
        tmp_path, [rogue("a", "good"), rogue("b", "good")], openings="book.txt", pairs=3
    )
    done = arena("run", path)
    games = logged(tmp_path / "event-results")
    assert {game["pair_number"]: game["opening_moves"] for game in games} == {1: 1, 2: 3, 3: 1}
    assert "the book has 2 openings for 3 pairs" in done.stderr
    assert "1 pair repeated an earlier pair" in done.stdout


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.slow
def test_no_rogue_spoils_a_league(tmp_path, transport):
    rogues = {
        "crash": "disconnect",
        "hang": "time",
        "garbage": "protocol_error",
        "say": "illegal_move",
    }
    bots = [
        rogue(mode, mode, "zz", time="0.05/move" if mode == "hang" else "30/move")
        for mode in rogues
    ]
    bots += [sample("good"), rogue("flood", "flood", 20)]
    games = play(tmp_path, bots, transport=transport)
    assert len(games) == 30
    for game in games:
        assert game["reason"] == rogues.get(loser(game), "rules")
    assert all(
        loser(game) in rogues for game in games if {game["first"], game["second"]} & rogues.keys()
    )
    assert "hang: " in arena("standings", tmp_path / "out").stdout.partition("Forfeits:")[2]
    arena("verify", tmp_path / "out")


@pytest.mark.slow
def test_broken_bots_are_all_found_before_any_game(tmp_path):
    (tmp_path / "plain").write_text("#!/bin/sh\n")
    broken = [
        {"name": "missing", "command": "./nowhere --fast"},
        {"name": "plain", "command": "./plain", "transport": "grpc"},
        rogue("quitter", "exit_at_once"),
        rogue("mute", "silent", startup_timeout=0.3),
        rogue("chess", "chess"),
    ]
    bots = [sample("a"), sample("b"), *broken]
    said = arena("run", write_event(tmp_path, bots), "--out", tmp_path / "out", status=4).stderr
    for words in (
        "5 bots cannot play",
        "missing could not be started: No such file or directory",
        "command: ./nowhere --fast",
        "plain could not be started: Permission denied",
        "hint: make it executable",
        "| rogue: giving up",
        "mute did not send hello",
        "chess does not play quadrex",
    ):
        assert words in said
    assert not (tmp_path / "out").exists()

    done = arena("run", write_event(tmp_path, bots, on_broken="skip"), "--out", tmp_path / "out")
    assert "Playing without 5 broken bots" in done.stderr
    assert len(logged(tmp_path / "out")) == 2


@pytest.mark.slow
def test_a_bot_that_cannot_be_restarted_is_withdrawn(tmp_path):
    bots = [rogue("cat", "one_life", notes=tmp_path / "n"), sample("a"), sample("b")]
    games = play(tmp_path, bots, pairs=3, concurrency=1)
    assert Counter(game["reason"] for game in games) == {"disconnect": 1, "absent": 11, "rules": 6}
    assert {loser(game) for game in games if game["reason"] != "rules"} == {"cat"}
    assert len(noted(tmp_path / "n", "starts")) == 4
    resumed = play(tmp_path, bots, pairs=4)[len(games) :]
    assert Counter(game["reason"] for game in resumed) == {"absent": 4, "rules": 2}
    arena("verify", tmp_path / "out")


@pytest.mark.slow
def test_starts_that_fail_together_are_one_try(tmp_path):
    # Its second to fourth processes wait for one another, and fail at the same moment.
    (tmp_path / "flaky").write_text(
        "#!/bin/sh\n"
        "for n in 1 2 3 4 5; do mkdir try$n 2>/dev/null && break; done\n"
        "case $n in 2|3|4) until [ -d try4 ]; do sleep 0.01; done; exit 1;; esac\n"
        f'exec "{sys.executable}" "{ROGUE}" good\n'
    )
    (tmp_path / "flaky").chmod(0o755)
    games = play(
        tmp_path,
        [{"name": "f", "command": "./flaky"}, rogue("b", "slow", 0.3)],
        pairs=3,
        concurrency=4,
    )
    assert (tmp_path / "out/logs/arena.jsonl").read_text().count("restart_failed") == 3
    assert [game["reason"] for game in games] == ["rules"] * 6


@pytest.mark.slow
def test_max_instances(tmp_path):
    (tmp_path / "only").write_text(
        f'#!/bin/sh\nexec flock -n lock "{sys.executable}" "{ROGUE}" good\n'
    )
    (tmp_path / "only").chmod(0o755)
    bots = [{"name": "only", "command": "./only", "max_instances": 1}, sample("a"), sample("b")]
    assert {game["reason"] for game in play(tmp_path, bots, pairs=4, concurrency=3)} == {"rules"}
    assert "restart_failed" not in (tmp_path / "out/logs/arena.jsonl").read_text()


@pytest.mark.slow
def test_resuming(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "weights").write_text("1")
    (home / "engine").write_text("1")

    def run(status=0, mine=None, more=(), **keys):
        bots = [
            rogue("mine", "good", "engine", files=["weight*"]) | (mine or {}),
            sample("a"),
            *more,
        ]
        return arena(
            "run", write_event(home, bots, **keys), "--out", home / "out", status=status
        ).stderr

    run()
    first = logged(home / "out")
    assert "2 of them stored already" in run()
    said = run(2, options={"size": 5}, time="9", seed=2, mine={"env": {"K": "secret"}})
    for words in (
        'options was {"size": 4',
        'time was "30/move" and is now "9"',
        "seed",
        "env differs in K",
    ):
        assert words in said
    assert 'cwd was "." and is now "out"' in run(2, mine={"cwd": "out"})
    assert "no longer in the event file" in run(2, mine={"name": "other"})
    for name in ("weights", "engine"):
        (home / name).write_text("2")
    said = run(2)
    assert "the file weights has changed" in said
    assert "the file engine has changed" in said
    (home / "weights").write_text("1")
    assert logged(home / "out") == first

    home = shutil.move(home, tmp_path / "moved")
    run(pairs=2, more=[sample("b")], mine={"files": ["weight*", "!engine"]})
    assert logged(home / "out")[:2] == first
    assert len({game["id"] for game in logged(home / "out")}) == 12


@pytest.mark.slow
def test_a_bot_that_announces_another_version_is_refused(tmp_path):
    bots = [rogue("a", "good"), sample("b")]
    arena("run", write_event(tmp_path, bots), env=os.environ | {"V": "1"})
    said = arena("run", write_event(tmp_path, bots, pairs=2), env=os.environ | {"V": "2"}, status=2)
    assert "its version was '1' and is now '2'" in said.stderr


@pytest.mark.slow
def test_a_proxy_a_c_locale_and_an_awkward_path(tmp_path):
    folder = tmp_path / "d\xe9j\xe0 vu? 100%" / ("long" * 50) / ("path" * 25)
    folder.mkdir(parents=True)
    bots = [rogue("Zo\xeb", "good"), sample("\u68cb")]
    env = os.environ | {"LC_ALL": "C", "TZ": "Asia/Tokyo", "TMPDIR": str(folder)}
    env |= dict.fromkeys(["http_proxy", "https_proxy", "grpc_proxy"], "http://127.0.0.1:9")
    done = arena(
        "run", write_event(folder, bots, transport="grpc"), "--out", folder / "out", env=env
    )
    assert "Zo\xeb" in done.stdout
    assert [(game["reason"], game["started_at"][-1]) for game in logged(folder / "out")] == [
        ("rules", "Z")
    ] * 2
    arena("verify", folder / "out", env=env)


@pytest.mark.slow
def test_a_terminal_gets_a_bar_and_live_standings(tmp_path):
    path = write_event(tmp_path, [rogue("[red]a\x1b[2J", "slow", 0.05), sample("b")], pairs=3)
    ours, theirs = pty.openpty()
    screen = b""
    with running("run", path, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"}):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
            while True:
                screen += terminal.read(4096)
    assert b"95% interval" in screen
    assert b"0/6" in screen
    assert b"[red]a\\x1b[2J" in screen
    assert b"[1/6]" not in screen


def test_init_writes_an_event_that_plays(tmp_path):
    arena("init", "--game", "triangle-quadrex", cwd=tmp_path)
    assert "exists already" in arena("init", cwd=tmp_path, status=2).stderr
    path = tmp_path / "event.toml"
    path.write_text(path.read_text().replace("pairs = 10", "pairs = 1"))
    assert arena_json("run", "event.toml", cwd=tmp_path)["standings"][0]["name"] == "greedy"


def test_init_gives_each_event_its_own_seed():
    texts = [starter("event.toml", "quadrex", load_rules("quadrex")) for _ in range(3)]
    assert len({tomllib.loads(text)["seed"] for text in texts}) == 3


def test_games_lists_every_option():
    assert "removal = after_line" in arena("games").stdout
    assert arena_json("games")["games"][0]["options"][0]["values"] == "3 to 26"
