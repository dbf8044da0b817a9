"""Events of games with dice and secrets, through the real commands."""

import json
import re
import shlex
import shutil
import sys
import zipfile

import pytest

from arena import open_results
from arena.reports.training_rows import rows_of
from arena.runner.recorder import rewrite_derived_files
from arena.storage.live import read_live
from arena.storage.pseudonyms import Pseudonym, apply_to_store
from arena.storage.store import reading, writing
from referee.games import Encoding
from tests.arena.test_cluster import cluster  # noqa: F401
from tests.arena.test_remote import league, remote  # noqa: F401
from tests.helpers import (
    ARENA,
    ROOT,
    arena,
    arena_json,
    logged,
    needs_bubblewrap,
    play,
    running,
    sample,
    until,
    write_event,
)

BOTS = [sample("A"), sample("B")]
LISTENING = [sys.executable, str(ROOT / "tests/bots/listening.py")]
SECRET = "a long secret that nobody would guess"
LIARS = {"game": "openspiel:liars_dice"}
PIG = {"game": "openspiel:pig", "options": {"winscore": 20}}


def dice(game):
    return [move["text"] for move in game["moves"] if move["seat"] is None]


def texts(games):
    return {game["id"]: [move["text"] for move in game["moves"]] for game in games}


def secret_of(out):
    with reading(out) as store:
        return store.chance_seed


@pytest.fixture(scope="module")
def pig(tmp_path_factory):
    play(folder := tmp_path_factory.mktemp("pig"), BOTS, pairs=3, concurrency=1, **PIG)
    return folder / "out"


def test_each_game_has_dice_of_its_own_and_no_opening(pig):
    games = logged(pig)
    assert {(game["reason"], game["opening_moves"]) for game in games} == {("rules", 0)}
    assert len({game["chance_key"] for game in games}) == len({str(dice(g)) for g in games}) == 6
    assert "everything agrees" in arena("verify", pig).stdout
    assert "(chance)" in arena("show", pig, 1).stdout


def test_verify_finds_a_die_that_was_changed(pig, tmp_path):
    game = logged(pig)[0]
    roll = next(move for move in game["moves"] if move["seat"] is None)
    drawn, roll["text"] = roll["text"], "Roll_5" if roll["text"] == "Roll_6" else "Roll_6"
    (path := tmp_path / "changed.jsonl").write_text(json.dumps(game) + "\n")
    assert f"chance_key draws {drawn}" in arena("verify", path, status=1).stdout
    del game["chance_key"]
    path.write_text(json.dumps(game) + "\n")
    assert "has no chance_key" in arena("verify", path, status=1).stdout


def test_verify_finds_keys_that_are_not_from_the_events_secret(pig, tmp_path):
    shutil.copytree(pig, out := tmp_path / "out")
    with writing(out) as store:
        store.chance_seed = "another"
    assert "is not from the event's secret" in arena("verify", out, status=1).stdout


def test_a_move_of_chance_has_no_bot_in_python(pig):
    moves = open_results(pig).frame("moves")
    assert {*moves[moves.bot.isna()].text.str[:4]} == {"Roll"}
    assert {*moves[moves.bot.notna()].text} == {"roll", "stop"}


def test_games_still_verify_after_an_erasure_has_changed_their_ids(pig, tmp_path):
    shutil.copytree(pig, out := tmp_path / "out")
    with writing(out) as store:
        apply_to_store(store, Pseudonym(["A"], "Erased", ["B"]))
        rewrite_derived_files(store)
    assert texts(logged(out)).keys().isdisjoint(texts(logged(pig)))
    arena("verify", out)


def test_a_move_of_chance_is_no_row_of_training_data(pig):
    class Scores(Encoding):
        def observation(self, position):
            return bytes([position.to_move])

    game = logged(pig)[0]
    rows = rows_of(game, Scores((1,), ["roll", "stop"]))
    chosen = [game["moves"][number - 1] for number in rows["number"]]
    assert chosen == [move for move in game["moves"] if move["seat"] is not None]
    assert rows["observation"][:, 0].tolist() == rows["seat"].tolist()


