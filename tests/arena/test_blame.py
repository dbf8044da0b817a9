"""On a cluster, a failed start is the bot's fault only if no worker is to blame."""

import pytest

from arena.errors import CannotRun
from arena.workers.dask.machines import Machine, Machines
from arena.workers.messages import Report


@pytest.fixture
def cluster():
    machines = Machines()
    machines.by_address = {name: Machine(name, name, 1) for name in "AB"}
    return machines


def blames(cluster, worker, times=1, first_try=False):
    """How many of these failed starts are held against the bot."""
    held = 0
    for _ in range(times):
        report = Report(no_shows={"bot": "exited"})
        cluster.excuse(cluster.by_address[worker], report, first_try)
        cluster.review()
        held += len(report.no_shows)
    return held


def test_a_worker_that_goes_bad_loses_only_that_bot(cluster):
    a, b = cluster.by_address.values()
    for each in (a, b):
        cluster.started(each, ["bot"])
    assert blames(cluster, "B", 10) == 0
    assert (a.can_run("bot"), b.can_run("bot"), b.can_run("other")) == (True, False, True)

    cluster.started(a, ["bot"])
    del cluster.by_address["A"]
    with pytest.raises(CannotRun, match="can start bot"):
        cluster.review()


@pytest.mark.parametrize("order", ["AB", "BA"])
def test_a_bot_that_starts_nowhere_any_more_is_blamed(cluster, order):
    cluster.started(cluster.by_address["A"], ["bot"])
    assert [blames(cluster, worker, 3) for worker in order] == [0, 0]
    assert [each.can_run("bot") for each in cluster.by_address.values()] == [True, False]
    assert blames(cluster, "A", 3) == 3


def test_before_the_first_game_a_bot_is_broken_only_if_every_worker_fails(cluster):
    assert [blames(cluster, worker, first_try=True) for worker in "AB"] == [0, 1]
