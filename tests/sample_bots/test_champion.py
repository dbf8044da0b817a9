"""The champion and the levels: how they are built, their rules, and how they play."""

import hashlib
import json
import os
import subprocess

import pytest

from arena.config import samples
from referee.games import load_rules
from tests.helpers import (
    CASES,
    ROOT,
    arena,
    arena_json,
    installed,
    logged,
    needs_bubblewrap,
    play,
    sample,
    write_event,
)

SOURCE = ROOT / "sample_bots/champion"
CHECKS = ["-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-Wall", "-Werror"]
NO_COMPILER = os.environ | {"CXX": "no-such-compiler"}
LEVELS_GAMES = {
    "quadrex": "fb930d787519",
    "triangle-quadrex": "e0a666bf3615",
    "quitapon": "bfdefea68591",
}
"""The hash of a round robin's moves, as the machine that measured the levels played them."""
VARIANTS = [
    *(("quadrex", {"size": size}) for size in (3, 6, 26)),
    *(("triangle-quadrex", {"size": size}) for size in (3, 4, 7, 26)),
    ("quitapon", {}),
    ("quitapon", {"removal": "every_turn", "max_moves": 150}),
    ("quitapon", {"placements": 1, "max_moves": 70}),
    ("quitapon", {"placements": 3, "removal": "every_turn"}),
]


def flags(game, options):
    return ["--game", game, *(f"--option={name}={value}" for name, value in options.items())]


def opinion(moves, game, options, nodes=2000):
    """What the champion, which `analyse` asks by default, would play after these moves."""
    last = len(moves.split()) + 1
    report = arena_json(
        "analyse", "--moves", moves, *flags(game, options), "--move", last, "--nodes", nodes
    )
    assert report["bot"] == "sample:champion"
    return report["next"]


