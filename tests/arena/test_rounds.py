"""The pairings and placings of Swiss and knockout events, without processes."""

import math
import random
import zlib
from collections import Counter
from functools import cache
from itertools import combinations

import pytest

from arena.formats.swiss_pairing import pair_off
from tests.leagues import due, event_of, result_of, schedule_of

SIZES = range(2, 65)


def by_lot(job):
    return (*job.names, None)[zlib.crc32(job.id.encode()) % 3]


def by_number(job):
    return min(job.names, key=int)


def finish(event, winner=by_lot):
    played, schedule = {}, schedule_of(event)
    while not schedule.done:
        for job in due(schedule):
            played[job.id] = result_of(job, winner(job))
            schedule.add(played[job.id])
    return played


def outcome(event, played):
    schedule = schedule_of(event, played.values())
    return schedule.rounds, schedule.placings()


def size(event):
    return schedule_of(event).size(event.plan)


def meetings_of(rounds):
    return [meeting for each in rounds for meeting in each.meetings]


def cheapest(names, cost):
    """The oracle: the least sum of costs over every way to pair these names, by trying them."""

    @cache
    def best(left):
        if not left:
            return 0
        return min(
            cost(left[0], left[at]) + best(left[1:at] + left[at + 1 :])
            for at in range(1, len(left))
        )

    return best(tuple(names))


def shares(meeting, played):
    """What each bot of a Swiss meeting scores, from its games alone."""
    losses = Counter(played[job.id].loser for job in meeting.played)
    one, other = meeting.bots
    share = 0.5 if losses[one] == losses[other] else float(losses[one] < losses[other])
    return {one: share, other: 1 - share}


@pytest.mark.parametrize("bots", SIZES)
def test_a_swiss_event_of_the_usual_length_has_no_rematch_and_no_second_bye(bots):
    event = event_of(range(bots), format="swiss", pairs=1, seed=bots)
    rounds, placings = outcome(event, played := finish(event))
    assert len(rounds) == math.ceil(math.log2(bots))
    assert len(played) == size(event)
    scores, byes = dict.fromkeys(event.names, 0), []
    for each in rounds:
        seated = [name for meeting in each.meetings for name in meeting.bots]
        assert sorted(seated + each.byes) == sorted(event.names)
        assert len(each.byes) == bots % 2
        for name in each.byes:
            assert name not in byes
            assert scores[name] == min(scores[other] for other in scores if other not in byes)
            byes.append(name)
            scores[name] += 1
        for meeting in each.meetings:
            for name, share in shares(meeting, played).items():
                scores[name] += share
    assert set(Counter(frozenset(each.bots) for each in meetings_of(rounds)).values()) == {1}
    assert {row["name"]: row["score"] for row in placings} == scores


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("bots", range(2, 13))
def test_each_round_of_a_long_swiss_event_is_the_best_that_there_is(bots, seed):
    """Fewest byes first, then fewest rematches, then the lowest bye, then the closest scores."""
    event = event_of(range(bots), format="swiss", pairs=1, rounds=bots + 3, seed=seed)
    rounds, _ = outcome(event, played := finish(event))
    assert len(played) == size(event)  # so a rematch has games of its own
    scores, met = dict.fromkeys(event.names, 0), Counter()

    def cost(one, other):
        before = met[frozenset((one, other))]
        if other is None:
            return 10**12 * before + 10**4 * scores[one]
        return 10**8 * before + (scores[one] - scores[other]) ** 2

    for each in rounds:
        pairings = [meeting.bots for meeting in each.meetings] + [(n, None) for n in each.byes]
        least = cheapest(event.names + [None] * (bots % 2), cost)
        assert sum(cost(*pairing) for pairing in pairings) == least
        for meeting in each.meetings:
            assert {job.pair_number for job in meeting.played} == {met[frozenset(meeting.bots)] + 1}
            for name, share in shares(meeting, played).items():
                scores[name] += share
        for name in each.byes:
            scores[name] += 1
        met.update(map(frozenset, pairings))


@pytest.mark.parametrize("bots", [2, 3, 8, 13, 33, 64])
def test_swiss_places_follow_the_stated_tie_breaks(bots):
    event = event_of(range(bots), format="swiss", pairs=2)
    rounds, placings = outcome(event, played := finish(event))
    score = {row["name"]: row["score"] for row in placings}
    merit = {}
    for name in event.names:
        own = [shares(each, played) for each in meetings_of(rounds) if name in each.bots]
        against = [(each[name], score[other]) for each in own for other in each if other != name]
        games = [game for game in played.values() if name in (game.first, game.second)]
        merit[name] = (
            score[name],
            sum(theirs for _, theirs in against),
            sum(share * theirs for share, theirs in against),
            sum({None: 0.5, name: 0}.get(game.loser, 1) for game in games),
        )
    for row in placings:
        own = merit[row["name"]]
        assert (row["score"], row["buchholz"], row["sonneborn_berger"], row["game_points"]) == own
        assert row["place"] == 1 + sum(other > own for other in merit.values())
    assert [row["place"] for row in placings] == sorted(row["place"] for row in placings)