@pytest.mark.slow
def test_a_resumed_event_draws_the_same_and_another_event_does_not(pig, tmp_path):
    play(tmp_path, BOTS, pairs=1, **PIG)
    resumed = play(tmp_path, BOTS, pairs=3, **PIG)
    (whole := tmp_path / "whole").mkdir()
    at_once = play(whole, BOTS, pairs=3, chance_seed=secret_of(tmp_path / "out"), **PIG)
    assert texts(resumed) == texts(at_once)
    assert all(moves != texts(logged(pig))[game] for game, moves in texts(resumed).items())
    path = write_event(tmp_path, BOTS, pairs=4, chance_seed=SECRET, **PIG)
    said = arena("run", path, "--out", tmp_path / "out", status=2).stderr
    assert "chance_seed is not the one that the stored games drew from" in said
    assert secret_of(tmp_path / "out") == secret_of(whole / "out")


@pytest.mark.slow
def test_a_game_that_replaces_a_logged_one_has_new_dice(tmp_path):
    before = {game["id"]: game["chance_key"] for game in play(tmp_path, BOTS, **PIG)}
    arena("run", tmp_path / "event.toml", "--out", out := tmp_path / "out", "--update", "A")
    after = {game["id"]: game["chance_key"] for game in logged(out)}
    assert after.keys() == before.keys()
    assert {*after.values()}.isdisjoint(before.values())
    arena("verify", out)


@pytest.mark.slow
def test_the_gateway_draws_as_a_local_worker_does(league, tmp_path):  # noqa: F811
    league.write([remote("A"), sample("B")], chance_seed=SECRET, pairs=2, **LIARS)
    token = league.token("A")
    league.start()
    league.enter("A", token, [*ARENA, "connect", "sample:random"])
    (here := tmp_path / "here").mkdir()
    assert texts(league.finish()) == texts(play(here, BOTS, chance_seed=SECRET, pairs=2, **LIARS))


@pytest.mark.slow
def test_a_cluster_draws_as_a_local_worker_does(cluster, tmp_path):  # noqa: F811
    cluster.join("one")
    run = cluster.run(write_event(tmp_path, BOTS, chance_seed=SECRET, pairs=2, **LIARS))
    said = run.communicate()[1]
    assert run.returncode == 0, said
    (here := tmp_path / "here").mkdir()
    local = play(here, BOTS, chance_seed=SECRET, pairs=2, **LIARS)
    assert texts(logged(tmp_path / "out")) == texts(local)


@pytest.mark.slow
def test_only_the_store_holds_the_secret(tmp_path):
    out, bot = tmp_path / "out", shlex.join([*LISTENING, "lean"])
    flags = ["--game", LIARS["game"], "--transport", "json", "--pairs", 2, "--out", out]
    said = arena("match", bot, "sample:random", *flags, "--chance-seed", SECRET).stdout
    for kind in ("jsonl", "csv", "pgn"):
        arena("export", out, "--format", kind, "--out", tmp_path / f"games.{kind}")
    arena("report", out, "--out", tmp_path / "site")
    arena("feedback", out, "--out", tmp_path / "feedback")
    for archive in [*tmp_path.glob("feedback/*.zip")]:
        zipfile.ZipFile(archive).extractall(archive.with_suffix(""))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    holders = [path.name for path in files if SECRET.encode() in path.read_bytes()]
    assert (holders, SECRET in said) == (["event.sqlite"], False)
    with reading(out) as store:
        assert SECRET not in json.dumps(store.event)
    heard = "".join(path.read_text() for path in out.glob("logs/bots/*/*.log"))
    turns = [json.loads(line)["turn"] for line in heard.splitlines() if '"turn"' in line]
    assert {(len(turn["moves"]), len(turn["board"])) for turn in turns} == {(0, 1)}
    assert not any(game["chance_key"] in heard for game in logged(out))


@needs_bubblewrap
@pytest.mark.slow
def test_a_sandboxed_bot_reads_neither_the_store_nor_the_event_file(tmp_path):
    shutil.copy(LISTENING[1], tmp_path)
    looks = "grep -rl 'nobody would [g]uess' . >&2; echo looked >&2"
    command = ["sh", "-c", f"{looks}; exec {sys.executable} listening.py"]
    bots = [{"name": "a", "command": command, "transport": "json", "sandbox": True}, BOTS[1]]
    for pairs in (1, 2):
        play(tmp_path, bots, pairs=pairs, chance_seed=SECRET, **LIARS)
    heard = "".join(path.read_text() for path in tmp_path.glob("out/logs/bots/a/*.log"))
    assert "looked" in heard
    assert not re.search(r"^\./", heard, re.M)


