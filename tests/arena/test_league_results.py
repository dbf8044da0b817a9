"""What a league says of its result: the grade sheet, the front page, and late rulings."""

import csv
from io import BytesIO

import pytest

from arena.league.requests import submit
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.storage.store import writing
from arena.tools.verify import verify
from tests import sites
from tests.helpers import arena, needs_bubblewrap, until
from tests.hosting import Hosted, bot_zip


def sheet(results):
    text = arena("standings", results, "--csv").stdout
    return {row["name"]: row for row in csv.DictReader(text.splitlines())}


def column(results, key):
    return {name: row[key] for name, row in sheet(results).items()}


def test_every_invited_entrant_has_a_row_and_no_house_bot_has(tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees", "Crows", "Deer", "Eels")
    assert {*column(league.path, "status").values()} == {"no submission"}
    with league.register() as register:
        for name in ("Ants", "Ants", "Bees", "Crows", "Deer"):
            submit(league.settings(), register, Amendments(), name, BytesIO(bot_zip()))
        register.set_outcome(Version("Crows", 1), "failed", "Crows v1 could not be built", "")
    bots = ["greedy", "Ants v1", "Ants v2", "random", "Bees v1"]
    sites.add(sites.new_event(league.path, bots, format="ladder"), sites.round_robin(bots, 3))
    with writing(league.path) as store:
        store.versions = {"Ants": 2, "Bees": 1}
    rows = sheet(league.path)
    assert {n: (r["initial"], r["version"], r["status"], r["games"]) for n, r in rows.items()} == {
        "Ants": ("A", "2", "played", "24"),
        "Bees": ("B", "1", "played", "24"),
        "Crows": ("C", "", "broken", "0"),
        "Deer": ("D", "", "waiting", "0"),
        "Eels": ("E", "", "no submission", "0"),
    }
    assert rows["Crows"]["why"] == "Crows v1 could not be built"
    assert [row["place"] for row in rows.values()] == ["1", "2", "", "", ""]
    best = next(row.name for row in league.standings() if Version.named(row.name))
    assert next(iter(rows)) == Version.named(best).entrant


@needs_bubblewrap
@pytest.mark.slow
def test_the_final_decides_and_rulings_reach_it(tmp_path):
    names = "Ants", "Bees", "Crows"
    league = Hosted(tmp_path, *names, "Deer", final={"pairs": 1, "format": "knockout"})

    def rule(*words, status=0):
        return arena("amend", league.path, *words, "--why", "By the rules.", status=status).stderr

    def champion():
        return next(row.name for row in league.standings("final") if row.place == 1)

    with league.served():
        for name in names:
            league.client(name).rated(league.client(name).hand_in(bot_zip(says=name)))
        league.client("organiser").post("/organiser/terms", {"close": "on"})
        until(lambda: "final is finished" in league.log.read_text(), 100)
        winner, visitor = champion(), league.browser()
        until(lambda: f"{winner} finished first" in visitor.get("/").text)
        assert " leads" not in visitor.get("/").text
        assert "final in place 1" in league.client(winner).get("/me").text
        assert column(league.path, "final_place")[winner] == "1"
        assert column(league.path / "final", "status")["Deer"] == "no submission"

        games = league.games()
        assert "never be played again" in rule("annul", "1", status=2)
        assert league.games() == games
        assert "final is not affected" in rule("disqualify", "greedy")
        assert "in the final too" in rule("disqualify", winner)
        assert champion() != winner
        until(lambda: f"{champion()} finished first" in visitor.get("/").text)
        assert column(league.path, "status")[winner] == "disqualified"
    rule("rename", winner, "Wasps")
    rule("reinstate", "Wasps")
    assert champion() == "Wasps"
    assert column(league.path / "final", "place")["Wasps"] == "1"
    assert verify(league.path).problems == verify(league.path / "final").problems == []
    arena("report", league.path, "--out", tmp_path / "site")
    assert "Wasps finished first" in (tmp_path / "site/index.html").read_text()