def test_swiss_bots_that_nothing_parts_share_a_place():
    event = event_of("abcd", format="swiss", pairs=1)
    _, placings = outcome(event, finish(event, lambda job: None))
    assert [(row["place"], row["score"]) for row in placings] == [(1, 1)] * 4


@pytest.mark.parametrize("bots", SIZES)
def test_seeds_that_hold_meet_as_late_as_they_can(bots):
    event = event_of(range(1, bots + 1), format="knockout", pairs=1)
    rounds, placings = outcome(event, played := finish(event, by_number))
    assert len(played) == 2 * (bots - 1)
    lines = 2 ** len(rounds)
    assert lines / 2 < bots <= lines
    assert sorted(map(int, rounds[0].byes)) == list(range(1, lines - bots + 1))
    for each in rounds:
        assert {sum(map(int, meeting.bots)) for meeting in each.meetings} == {lines + 1}
        lines //= 2
    assert [(row["seed"], row["place"]) for row in placings] == [
        (seed, 1 if seed == 1 else 2 ** math.floor(math.log2(seed - 1)) + 1)
        for seed in range(1, bots + 1)
    ]


@pytest.mark.parametrize("bots", SIZES)
def test_only_winners_play_on_and_extra_pairs_stop_at_the_first_lead(bots):
    event = event_of(range(bots), format="knockout", pairs=2, seed=bots)
    rounds, placings = outcome(event, played := finish(event))
    left = set(event.names)
    for each in rounds:
        seated = [name for meeting in each.meetings for name in meeting.bots]
        assert sorted(seated + each.byes) == sorted(left)
        for meeting in each.meetings:
            last = len(meeting.played) // 2
            for pairs in range(2, last + 1):
                losses = Counter(
                    played[j.id].loser for j in meeting.played if j.pair_number <= pairs
                )
                assert (losses[meeting.bots[0]] == losses[meeting.bots[1]]) == (pairs < last)
            left.remove(max(meeting.bots, key=losses.__getitem__))
    assert [row["name"] for row in placings if row["place"] == 1] == list(left)
    assert sum(len(meeting.played) for meeting in meetings_of(rounds)) == len(played)


@pytest.mark.parametrize("winner", [lambda job: None, lambda job: job.first])
def test_a_tie_that_never_breaks_goes_to_the_higher_seed(winner):
    event = event_of("zayb", format="knockout", pairs=3)
    _, placings = outcome(event, played := finish(event, winner))
    assert len(played) == 3 * 2 * (3 + 10) == size(event)
    assert [(row["name"], row["place"]) for row in placings] == [
        *zip("zayb", (1, 2, 3, 3), strict=True)
    ]


def test_an_unfinished_knockout_places_only_those_who_are_out():
    event = event_of(range(1, 5), format="knockout", pairs=1)
    first_round = {job.id: result_of(job, by_number(job)) for job in due(schedule_of(event))}
    assert [row["place"] for row in outcome(event, first_round)[1]] == [None, None, 3, 3]
    schedule = schedule_of(event, first_round.values())
    assert (schedule.remaining, schedule.bots_needed()) == (None, ["1", "2"])


@pytest.mark.parametrize("format", ["swiss", "knockout"])
@pytest.mark.parametrize("bots", [2, 3, 5, 8, 11, 16, 27, 64])
def test_neither_the_order_of_results_nor_a_resume_changes_a_pairing(format, bots):
    rng, keys = random.Random(bots), {"format": format, "pairs": 2}
    event = event_of(range(bots), **keys)
    whole, played, offered = finish(event), {}, set()
    if format == "swiss":  # whose file may also list the bots in another order
        event = event_of(rng.sample(range(bots), bots), **keys)
    while jobs := due(schedule_of(event, played.values())):
        assert offered - played.keys() <= {job.id for job in jobs} <= whole.keys() - played.keys()
        offered |= {job.id for job in jobs}
        for job in rng.sample(jobs, rng.randint(1, len(jobs))):
            played[job.id] = result_of(job, by_lot(job))
        if rng.random() < 0.2:
            pair_off.cache_clear()  # all that a new process lacks
    assert played == whole


def test_the_seed_draws_a_swiss_events_first_round():
    def first_round(seed):
        event = event_of("abcd", format="swiss", pairs=1, seed=seed)
        return {frozenset(job.names) for job in due(schedule_of(event))}

    drawn = set().union(*map(first_round, range(20)))
    assert drawn == set(map(frozenset, combinations("abcd", 2)))
