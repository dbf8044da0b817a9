"""`arena tune`, `arena selfplay`, `--expect-same` and declared parameters, with real bots."""

import json
import shlex
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise

import pytest

from arena import ArenaError, open_results, run_event, run_match
from arena.tools.verify import verify
from tests.helpers import ROOT, arena, arena_json, engine, logged, rogue, running, until

BOT = shlex.join([sys.executable, "-S", str(ROOT / "tests/bots/tunable.py")])
SMALL = ("--option", "size=4", "--transport", "json", "--time", "none")
KEYS = {"game": "quadrex", "options": {"size": 4}, "transport": "json", "time": "none"}


def self_play(out, params=None, **keys):
    bots = [{"name": "bot", "command": BOT, "params": params or {}}]
    event = KEYS | {"format": "selfplay", "seed": 1, "games": 3, "concurrency": 1, "bots": bots}
    return run_event(event | keys, out)


def moves(out):
    return sorted([move["text"] for move in game["moves"]] for game in logged(out))


def test_a_typo_is_refused_before_any_game(tmp_path):
    with pytest.raises(ArenaError, match="has no parameter 'skil'; did you mean 'skill'"):
        run_match(BOT, BOT, new_param={"skil": 50}, out=tmp_path / "out", **KEYS)
    assert logged(tmp_path / "out") == []


def test_each_side_has_its_own_nodes_time_and_transport(tmp_path):
    sides = {"new_nodes": 7, "base_time": "9/move", "base_transport": "pipe"}
    keys = KEYS | {"time": None, "pairs": 1, "concurrency": 1}
    run_match(BOT, "sample:random", base_name="base", out=tmp_path, **sides, **keys)
    (game,) = (each for each in logged(tmp_path) if each["second"] == "base")
    assert game["reason"] == "rules"
    assert [(each["time"], each.get("nodes")) for each in game["clocks"]] == [
        ("none", 7),
        ("9/move", None),
    ]


def test_an_empty_git_ref_is_explained():
    with pytest.raises(ArenaError, match="`git stash create` prints none"):
        run_match("git:", "git:HEAD", run="./engine")


def test_the_test_keeps_a_fixed_parameter_that_differs_only_in_case(tmp_path):
    bots = [{"name": "bot", "command": f"{BOT} plain", "params": {"C": 5, "c": 1}}]
    event = KEYS | {"format": "tune", "tune": ["c=1.0,0.0,9.0"], "pairs": 9, "bots": bots}
    words = shlex.split(run_event(event | {"concurrency": 1}, tmp_path).standings().tuning.test)
    assert [value for flag, value in pairwise(words) if flag == "--param"] == ["C=5"]


def test_a_test_that_flags_cannot_spell_out_is_still_on_the_same_board(tmp_path):
    bots = [{"name": "bot", "command": BOT, "env": {"A": "1"}}]
    event = KEYS | {"format": "tune", "pairs": 9, "concurrency": 1, "bots": bots}
    test = run_event(event, tmp_path).standings().tuning.test
    assert test.startswith("arena match BOT BOT --game quadrex --option size=4 ")


def test_a_bad_value_for_one_side_names_its_flag():
    with pytest.raises(ArenaError, match=r"^--base-time: "):
        run_match(BOT, BOT, base_time="soon")
    with pytest.raises(TypeError, match="'node'"):
        run_match(BOT, BOT, node=5)


def test_a_policy_is_logged_and_a_bad_entry_costs_nothing(tmp_path):
    results = self_play(tmp_path, {"policy": '{"LEGAL": 3, "z99": 1}'})
    for game in results.games():
        assert game.reason == "rules"
        assert all(move.policy == {move.text: 3} for move in game.moves[game.opening_moves :])
    assert logged(tmp_path)[0]["moves"][2]["policy_error"] == "'z99' is not a legal move"
    assert results.standings().warnings == [
        "bot sent policies with bad entries, which were left out."
    ]
    audit = verify(tmp_path)
    assert audit.problems == []
    assert not any("missing" in note for note in audit.notes)


def test_self_play_counts_the_games_that_repeat(tmp_path):
    bots = [{"name": "bot", "command": engine("gtp"), "transport": "gtp"}]
    standings = self_play(tmp_path, game="go", options={}, opening_moves=0, bots=bots).standings()
    assert (standings.games, standings.repeated, standings[0].elo) == (3, 2, None)
    assert "2 games repeated" in standings.warnings[0]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"seed": None}, "seed: is required for self-play"),
        ({"pairs": 3}, "pairs: is not for self-play"),
        ({"format": "round-robin"}, 'games: is only for format = "selfplay"'),
        ({"tune": "skill"}, 'tune: is only for format = "tune"'),
        ({"bots": [{"name": "afar", "remote": True}], "transport": None}, "cannot be remote"),
    ],
)
def test_mistakes_in_such_an_event(tmp_path, keys, words):
    with pytest.raises(ArenaError, match=words):
        self_play(tmp_path, **keys)


@pytest.mark.slow
def test_another_folder_gets_other_games_and_the_same_one_resumes(tmp_path):
    for out, games in (("a", 3), ("b", 5), ("a", 5)):
        done = arena("selfplay", BOT, *SMALL, "--games", games, "--out", tmp_path / out)
    assert "3 of them stored already" in done.stderr
    assert len(moves(tmp_path / "a")) == 5
    assert not any(game in moves(tmp_path / "b") for game in moves(tmp_path / "a"))
    assert "another run would share" not in done.stderr
    done = arena(
        "selfplay", BOT, *SMALL, "--opening-moves", 1, "--games", 8, "--out", tmp_path / "c"
    )
    assert "another run would share about 50% of these openings" in done.stderr


