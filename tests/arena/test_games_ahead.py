"""Short games go out to a large crew several at once, and none is lost or played twice for it."""

import os
import signal
import threading
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pytest

from arena import run_event
from arena.config.load import load_event
from arena.model.job import Opening
from arena.runner.dispatch import choose
from arena.runner.lineup import Lineup
from arena.stats.match import MatchTerms
from arena.stats.pentanomial import Sprt
from arena.workers import local
from arena.workers.local import LocalSlot, LocalWorkers
from arena.workers.messages import Batch, Greet, Play, Progress, Recall, Setup
from referee.processes import tree
from tests.helpers import alive, noted, rogue, until, write_event
from tests.leagues import due, event_of, schedule_of, steady


def given_to_one_of(slots, event, tmp_path, remote=0):
    crew = [LocalSlot() for _ in range(slots)]
    for slot in crew[slots - remote :]:
        slot.remote = True
    crew[0].batch_size = 10
    return choose(schedule_of(event), Lineup(event, tmp_path), crew[0], crew, set())


@pytest.mark.parametrize(
    ("slots", "pairs", "games"), [(7, 1000, 1), (8, 1000, 2), (100, 1000, 10), (100, 200, 3)]
)
def test_a_slot_gets_the_next_games_in_order_and_fewer_near_the_end(tmp_path, slots, pairs, games):
    event = event_of("abc", pairs=pairs)
    assert given_to_one_of(slots, event, tmp_path) == due(schedule_of(event))[:games]


@pytest.mark.parametrize("format", ["swiss", "knockout"])
def test_games_that_rest_on_results_go_out_singly(tmp_path, format):
    assert len(given_to_one_of(16, event_of("abcd", format=format, pairs=500), tmp_path)) == 1


@pytest.mark.parametrize(
    ("sprt", "max_faults", "games"), [(None, None, 4), (Sprt(0, 20), None, 1), (None, 0, 1)]
)
def test_so_do_those_of_a_match_that_may_end_early(tmp_path, sprt, max_faults, games):
    event = replace(event_of("ab", pairs=500), match=MatchTerms("a", "b", sprt, max_faults))
    assert len(given_to_one_of(16, event, tmp_path)) == games


def test_the_slots_for_remote_bots_make_no_crew_large(tmp_path):
    assert len(given_to_one_of(8, event_of("ab", pairs=500), tmp_path, remote=4)) == 1


class Worker:
    """A real one, with its bots started, and four games that it can be given."""

    def __init__(self, workers, pid, folder, bots):
        event = load_event(write_event(folder, bots, pairs=2))
        lineup = Lineup(event, folder / "out")
        self.workers, self.pid, (self.slot,) = workers, pid, workers.slots
        self.orders = [
            Play(job, Opening(()), lineup.players(job.names), [None, None])
            for job in due(schedule_of(event))
        ]
        self.slot.give([Greet(lineup.players(event.names))])
        self.reports()

    def reports(self):
        found = []
        until(lambda: found.extend(self.workers.reports(0.1)) or not self.workers.busy)
        return found

    def outcomes(self):
        orders, reports = zip(*self.reports(), strict=True)
        assert list(orders) == self.orders
        return [
            "played" if r.record else "void" if r.death else "no-show" if r.no_shows else "untried"
            for r in reports
        ]


@pytest.fixture
def worker(tmp_path):
    others = {*tree.descendants(os.getpid())}
    with closing(LocalWorkers().start([Setup("quadrex", {"size": 4}, None, False)])) as workers:
        (pid,) = {*tree.descendants(os.getpid())} - others
        yield lambda *bots: Worker(workers, pid, tmp_path, bots)


def test_a_batch_that_turns_out_slow_comes_back(worker):
    worker = worker(steady("a"), rogue("b", "slow", LocalSlot.batch_seconds))
    worker.slot.batch_size = 4
    worker.slot.give(worker.orders)
    assert worker.outcomes() == ["played", "untried", "untried", "untried"]
    assert worker.slot.batch_size == 1


def test_a_worker_that_is_told_to_stop_finishes_only_its_game(worker):
    worker = worker(steady("a"), steady("b"))
    os.kill(worker.pid, signal.SIGSTOP)  # or it might be quicker than the second message
    worker.slot.give(worker.orders)
    worker.slot.recall()
    os.kill(worker.pid, signal.SIGCONT)
    assert worker.outcomes() == ["played", "untried", "untried", "untried"]
    worker.orders = worker.orders[1:2]
    worker.slot.give(worker.orders)
    assert worker.outcomes() == ["played"]


@pytest.mark.parametrize("why", ["recalled", "out of time"])
def test_a_batch_of_whole_pairs_is_cut_short_only_between_pairs(worker, why):
    worker = worker(steady("a"), steady("b"))
    worker.slot.whole_pairs = True
    worker.slot.batch_seconds = 1000 if why == "recalled" else 0
    os.kill(worker.pid, signal.SIGSTOP)
    worker.slot.give(worker.orders)
    if why == "recalled":
        worker.slot.recall()
    os.kill(worker.pid, signal.SIGCONT)
    assert worker.outcomes() == ["played", "played", "untried", "untried"]


def test_progress_that_comes_twice_repeats_no_move():
    slot = LocalSlot()
    for game, moves, before in [("1", "ab", 0), ("1", "c", 2), ("1", "c", 2), ("2", "z", 5)]:
        slot.take(Progress({"id": game, "moves": list(moves)}, before))
    assert slot.game == {"id": "1", "moves": ["a", "b", "c"]}


def test_a_dead_worker_voids_only_the_game_that_it_had_begun(worker, tmp_path):
    worker = worker(steady("a"), rogue("b", "hang", notes=tmp_path))
    worker.slot.give(worker.orders)
    os.kill(worker.pid, signal.SIGKILL)
    assert worker.outcomes() == ["void", "untried", "untried", "untried"]
    until(lambda: not any(map(alive, noted(tmp_path, "pids"))))


def test_a_failed_start_is_one_failure_however_many_games_were_to_follow(worker):
    worker = worker(rogue("a", "crash_on_start"), rogue("b", "crash_on_start"))
    worker.slot.give(worker.orders)
    assert worker.outcomes() == ["no-show", "untried", "untried", "untried"]


@pytest.mark.slow
def test_a_large_crew_that_is_stopped_and_resumed_stores_each_game_once(tmp_path, monkeypatch):
    sizes, send, stop, reported = Counter(), local.send, threading.Event(), []

    def count_and_send(channel, message):
        sizes[len(message.orders) if isinstance(message, Batch) else type(message)] += 1
        send(channel, message)
        if len(reported) >= 300 and isinstance(message, Batch) and message.orders[1:]:
            stop.set()  # while there are games to recall

    def on_game(game):
        reported.append(game.id)

    monkeypatch.setattr(local, "send", count_and_send)
    file = write_event(tmp_path, [steady("a"), steady("b")], pairs=500, concurrency=12)
    first = run_event(file, tmp_path / "out", on_game=on_game, stop=stop)
    assert first.standings().state == "stopped"
    assert sizes[3] and sizes[Recall] and not sizes[4]
    games = list(run_event(file, tmp_path / "out", on_game=on_game).games())
    assert [game.id for game in games] == reported
    assert sorted(reported) == sorted(job.id for job in due(schedule_of(load_event(file))))
    assert {game.reason for game in games} == {"rules"}
