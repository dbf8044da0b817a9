"""A new format is one module and one line in the registry."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

import arena
from arena.config.load import build_event
from arena.config.schema import EventTable, format_keys
from arena.errors import BadInput
from arena.formats import FORMATS
from arena.formats.keys import Keys
from arena.formats.round_robin import RoundRobin
from arena.formats.summary import Placing
from arena.model.facts import EventFacts
from arena.model.table import Whole
from arena.reports.summary import full_report
from arena.web.report import write_site
from tests.helpers import logged

BOTS = [{"name": name, "command": "sample:random", "transport": "pipe"} for name in "abcd"]
EVENT = {"game": "quadrex", "options": {"size": 5}, "pairs": 1, "concurrency": 1, "bots": BOTS}


class ChainKeys(Keys):
    reach: Whole = Field(1, ge=1)

    def mistakes(self, given, bots):
        if self.reach >= bots:
            yield "reach", "must be below the number of bots"


class Chain(RoundRobin):
    """Each bot meets the one that is `reach` lines below it, and the last line is placed first."""

    keys = ChainKeys

    @classmethod
    def size(cls, plan):
        return 2 * plan.pairs * (len(plan.field) - plan.keys["reach"])

    def _meet(self, stored):
        return zip(self.plan.field, self.plan.field[self.plan.keys["reach"] :], strict=False)

    def summary(self, named, forfeits):
        order = enumerate(reversed(self.plan.field), 1)
        return {"placings": [Placing(place, named(name)) for place, name in order]}


@pytest.fixture
def chain(monkeypatch):
    monkeypatch.setitem(FORMATS, "chain", Chain)


def mistakes(**keys):
    found = []
    build_event(EVENT | keys, Path("/e.toml"), found)
    return found


def test_it_is_played_stored_summed_up_and_resumed(chain, tmp_path):
    event = EVENT | {"format": "chain", "reach": 2}
    arena.run_event(event, out=tmp_path)
    met = sorted(game["first"] + game["second"] for game in logged(tmp_path))
    assert met == ["ac", "bd", "ca", "db"]
    standings = arena.open_results(tmp_path).standings()
    assert (standings.state, standings.total_games) == ("finished", 4)
    assert {row.name: row.place for row in standings} == {"d": 1, "c": 2, "b": 3, "a": 4}
    assert standings.document()["placings"][0] == {"place": 1, "name": "d"}
    assert arena.run_event(event | {"pairs": 2}, out=tmp_path).standings().games == 8
    with pytest.raises(BadInput, match="reach was 2 and is now 1"):
        arena.run_event(event | {"reach": 1}, out=tmp_path)


def test_its_placings_are_shown_though_it_has_no_rounds(chain, tmp_path):
    standings = arena.run_event(EVENT | {"format": "chain"}, out=tmp_path / "out").standings()
    assert "Final placings" in repr(list(full_report("Chain", standings)))
    write_site([tmp_path / "out"], tmp_path / "site", 0, None, False)
    page = (tmp_path / "site/index.html").read_text("utf-8")
    assert "Final placings" in page
    assert "rounds.html" not in page


@pytest.mark.parametrize(
    ("keys", "mistake"),
    [
        ({"format": "chain", "reach": 0}, ("reach", "must be at least 1, not 0")),
        ({"format": "chain", "Reach": 4}, ("reach", "must be below the number of bots")),
        ({"format": "chain", "raech": 1}, ("raech", "unknown key; did you mean 'reach'?")),
        ({"format": "chain", "rounds": 2}, ("rounds", 'is only for format = "swiss"')),
        ({"reach": 2}, ("reach", 'is only for format = "chain"')),
        ({"format": "chian"}, ("format", "cannot be 'chian'; did you mean 'chain'?")),
    ],
)
def test_its_key_is_checked_like_any_other(chain, keys, mistake):
    assert mistakes(**keys) == [mistake]


def test_no_format_has_a_key_whose_name_is_taken():
    assert not format_keys().keys() & {*EventFacts.__annotations__, *EventTable.model_fields}


VALUES = st.booleans() | st.integers() | st.floats() | st.text("a1=,", max_size=7)


@given(
    st.sampled_from([*FORMATS]),
    st.dictionaries(st.sampled_from([*format_keys()]), VALUES | st.lists(VALUES, max_size=2)),
)
def test_any_values_of_formats_keys_give_an_event_or_mistakes(format, keys):
    found = []
    document = {"game": "quitapon", "seed": 1, "bots": BOTS[: FORMATS[format].fewest_bots]}
    event = build_event(document | keys | {"format": format}, Path("/e.toml"), found)
    assert (event is None) == bool(found)
