"""The coordinator with a real store and schedule, and workers that answer as a test says."""

import random
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import pytest

from arena import log
from arena.errors import CannotRun
from arena.formats.round_robin import RoundRobin
from arena.model.record import make_record, timestamp
from arena.runner.commands import Admit, Commands, Stop, Withdraw
from arena.runner.coordinator import Coordinator
from arena.runner.field import Field
from arena.runner.lineup import Lineup
from arena.runner.recorder import recording
from arena.runner.resume import event_facts
from arena.stats.match import MatchTerms
from arena.storage.store import reading, writing
from arena.workers.messages import Greet, Play, Report
from arena.workers.slots import Slot, Workers
from referee.core.game import Ending
from referee.core.reasons import Reason
from referee.games import load_rules
from referee.host import Fixture, Played
from tests.leagues import event_of, schedule_of

FIXTURE = Fixture("quadrex", load_rules("quadrex"), "", 1)


def finished(order):
    played = Played(Ending("first", Reason.RULES, ""), [], 0, [None, None])
    terms = [player.terms for player in order.players]
    return Report(record=make_record(order.job, FIXTURE, terms, timestamp(), played))


class ScriptedSlot(Slot):
    def send(self, message):
        pass


class ScriptedWorkers(Workers):
    """Busy slots answer one at a time, in a random order."""

    def __init__(self, slots, answer):
        super().__init__()
        self.slots = [ScriptedSlot() for _ in range(slots)]
        self.answer, self.rng, self.plays = answer, random.Random(1), []

    def reports(self, timeout):
        if not self.busy:
            return []
        slot = self.rng.choice([slot for slot in self.slots if slot.orders])
        (order,), slot.orders = slot.orders, []
        if isinstance(order, Greet):
            return [(order, Report(versions={order.players[0].name: "1"}))]
        assert isinstance(order, Play)
        self.plays.append(order)
        return [(order, self.answer(order))]

    def close(self):
        pass


@pytest.fixture
def coordinate(tmp_path):
    def run(event, answer=finished, slots=3, after=None, schedule=None):
        """`after` gives the commands to send once that many games are reported."""
        schedule, lineup = schedule or schedule_of(event), Lineup(event, tmp_path)
        workers, commands = ScriptedWorkers(slots, answer), Commands()
        seen = SimpleNamespace(notes=[], games=[], plays=workers.plays)

        def game(record):
            assert record.result.id in store
            seen.games.append(record.result)
            for command in (after or {}).get(len(seen.games), ()):
                commands.send(command)

        display = SimpleNamespace(game=game, refresh=lambda _: None)
        with writing(tmp_path) as store:
            store.event = event_facts(event)
            store.bots = lineup.identities
            store.open = True
            with ExitStack() as exits, log.shown_by(seen.notes.append):
                recorder = exits.enter_context(recording(store, schedule))
                Coordinator(event, lineup, workers, recorder, display, Field()).run(commands)
            assert list(store.results()) == seen.games
        return seen

    return run


@pytest.mark.parametrize("format", ["round-robin", "swiss", "knockout"])
def test_voids_change_nothing_in_what_is_stored(coordinate, format):
    event, rng, voids = event_of("abcde", format=format, pairs=2), random.Random(2), Counter()

    def unreliable(order):
        if voids[order.job.id] < 2 and rng.random() < 0.4:
            voids[order.job.id] += 1
            return Report(death="its worker died")
        return finished(order) if rng.random() < 0.8 else Report()

    seen = coordinate(event, unreliable)
    assert sum("is void" in note for note in seen.notes) == voids.total() > 0
    assert len({game.id for game in seen.games}) == len(seen.games)
    assert schedule_of(event, seen.games).done
    assert not schedule_of(event, seen.games[:-1]).done


def test_the_third_void_of_a_game_ends_the_run(coordinate):
    with pytest.raises(CannotRun, match="was void 3 times; the last time it died"):
        coordinate(event_of("ab"), lambda _: Report(death="it died"))


def without_c(order):
    return Report(no_shows={"c": "exited"}) if "c" in order.job.names else finished(order)


def test_a_bot_that_fails_three_starts_loses_its_games_unplayed(coordinate):
    seen = coordinate(event_of("abc", pairs=3), without_c, slots=1)
    assert sum("c" in order.job.names for order in seen.plays) == 3
    assert Counter(game.reason for game in seen.games) == {"absent": 12, "rules": 6}
    assert {game.loser for game in seen.games if game.reason == "absent"} == {"c"}


def test_a_failed_start_calls_back_the_games_that_went_out_ahead(coordinate, monkeypatch):
    called = []
    monkeypatch.setattr(ScriptedSlot, "recall", lambda slot: called.append(slot))
    coordinate(event_of("abc", pairs=3), without_c)
    assert len(set(called)) == 3


def test_in_a_match_that_ends_the_run(coordinate):
    event = replace(event_of("ac"), match=MatchTerms("a", "c", None, None))
    with pytest.raises(CannotRun, match="c was withdrawn after 3 failed starts"):
        coordinate(event, without_c)


@pytest.mark.parametrize(("stop", "games"), [(Stop(), 8), (Stop(drop=True), 5)])
def test_a_stop_lets_the_running_games_finish_unless_it_drops_them(coordinate, stop, games):
    assert len(coordinate(event_of("abcd"), after={5: [stop]}).games) == games


def test_commands_admit_and_withdraw_bots(coordinate, tmp_path):
    larger = Lineup(event_of("abcd", format="ladder"), tmp_path)
    admit = Admit(larger.entrants["d"], larger.identities["d"])
    after = {10: [admit], 40: [Withdraw("a", "was asked to")], 80: [Stop()]}
    games = coordinate(event_of("abc", format="ladder"), slots=1, after=after).games
    names = [
        {name for game in games[a:b] for name in game[2:4]}
        for a, b in ((0, 10), (10, 40), (41, 99))
    ]
    assert names == [{*"abc"}, {*"abcd"}, {*"bcd"}]


def test_a_schedule_hears_of_a_game_only_once_it_is_stored(coordinate, tmp_path):
    class Suspicious(RoundRobin):
        def add(self, result):
            with reading(tmp_path) as store:
                heard.append(result.id in store)
            super().add(result)

    event, heard = event_of("ab", pairs=3), []
    coordinate(event, schedule=Suspicious(event.plan))
    assert heard == [True] * 6


def test_a_job_gives_each_seat_its_params_and_a_bot_may_meet_itself(coordinate):
    class Tuning(RoundRobin):
        def take(self, request):
            job = super().take(request)
            return job and job._replace(
                first="a", second="a", params=((("x", "1"),), (("x", "2"),))
            )

    event = event_of("ab", pairs=1)
    seen = coordinate(event, schedule=Tuning(event.plan))
    assert [[each.params for each in order.players] for order in seen.plays] == [
        [{"x": "1"}, {"x": "2"}]
    ] * 2
    assert [(game.first, game.second) for game in seen.games] == [("a", "a")] * 2