@pytest.mark.slow
def test_a_hidden_game_shows_no_move_while_it_is_played(tmp_path):
    slow = "import sys, time; sys.argv = ['']; import json; dumps = json.dumps; "
    slow += (
        "json.dumps = lambda m: time.sleep(60 * (m.get('move', {}).get('id') == 2)) or dumps(m); "
    )
    command = [sys.executable, "-c", f"{slow}exec(open({LISTENING[1]!r}).read())"]
    bots = [{"name": name, "command": command, "transport": "json"} for name in "AB"]
    path = write_event(tmp_path, bots, game="openspiel:phantom_ttt", time="600", concurrency=1)
    with running("run", path, "--out", out := tmp_path / "out"):
        (game,) = until(lambda: read_live(out))
        assert (
            game["moves"] == json.loads((out / "live.json").read_text())["games"][0]["moves"] == []
        )


@pytest.mark.slow
def test_pairs_that_go_alike_by_chance_all_count(tmp_path):
    """There are only 81 different pairs of this game."""
    play(tmp_path, BOTS, pairs=40, game="openspiel:matrix_rps")
    standings = arena_json("standings", out := tmp_path / "out")
    assert len({str(moves) for moves in texts(logged(out)).values()}) <= 9
    assert standings["repeated"] == 0
    for kind in ("jsonl", "csv", "pgn"):
        arena("export", out, "--format", kind, "--out", path := tmp_path / f"games.{kind}")
        rated = arena_json("rate", path)
        assert rated["repeated"] == 0
        assert rated["standings"][0]["elo_low"] == standings["standings"][0]["elo_low"]


@pytest.mark.slow
def test_an_opening_with_dice_is_shared_and_the_rest_is_not(tmp_path):
    keys = {"game": "openspiel:backgammon", "opening_moves": 2}
    one, other = play(tmp_path, BOTS, **keys)
    assert [move["seat"] is None for move in one["moves"][:4]] == [True, False, True, False]
    assert one["opening_moves"] == other["opening_moves"] == 4
    assert dice(one)[:2] == dice(other)[:2]
    assert dice(one)[2:12] != dice(other)[2:12]
    arena("verify", tmp_path / "out")
    arena("openings", "--game", keys["game"], "--count", 3, "--out", book := tmp_path / "book.txt")
    (again := tmp_path / "again").mkdir()
    assert play(again, BOTS, game=keys["game"], openings=str(book))[0]["opening_moves"] == 4
    arena("verify", again / "out")


@pytest.mark.parametrize("keys", [{"opening_moves": 1}, {"openings": "book.txt"}])
def test_a_hidden_game_cannot_have_openings(keys, tmp_path):
    said = arena("run", write_event(tmp_path, BOTS, **LIARS, **keys), status=2).stderr
    assert "a game with hidden information cannot have openings" in said


@pytest.mark.slow
@pytest.mark.parametrize("game", ["openspiel:einstein_wurfelt_nicht", "openspiel:liars_dice"])
def test_the_tools_for_a_bot(game, tmp_path):
    assert "checks passed" in arena("check", "sample:random", "--game", game).stdout
    same = arena_json(
        "match", *["sample:random"] * 2, "--game", game, "--expect-same", "--pairs", 3
    )
    assert same["verdict"] == "same"
    logs = play(tmp_path, BOTS, game=game)
    asked = ["analyse", tmp_path / "out", logs[0]["id"], "--bot", "sample:random", "--as-played"]
    opinions = arena_json(*asked)["moves"]
    chosen = [move["text"] for move in logs[0]["moves"] if move["seat"] is not None]
    assert [each["best"] for each in opinions] == chosen
    seats = [move["seat"] for move in logs[0]["moves"]]
    assert "a move of chance" in arena(*asked, "--move", 1 + seats.index(None), status=2).stderr
    assert "is to play move" in arena("debug", tmp_path / "out", 1, "--rerun").stdout
    assert (
        "no encoding"
        in arena(
            "export", tmp_path / "out", "--format", "npz", "--out", tmp_path / "x.npz", status=2
        ).stderr
    )
    lines = arena("positions", "--game", game, "--count", 30).stdout.splitlines()
    assert any(each["to_move"] is None and each.get("odds") for each in map(json.loads, lines))


@pytest.mark.slow
def test_a_person_in_the_terminal_sees_only_their_own_die():
    said = arena(
        "play", "sample:random", *("--game", LIARS["game"]), input="undo\n9-9\n2-6\n"
    ).stdout
    during, _, after = said.partition("Your move")
    assert re.search(r"^\d$", during, re.M)
    assert not re.search(r"Roll|plays|^\d \d", during, re.M)
    assert "No move can be taken back" in after
    assert "That is not a legal move" in after
    assert re.search(r"Moves: Roll_\d Roll_\d 2-6 Liar", after)
