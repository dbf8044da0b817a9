"""A ladder's choice of games, without processes."""

import random
from collections import Counter
from itertools import islice
from statistics import fmean

import pytest

from arena.formats.schedule import Request
from benchmarks.ladder import (
    Field,
    Score,
    Trial,
    share_needed,
    share_of_the_hopeless,
    simulate,
    trial,
)
from tests.leagues import event_of, result_of, schedule_of


def new_ladder(played):
    return schedule_of(event_of("ab", format="ladder"), played.values())


def play(ladder, played, able, games, fingerprint=lambda job: None):
    """The bot whose name comes first wins three games in four."""
    jobs = []
    for _ in range(games):
        jobs.append(job := ladder.take(Request(able)))
        assert job.id not in played
        played[job.id] = result_of(job, sorted(job.names)[job.seed % 4 == 0], fingerprint(job))
        ladder.add(played[job.id])
    return jobs


def games_of(jobs):
    return Counter(name for job in jobs for name in (job.first, job.second))


@pytest.mark.slow
def test_thirty_bots_are_ranked_as_by_a_round_robin_with_60_percent_of_its_games():
    trials = [trial(Field(400, 10), seed, (0.6,)) for seed in range(2000, 2008)]
    assert share_needed(trials) < 0.6


@pytest.mark.slow
def test_the_intervals_hold_where_luck_could_steer_the_pairings():
    trials = [trial(Field(50, 2), seed, (0.2,)) for seed in range(2000, 2020)]
    assert fmean(each.ladder[0.2].covered for each in trials) > 0.9


def test_the_share_needed_lies_where_the_errors_cross():
    ladder = {0.4: Score(0.3, 1), 0.6: Score(0.1, 1)}
    assert share_needed([Trial(Score(0.25, 1), ladder)]) == pytest.approx(0.45)
    assert share_needed([Trial(Score(0.05, 1), ladder)]) == 0.6


def test_near_bots_meet_most_and_none_is_left_out():
    truth = {"a": 0, "b": 30, "c": 1000, "d": 1030, "e": 4000}
    results = list(islice(simulate("ladder", truth, Field(0, 0), random.Random(1)), 1000))
    met = Counter("".join(sorted(game.first + game.second)) for game in results)
    assert min(met["ab"], met["cd"]) > max(met["ac"], met["ad"], met["be"], met["ae"])
    assert games_of(results[500:]).keys() == truth.keys()


def test_a_newcomer_catches_up_and_a_bot_that_cannot_play_is_not_paired():
    ladder = new_ladder(played := {})
    play(ladder, played, "abcde", 400)
    games = games_of(play(ladder, played, "abcdf", 40))
    assert "e" not in games
    assert games["f"] > 30
    assert ladder.take(Request("f")) is None


def test_bots_that_repeat_their_games_give_way():
    ladder = new_ladder(played := {})
    jobs = play(ladder, played, "abcd", 600, lambda j: 0 if {*j.names} == {*"ab"} else j.seed)
    assert sum({*job.names} == {*"ab"} for job in jobs) <= 10


@pytest.mark.parametrize("seed", range(5))
def test_no_game_goes_out_twice_and_no_pair_stays_half_whatever_is_dropped(seed):
    rng, played = random.Random(seed), {}
    for _ in range(6):  # each run is killed with games out
        ladder, out = new_ladder(played), []
        for _ in range(rng.randint(20, 60)):
            job = ladder.take(Request(rng.sample("abcde", rng.randint(2, 5))))
            assert job.id not in played
            assert job not in out
            out.append(job)
            if len(out) > 4:
                job = out.pop(rng.randrange(5))
                if rng.random() < 0.2:
                    ladder.put_back(job)
                else:
                    played[job.id] = result_of(job, rng.choice(job.names))
                    ladder.add(played[job.id])
    halves = {pair for pair, n in Counter(game.pair for game in played.values()).items() if n == 1}
    assert halves
    play(new_ladder(played), played, "abcde", 60)
    games = Counter(game.pair for game in played.values())
    assert {games[pair] for pair in halves} == {2}


@pytest.mark.parametrize(("bots", "games"), [(6, 60), (10, 40), (20, 200)])
def test_a_bot_that_loses_every_game_gets_no_more_than_its_share_of_a_new_ladder(bots, games):
    assert share_of_the_hopeless(Field(100, 1, bots=bots), games, range(4)) <= 1.1
