"""A round robin with far more bots than may be alive at once."""

import time
from collections import Counter
from itertools import permutations

import pytest

from referee.pool import MAX_RUNNING
from tests.helpers import ROOT, logged, own, running, write_event
from tests.leagues import command


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_eighty_bots_finish_with_few_of_them_alive(tmp_path):
    names, script = [f"bot{number}" for number in range(80)], str(ROOT / "tests/bots/resigner.sh")
    bots = [{"name": name, "command": ["sh", script]} for name in names]
    write_event(tmp_path, bots, transport="json", concurrency=2, opening_moves=0)
    most = 0
    with open(tmp_path / "said", "w") as said, running(*command(tmp_path), stderr=said) as process:
        while process.poll() is None:
            most = max(most, len(own(process, script)))
            time.sleep(0.1)
    assert process.returncode == 0, (tmp_path / "said").read_text()[-2000:]
    assert 2 <= most <= 2 * MAX_RUNNING
    games = logged(tmp_path / "out")
    assert Counter((game["first"], game["second"]) for game in games) == Counter(
        permutations(names, 2)
    )
    assert {game["reason"] for game in games} == {"resignation"}