@pytest.mark.slow
def test_a_tuning_survives_a_kill_and_its_test_passes(tmp_path):
    out = tmp_path / "out"
    command = ("tune", BOT, *SMALL, "--option", "size=5", "--pairs", 400, "--out", out)
    with running(*command, stderr=subprocess.DEVNULL):
        until(lambda: len(logged(out)) > 100)
    before = logged(out)
    assert "pairs was 400 and is now 500" in arena(*command, "--pairs", 500, status=2).stderr
    tuning = arena_json(*command)
    games = logged(out)
    assert (games[: len(before)], len({game["id"] for game in games})) == (before, 800)
    assert (tuning["pairs"], tuning["state"]) == (400, "finished")
    assert type(tuning["params"]["skill"]) is int
    assert 50 <= tuning["params"]["skill"] <= 90
    assert tuning["parameters"][0]["effect_seen"]
    assert verify(out).problems == []
    assert open_results(out).standings().tuning.params == tuning["params"]

    pairs = defaultdict(list)
    for game in games[len(before) + 10 :]:
        pairs[game["pair"]].append(game["params"])
    whole = [each for each in pairs.values() if len(each) == 2]
    assert len(whole) > 100
    assert all(one == other[::-1] and one[0] != one[1] for one, other in whole)

    report = arena("standings", out).stdout
    assert "Elo" not in report
    assert report.splitlines()[-1] == tuning["test"]
    test = shlex.split(tuning["test"].replace("--sprt 0,10", "--sprt 0,50"))
    tested = arena(*test[1:], "--out", tmp_path / "test")
    assert tested.stdout.startswith("PASS")
    assert "of 600 openings, 400 are skipped" in tested.stderr
    tuned_on, tested_on = ({tuple(m[:2]) for m in moves(each)} for each in (out, tmp_path / "test"))
    assert (len(tuned_on), tuned_on & tested_on) == (400, set())

    arena("report", out, "--out", tmp_path / "site")
    pages = "".join(page.read_text() for page in (tmp_path / "site").rglob("*.html"))
    assert "The value of skill as pairs were played" in pages
    assert "tunable" not in pages
    assert "Elo" not in pages
    assert "no standings to amend" in arena("amend", out, "annul", 1, "--why", "x", status=2).stderr


@pytest.mark.slow
def test_a_bot_that_declares_nothing_needs_ranges(tmp_path):
    command = ("tune", f"{BOT} plain", *SMALL, "--pairs", 2)
    assert "NAME=START,MIN,MAX" in arena(*command, status=2).stderr
    (file := tmp_path / "lines.csv").write_text("skill,10,0,100,5,0.002\r\n", "utf-8-sig")
    assert list(arena_json(*command, "--tune-file", file)["params"]) == ["skill"]
    file.write_text("\n")
    assert "names no parameter" in arena(*command, "--tune-file", file, status=2).stderr


@pytest.mark.slow
def test_a_uci_engines_options_are_tuned(tmp_path):
    flags = ("--game", "chess", "--transport", "uci", "--nodes", 1, "--opening-moves", 0)
    tuning = arena_json("tune", engine("uci"), *flags, "--pairs", 3, "--out", tmp_path)
    assert tuning["params"] == {"Eval": 0}
    for game in logged(tmp_path):
        assert [move["score"] for move in game["moves"][:2]] == [
            int(each["Eval"]) for each in game["params"]
        ]


@pytest.mark.slow
def test_two_copies_play_the_same():
    assert "--pairs" in arena("match", BOT, BOT, "--expect-same", "--pairs", 0, status=2).stderr
    found = arena_json("match", BOT, BOT, *SMALL, "--expect-same", "--new-param", "idle=1")
    assert (found["verdict"], found["games"], found["difference"]) == ("same", 20, None)
    assert found["positions"] > 100


@pytest.mark.slow
@pytest.mark.parametrize(("param", "move", "key"), [("odd=3", 7, "text"), ("score=1", 3, "score")])
def test_the_first_difference_is_named_and_can_be_reproduced(tmp_path, param, move, key):
    command = ("match", BOT, BOT, *SMALL, "--expect-same", "--new-param", param)
    found = arena_json(*command, "--out", tmp_path, "--junit", tmp_path / "x.xml", status=1)
    difference = found["difference"]
    assert (difference["game"], difference["move"], len(difference["moves"])) == (1, move, move - 1)
    assert difference["new"][key] != difference["base"][key]
    assert "<failure" in (tmp_path / "x.xml").read_text()
    for side, again in zip(("new", "base"), difference["commands"], strict=True):
        answer = arena_json(*shlex.split(again)[1:])["next"]
        assert {"text": answer["best"], "score": answer["score"]} == difference[side]
    assert json.loads(arena(*command, "--out", tmp_path, "--json", status=1).stdout) == found


@pytest.mark.slow
def test_two_bots_that_fail_alike_do_not_pass():
    bot = shlex.join(rogue("", "say", "z99")["command"])
    done = arena("match", bot, bot, *SMALL, "--expect-same", "--pairs", 2, status=3)
    assert "both forfeited 2 games" in done.stdout
