"""The export of training data, and the manual's example of its use."""

import json
import shutil
import tracemalloc

import numpy as np
import pytest

from arena.errors import BadInput
from arena.model.record import record_of
from arena.reports.npz import write_shards
from arena.storage.store import reading, writing
from referee.games import load_rules
from tests.helpers import ROOT, arena, logged
from tests.test_docs import follow

OPTIONS = {"size": 3, "swap": True}


def game_of(name, moves, result, reason="rules", opening=0, policies=None, **rules):
    rules = {"game": "quadrex", "options": OPTIONS} | rules
    position, entries = load_rules(**rules).start(), []
    for number, text in enumerate(moves.split(), 1):
        notes = (policies or {}).get(number, {})
        entries.append({"text": text, "seat": position.to_move, **notes})
        position.play(text)
    header = {"id": name, "pair": name, "first": "a", "second": "b", "opening_moves": opening}
    return record_of(header | rules | {"result": result, "reason": reason}, entries)


def stored(folder, records):
    folder.mkdir()
    header = records[0].header
    with writing(folder) as store:
        store.event = {"game": header["game"], "options": header["options"]}
        store.add([(record, None) for record in records])
    return folder


def export(folder, out, shard_bytes=1 << 20):
    with reading(folder) as store:
        return write_shards(store, out, shard_bytes)


def joined(paths):
    shards = [dict(np.load(path)) for path in paths]
    return {name: np.concatenate([shard[name] for shard in shards]) for name in shards[0]}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def five(tmp_path):
    return stored(
        tmp_path / "five", [game_of(f"g{n}", "a1 a3 b1 b3 c1", "first") for n in range(5)]
    )


def test_the_rows_of_a_game_with_an_opening_a_swap_and_policies(tmp_path):
    policies = {
        2: {"policy": {"swap": 3, "b2": 1}},
        3: {"policy": {"a1": 1.5e308, "b2": 1.5e308}},
        4: {"policy_error": "'z9' is not a legal move"},
    }
    game = game_of("g", "b1 swap c3 a1 c2 a3", "second", opening=1, policies=policies)
    exported = export(stored(tmp_path / "out", [game]), tmp_path / "data.npz")
    data = joined(exported.paths)
    assert data["move"].tolist() == [9, 8, 0, 5, 6]
    assert data["value"].tolist() == [1, -1, 1, -1, 1]
    assert (data["number"].tolist(), data["seat"].tolist()) == ([2, 3, 4, 5, 6], [1, 0, 1, 0, 1])
    assert data["game"].tolist() == ["g"] * 5
    assert [{int(n): float(row[n]) for n in row.nonzero()[0]} for row in data["policy"]] == [
        {4: 0.25, 9: 0.75},
        {0: 0.5, 4: 0.5},
        {0: 1},
        {5: 1},
        {6: 1},
    ]
    assert (~data["legal"][0]).nonzero()[0].tolist() == [1]
    assert (~data["legal"][1]).nonzero()[0].tolist() == [3, 9]
    assert data["observation"][1].reshape(4, 9).nonzero() == ([1], [3])
    assert "the policy of 1 move." in exported.in_words()


def test_a_value_follows_the_seat_when_turns_do_not_alternate(tmp_path):
    moves, rules = "1@a1 1@b1 2@a2 2@b2 3@a3", {"game": "quitapon", "options": {}}
    games = [
        game_of("won", moves, "second", "resignation", **rules),
        game_of("drawn", moves, "draw", "adjudication", **rules),
    ]
    data = joined(export(stored(tmp_path / "out", games), tmp_path / "data.npz").paths)
    assert data["value"].tolist() == [-1, -1, 1, 1, -1, 0, 0, 0, 0, 0]


def test_a_forfeit_gives_no_rows(tmp_path):
    reasons = ["time", "illegal_move", "disconnect", "protocol_error", "absent", "resignation"]
    games = [game_of(reason, "a1 b1", "second", reason) for reason in reasons]
    exported = export(stored(tmp_path / "out", games), tmp_path / "data.npz")
    assert set(joined(exported.paths)["game"]) == {"resignation"}
    assert "Left out 5 games" in exported.in_words()
    with pytest.raises(BadInput, match="no position to export"):
        export(stored(tmp_path / "none", games[:5]), tmp_path / "none.npz")


def test_shards_hold_whole_games_and_replace_an_earlier_export(five, tmp_path):
    out = tmp_path / "data" / "d[1].npz"
    paths = export(five, out, 600).paths
    assert names_in(out.parent) == [path.name for path in paths]
    assert [len(np.load(path)["move"]) for path in paths] == [10, 10, 5]
    facts = json.loads(np.load(paths[2]).zip.comment)
    assert facts == {"format_version": 1, "game": "quadrex", "options": OPTIONS, "shard": 2}
    in_shards = joined(paths)

    export(five, out.with_name("d[1]_00007.npz"))  # an export of its own, and no shard of this
    whole = joined(export(five, out).paths)
    assert names_in(out.parent) == ["d[1].npz", "d[1]_00007.npz"]
    assert all(np.array_equal(whole[name], in_shards[name]) for name in whole)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_event(tmp_path):
    def peak(count):
        games = [game_of(f"g{n}", "a1 a3 b1 b3", "first", options={}) for n in range(count)]
        folder = stored(tmp_path / str(count), games)
        tracemalloc.start()
        try:
            assert export(folder, folder / "d.npz").games == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1000) < 1.5 * peak(200)


def test_a_failed_export_changes_nothing(five, tmp_path):
    out = tmp_path / "data" / "d.npz"
    export(five, out)
    before = out.read_bytes()
    out.with_name("d_00002.npz").write_text("mine")
    with pytest.raises(BadInput, match="no shard of an export"):
        export(five, out, 1)
    assert (names_in(out.parent), out.read_bytes()) == (["d.npz", "d_00002.npz"], before)


def test_a_game_without_an_encoding_is_refused(tmp_path):
    folder = stored(tmp_path / "out", [game_of("g", "d4", "first", game="go", options={})])
    with pytest.raises(BadInput, match="cannot export go as npz: this game has no encoding"):
        export(folder, tmp_path / "data.npz")


@pytest.mark.slow
def test_the_command_exports_a_released_event_without_its_annulled_games(tmp_path):
    out, data = shutil.copytree(ROOT / "tests/formats/1/out", tmp_path / "out"), tmp_path / "d.npz"
    gone, *kept = [game["id"] for game in logged(out) if game["reason"] == "rules"]
    arena("amend", out, "annul", gone, "--why", "a test")
    assert "positions of" in arena("export", out, "--out", data).stdout
    assert list(dict.fromkeys(np.load(data)["game"])) == kept
    arena("export", out, "--out", data, "--history", 1)
    assert set(np.load(data)["game"]) == {gone}
    assert "needs --out" in arena("export", out, "--format", "npz", status=2).stderr
    assert "is for --format npz" in arena("export", out, "--shard-mib", 1, status=2).stderr
    assert "no shard" in arena("export", out, "--format", "npz", "--out", tmp_path, status=2).stderr


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_the_manuals_trained_bot_passes_its_test(tmp_path):
    assert follow("docs/engines/training.md", tmp_path)[-1].startswith("PASS")
    data = np.load(tmp_path / "data.npz")
    legal = data["legal"]
    assert np.allclose(data["policy"], legal / legal.sum(axis=1, keepdims=True))