@pytest.fixture(scope="module")
def own_rules(tmp_path_factory):
    program = tmp_path_factory.mktemp("rules") / "rules"
    command = [installed("c++"), "-std=c++17", *CHECKS, "tools/rules.cpp", "-o", program]
    subprocess.run(command, cwd=SOURCE, check=True)

    def ask(game, options, questions):
        setting = {"game": game, "options": load_rules(game, options).options}
        lines = "".join(json.dumps(setting | each) + "\n" for each in questions)
        done = subprocess.run([program], input=lines, capture_output=True, text=True, check=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return ask


@pytest.fixture(scope="module")
def other_build(tmp_path_factory):
    """Less optimised than the arena's, and it ends at any misuse of memory."""
    program = tmp_path_factory.mktemp("other") / "champion"
    command = [installed("c++"), "-std=c++17", "-ffp-contract=off", *CHECKS, "main.cpp"]
    subprocess.run([*command, "-o", program], cwd=SOURCE, check=True)
    return program


@pytest.mark.slow
def test_without_a_compiler_the_lowest_levels_play_and_the_rest_say_what_to_install(tmp_path):
    arena(
        *("match", "sample:level1", "sample:level2", "--option", "size=4", "--pairs", 1),
        *("--out", tmp_path / "low"),
        env=NO_COMPILER,
    )
    assert [game["reason"] for game in logged(tmp_path / "low")] == ["rules", "rules"]
    for command in (
        ("match", "sample:level3", "sample:level1", "--out", tmp_path / "high"),
        ("check", "sample:champion"),
        ("analyse", "--moves", "a1", "--game", "quadrex"),
    ):
        assert "apt install g++" in arena(*command, env=NO_COMPILER, status=4).stderr


def test_only_the_levels_that_can_play_are_listed(monkeypatch):
    monkeypatch.setenv("CXX", installed("c++"))
    assert [
        level.number for level in samples.levels_for("quitapon", load_rules("quitapon"))
    ] == list(range(1, 9))
    assert samples.levels_for("chess", load_rules("chess")) == [(1, "sample:random", 0)]
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert samples.levels_for("quadrex", load_rules("quadrex")) == [
        (1, "sample:level1", 0),
        (2, "sample:level2", 0),
    ]


def test_analyse_needs_a_bot_for_a_game_that_the_champion_does_not_play():
    assert "--bot" in arena("analyse", "--moves", "d4", "--game", "go", status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_its_rules_agree_with_the_test_positions(own_rules, game, options):
    count = 10 if options.get("size") == 26 else 150
    printed = arena("positions", *flags(game, options), "--count", count).stdout
    positions = [json.loads(line) for line in printed.splitlines()]
    answers = own_rules(game, options, [{"moves": each["moves"]} for each in positions])
    for position, answer in zip(positions, answers, strict=True):
        assert answer["result"] == position["result"], position["moves"]
        assert {*answer["legal"].split()} == {*position["legal"]} - {"swap"}, position["moves"]
        assert position["to_move"] in (None, answer["to_move"])


@pytest.mark.slow
@pytest.mark.parametrize("case", json.loads((CASES / "perft.json").read_text()))
def test_its_rules_give_the_move_counts(own_rules, case):
    game, options = case["game"], case["options"]
    firsts = [] if game == "quitapon" else load_rules(game, options).start().legal_moves()
    for depth, expected in enumerate(case["nodes"][:5], 1):
        swaps = [{"moves": [move, "swap"], "depth": depth - 2} for move in firsts if depth > 1]
        answers = own_rules(game, options, [{"depth": depth}, *swaps])
        assert sum(each["sequences"] for each in answers) == expected


@pytest.mark.slow
@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_it_plays_whole_games_at_any_size_and_option(tmp_path, game, options):
    bots = [sample("champion", "champion"), sample("level", "level3")]
    keys = {"time": "none", "nodes": 40, "opening_moves": 0, "pairs": 2}
    games = play(tmp_path, bots, game=game, options=options, **keys)
    assert [each["reason"] for each in games] == ["rules"] * 4
    assert len({*games[0]["programs"]} - {None}) == 2


@pytest.mark.slow
def test_it_passes_the_checks():
    assert arena_json("check", "sample:level4")["passed"]


@pytest.mark.slow
@needs_bubblewrap
def test_it_plays_in_the_sandbox_and_resumes_with_another_build(tmp_path):
    bots = [sample("champion", "champion"), sample("level", "level5")]
    keys = {"time": "none", "nodes": 50, "sandbox": True, "memory_mb": 256}
    play(tmp_path, bots, **keys)
    elsewhere = os.environ | {"ARENA_CACHE": str(tmp_path / "cache")}
    event = write_event(tmp_path, bots, pairs=2, **keys)
    assert "Building" in arena("run", event, "--out", tmp_path / "out", env=elsewhere).stderr
    games = logged(tmp_path / "out")
    assert [each["reason"] for each in games] == ["rules"] * 4
    assert len({frozenset(each["programs"]) for each in games}) == 1


@pytest.mark.slow
def test_it_proves_a_win_in_quadrex():
    answer = opinion("b2 a1", "quadrex", {"size": 3})
    assert (answer["score"], answer["mate"] > 0) == (1, True)


@pytest.mark.slow
def test_it_swaps_only_a_strong_opening():
    assert opinion("d4", "quadrex", {"size": 7})["best"] == "swap"
    assert opinion("d1", "quadrex", {"size": 7})["best"] != "swap"


@pytest.mark.slow
def test_it_claims_no_win_that_a_swap_would_take():
    words = ("--moves", "a2se", "--move", 1, "--nodes", 20_000)
    said = arena_json("analyse", *words, *flags("triangle-quadrex", {"size": 4}))["moves"][0]
    assert (said["score"] <= 0, said["mate"]) == (True, None)


@pytest.mark.slow
def test_it_finishes_two_lines_in_one_turn():
    moves = "1@a1 1@b1 8@h8 3@f7 1@c1 2@a3 5@h5 7@b8 2@b3 2@c3 1@d6 6@g2"
    answer = opinion(moves, "quitapon", {}, nodes=1)
    assert answer["best"] in ("1@d1", "2@d3")
    assert answer["score"] > 0.99


@pytest.mark.slow
def test_its_trainer_writes_weights(tmp_path):
    (tmp_path / "weights").mkdir()
    command = [installed("c++"), "-std=c++17", "-O0", SOURCE / "tools/train.cpp", "-o", "train"]
    subprocess.run(command, cwd=tmp_path, check=True)
    for words in ("triangle playouts 300 0.03", "quadrex 1 2 20", "every_turn 1 2 20"):
        subprocess.run(["./train", *words.split()], cwd=tmp_path, check=True, capture_output=True)
    written = list((tmp_path / "weights").iterdir())
    assert len(written) == 4
    for path in written:
        shipped = (SOURCE / "weights" / path.name).read_text()
        assert path.read_text().count(",") == shipped.count(",")


@pytest.mark.slow
@pytest.mark.parametrize("game", samples.GAMES)
def test_another_build_plays_the_same_moves(other_build, game):
    size = {} if game == "quitapon" else {"size": 7}
    arena(
        *("match", other_build, "sample:champion", "--transport", "json", *flags(game, size)),
        *("--nodes", 200, "--pairs", 1, "--opening-moves", 0, "--expect-same"),
    )


@pytest.mark.slow
@pytest.mark.parametrize(("game", "expected"), LEVELS_GAMES.items())
def test_the_levels_play_the_same_on_every_machine(tmp_path, game, expected):
    """A change that alters these games outdates the levels' published ratings too."""
    bots = [sample(str(number), f"level{number}") for number in range(1, 9)]
    options = {"max_moves": 30} if game == "quitapon" else {"size": 7}
    games = play(tmp_path, bots, game=game, options=options, time="none", concurrency=1)
    moves = sorted(" ".join(move["text"] for move in each["moves"]) for each in games)
    assert hashlib.sha256("\n".join(moves).encode()).hexdigest()[:12] == expected
