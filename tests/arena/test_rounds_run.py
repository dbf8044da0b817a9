"""Swiss and knockout events with real processes, and a kill in each format that has an end."""

import json

import pytest

from arena import open_results
from arena.storage import store as stores
from arena.tools.verify import verify
from tests.helpers import arena, arena_json, logged, play, write_event
from tests.leagues import command, held, steady

BOTS = [steady(name) for name in ("e", "[red]", "c", "b", "a")]


def schedule(games):
    return sorted((g["id"], g["seed"], g["round"], g["result"]) for g in games)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["swiss", "knockout", "round-robin", "gauntlet"])
def test_kills_change_no_game_and_no_place(tmp_path, format):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    whole.mkdir(), broken.mkdir()
    games = play(whole, BOTS, format=format, pairs=2, concurrency=2)
    write_event(broken, BOTS, format=format, pairs=2, concurrency=1)
    for stored in (3, len(games) - 2):
        with held(broken, stored):
            pass
        assert verify(broken / "out").problems == []
    document, expected = arena_json(*command(broken)), arena_json("standings", whole / "out")
    assert schedule(logged(broken / "out")) == schedule(games)
    for key in ("placings", "rounds", "crosstable"):
        assert document.get(key) == expected.get(key)
    assert arena_json("verify", broken / "out") == {
        "ok": True,
        "games": len(games),
        "problems": [],
        "notes": [],
    }


@pytest.mark.slow
def test_a_knockout_is_printed_from_its_store_and_checked(tmp_path):
    games, out = play(tmp_path, BOTS[:3], format="knockout", concurrency=1), tmp_path / "out"
    (tmp_path / "event.toml").unlink()
    printed = arena("standings", out).stdout
    assert "Round 1\n  [red] " in printed
    assert "Bye: e\n\nRound 2" in printed
    assert "Final placings Place Bot Seed Out in round 1" in " ".join(printed.split())
    assert (
        f'[Round "2.{games[-1]["pair_number"]}"]' in arena("export", out, "--format", "pgn").stdout
    )
    published = json.loads((out / "standings.json").read_text())
    published["placings"][0]["place"] = 2
    (out / "standings.json").write_text(json.dumps(published))
    assert "place is 2, but the games give 1" in arena("verify", out, status=1).stdout
    with stores.writing(out) as store:
        store.event = store.event | {"field": ["c", "[red]", "e"]}
    assert (
        f"{games[0]['id']}: the results before it do not" in arena("verify", out, status=1).stdout
    )


@pytest.mark.slow
def test_only_more_rounds_extend_a_swiss_event(tmp_path):
    def refusal(bots=BOTS, *flags, **keys):
        write_event(tmp_path, bots, **{"format": "swiss", "rounds": 2} | keys)
        return arena(*command(tmp_path, *flags), status=2).stderr

    games = play(tmp_path, BOTS, format="swiss", rounds=2)
    assert "pairs was 1 and is now 2" in refusal(pairs=2)
    assert "f joined or left" in refusal([*BOTS, steady("f")])
    assert "round 2 has games" in refusal(rounds=1)
    assert "--update cannot be used here" in refusal(BOTS, "--update", "a")
    longer = play(tmp_path, BOTS[::-1], format="swiss", rounds=3)
    assert (longer[:8], [game["round"] for game in longer[8:]]) == (games, [3] * 4)


@pytest.mark.slow
def test_a_knockouts_draw_stands_whatever_breaks_or_is_mended(tmp_path):
    keys = {"format": "knockout", "on_broken": "skip", "concurrency": 1}
    write_event(tmp_path, BOTS, **keys)
    (tmp_path / "e.broken").touch()
    with held(tmp_path, 1):
        pass
    write_event(tmp_path, BOTS[::-1], **keys)
    assert "in another order" in arena(*command(tmp_path), status=2).stderr
    write_event(tmp_path, BOTS, **keys)
    (tmp_path / "e.broken").rename(tmp_path / "c.broken")
    placings = arena_json(*command(tmp_path))["placings"]
    assert {row["name"]: row["seed"] for row in placings} == {"[red]": 1, "c": 2, "b": 3, "a": 4}
    assert {row["name"]: row["out_in_round"] for row in placings}["c"] == 1
    assert verify(tmp_path / "out").problems == []


@pytest.mark.slow
def test_a_reader_takes_the_stored_pairings_and_an_audit_does_not(tmp_path, monkeypatch):
    play(tmp_path, [steady(name) for name in "abcde"], format="swiss")
    out = tmp_path / "out"
    published = json.loads((out / "standings.json").read_text())["rounds"]

    def refuse(*_):
        raise AssertionError("paired again")

    monkeypatch.setattr("arena.formats.swiss.pair_off", refuse)
    assert open_results(out).standings().document()["rounds"] == published
    with pytest.raises(AssertionError, match="paired again"):
        verify(out)
