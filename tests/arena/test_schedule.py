"""Formats, openings and the choice of the next job."""

import random
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.config.load import build_event
from arena.errors import BadInput
from arena.model.job import pair_of
from arena.openings.books import parse_book
from arena.openings.random_openings import RandomOpenings
from arena.runner.dispatch import choose
from arena.runner.lineup import Lineup
from arena.workers.messages import Play
from arena.workers.slots import Slot
from referee.bots.pool import MAX_RUNNING
from referee.games import game_names, load_rules
from tests.leagues import due, event_of, result_of, schedule_of


@given(st.integers(2, 12), st.integers(1, 3))
def test_a_round_robin_is_complete_and_balanced_wherever_it_stops(bots, pairs):
    event = event_of(range(bots), pairs=pairs)
    jobs = due(schedule := schedule_of(event))
    assert len({job.id for job in jobs}) == len(jobs) == schedule.size(schedule.plan)
    assert set(Counter(job.names for job in jobs).values()) == {pairs}
    games = Counter(dict.fromkeys(event.names, 0))
    met = Counter(dict.fromkeys(map(frozenset, combinations(event.names, 2)), 0))
    for one, other in zip(jobs[::2], jobs[1::2], strict=True):
        assert (one.pair, one.names) == (other.pair, other.names[::-1])
        games.update(one.names)
        met[frozenset(one.names)] += 1
        assert max(games.values()) - min(games.values()) <= 1 + bots % 2
        assert max(met.values()) - min(met.values()) <= 1


@given(st.permutations("abcde"))
def test_more_pairs_and_more_bots_in_any_order_only_add_jobs(names):
    before = set(due(schedule_of(event_of("abc", pairs=2))))
    bigger = event_of(names, pairs=3)
    assert before < set(due(schedule_of(bigger)))
    assert len(due(schedule_of(bigger, [result_of(job, None) for job in before]))) == 60 - 12


def test_another_seed_gives_other_games():
    assert not {job.seed for job in pair_of(1, "a", "b", 1)} & {
        job.seed for job in pair_of(2, "a", "b", 1)
    }


@pytest.mark.parametrize("game", game_names())
def test_random_openings_are_seeded_distinct_and_playable(game):
    rules = load_rules(game, {"size": 4} if "quadrex" in game else {})
    openings, again = RandomOpenings(rules, 2, seed=5), RandomOpenings(rules, 2, seed=5)
    positions = set()
    for number in range(100, 0, -1):
        position = rules.start()
        for move in openings.get(number).moves:
            assert position.play(move) != "swap"
        assert position.outcome is None
        positions.add(tuple(position.board()))
    assert len(positions) == 100
    assert again.get(7) == openings.get(7) != RandomOpenings(rules, 2, seed=6).get(7)


def test_openings_start_again_when_there_are_no_more():
    openings = RandomOpenings(load_rules("quadrex", {"size": 3}), 1, seed=1)
    drawn = [openings.get(number) for number in range(1, 19)]
    assert len(set(drawn)) == 9
    assert drawn[:9] == drawn[9:]


def test_a_book():
    text = "Spring openings\n# comment\nC3 ES; f6nw\n\n1. d4se swap\n"
    book = parse_book(text, load_rules("triangle-quadrex"), "b")
    assert [book.get(n).moves for n in (1, 2, 3)] == [
        ("c3es", "f6nw"),
        ("d4se", "swap"),
        ("c3es", "f6nw"),
    ]


def test_a_books_mistakes_name_their_lines():
    with pytest.raises(BadInput) as caught:
        parse_book(
            "a1 b2\na1 a1\nwhat now\na1 a2 b1 b2 c1", load_rules("quadrex", {"size": 3}), "b"
        )
    occupied, unreadable, finished = str(caught.value).splitlines()
    assert occupied == "b: move 2 (a1, line 2): a1 is occupied"
    assert "line 3" in unreadable
    assert finished == "b, line 4: this opening ends the game"


@given(st.text() | st.text("abc123 \n.;#", max_size=30))
def test_any_text_is_a_playable_book_or_an_error(text):
    rules = load_rules("quadrex", {"size": 3})
    try:
        book = parse_book(text, rules, "book")
    except BadInput as error:
        assert str(error).startswith("book")
        return
    for line, _ in map(book.get, range(1, book.size + 1)):
        position = rules.start()
        assert tuple(map(position.play, line)) == line
        assert position.outcome is None


class Bench(Slot):
    def __init__(self, remote=False, pairs=0):
        super().__init__()
        self.remote, self.whole_pairs, self.batch_size = remote, pairs > 0, max(1, 2 * pairs)

    def send(self, message):
        pass


def simulate(bots, workers, limits, seed, remote=(), pairs=0):
    """Workers that finish in random order. Returns the bots' starts for each game."""
    keys = [{"remote": True} if str(n) in remote else {"command": "x"} for n in range(bots)]
    tables = [{"name": str(n), "max_instances": limits.get(str(n)), **keys[n]} for n in range(bots)]
    event = build_event({"game": "quadrex", "bots": tables, "pairs": 2}, Path("/e"), [])
    rng, started, starts = random.Random(seed), {}, 0
    schedule, lineup = schedule_of(event), Lineup(event, Path("/out"))
    slots = [Bench(far, pairs) for far in {False, bool(remote)} for _ in range(workers)]
    while not schedule.done:
        for slot in (slot for slot in slots if not slot.orders):
            busy = {name for other in slots for job in other.jobs for name in job.names}
            choice = choose(schedule, lineup, slot, slots, set(remote) - busy)
            if not isinstance(choice, list):
                slot.give([choice])
                continue
            slot.give([Play(job, (), [], []) for job in choice])
            if pairs:
                assert set(Counter(job.pair for job in choice).values()) <= {2}
            for job in choice:
                assert job.id not in started
                assert slot.remote == any(name in remote for name in job.names)
                assert not busy & set(remote) & set(job.names)
                started[job.id], launched = job, set(job.names) - set(remote)
                starts += len(launched - set(slot.running))
                kept = [name for name in slot.running if name not in launched]
                slot.running = [*kept, *sorted(launched)][-MAX_RUNNING:]
        for name, most in limits.items():
            assert sum(name in slot.running for slot in slots) <= most
        slot = rng.choice([slot for slot in slots if slot.orders])
        if not slot.jobs:
            slot.running = [name for name in slot.running if name not in slot.orders[0].names]
        for job in slot.jobs:
            schedule.add(result_of(job, None))
        slot.orders = []
    assert started.keys() == {job.id for job in due(schedule_of(event))}
    return starts / len(started)


@given(
    st.integers(2, 9),
    st.integers(1, 5),
    st.dictionaries(st.sampled_from("01"), st.integers(1, 2)),
    st.integers(),
    st.fixed_dictionaries({"remote": st.sets(st.sampled_from("1234"))})
    | st.fixed_dictionaries({"pairs": st.integers(1, 4)}),
)
def test_every_job_goes_out_once_within_max_instances(bots, workers, limits, seed, venue):
    assert simulate(bots, workers, limits, seed, **venue) <= 2


def test_a_large_event_prefers_bots_that_are_running():
    # In the schedule's own order, nearly every game would start both of its bots.
    assert simulate(40, 2, {}, seed=1) < 0.2
    assert simulate(40, 8, {}, seed=1) < 0.75
    assert simulate(40, 8, {}, seed=1, pairs=20) < 0.75
