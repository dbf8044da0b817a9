"""How runs share cores, under a clock that the tests set."""

import random
from collections import Counter

import pytest

from arena.workers.sharing import TURN, Sharing, Wish


class Machine:
    """Its runs release a recalled claim at their next step, as if a game had just ended."""

    def __init__(self, cores):
        self.now, self.cores = 0.0, cores
        self.sharing = Sharing(range(cores), lambda: self.now)
        self.wishes, self.claims = {}, {}

    def groups(self, size=1):
        return [frozenset(range(at, at + size)) for at in range(0, self.cores - size + 1, size)]

    def join(self, priority=0, size=1, count=99, **how):
        share = self.sharing.join(priority)
        self.wishes[share] = [Wish(self.groups(size), count, **how)]
        self.claims[share] = []
        self.step(share)
        return share

    def leave(self, share):
        del self.wishes[share], self.claims[share]
        share.leave()

    def step(self, share):
        recalled = [each for each in self.claims[share] if each.is_recalled]
        self.claims[share] = share.update(self.wishes[share], recalled)
        used = [core for each in self.claims.values() for claim in each for core in claim.cores]
        assert len(used) == len(set(used)), "a core has two users"

    def settle(self):
        for _ in range(3):
            self.now += 0.3
            for share in self.wishes:
                self.step(share)
        return [sum(len(claim.cores) for claim in each) for each in self.claims.values()]


def test_a_higher_priority_gets_each_core_once_its_game_has_ended():
    machine = Machine(4)
    low, high = machine.join(), machine.join(priority=1)
    assert [claim.is_recalled for claim in machine.claims[low]] == [True] * 4
    machine.step(high)
    assert machine.claims[high] == []
    assert machine.settle() == [0, 4]
    low.priority = 2
    assert machine.settle() == [4, 0]
    machine.leave(low)
    assert machine.settle() == [4]


def test_cores_that_a_higher_priority_cannot_use_go_to_a_lower_one():
    machine = Machine(4)
    high, _ = machine.join(priority=1, count=3), machine.join()
    assert machine.settle() == [3, 1]
    machine.claims[high][0].is_spare = True
    machine.wishes[high] = [Wish(machine.groups(), 2)]
    assert machine.settle() == [2, 2]


def test_equal_priorities_share_at_once_and_then_keep_their_cores():
    machine = Machine(6)
    for _ in range(3):
        machine.join()
    assert machine.settle() == [2, 2, 2]
    before = dict(machine.claims)
    machine.now += 10 * TURN
    machine.settle()
    assert machine.claims == before


def core_time(cores, sizes):
    """Each run's part of all the cores' time."""
    machine, served = Machine(cores), Counter()
    for size in sizes:
        machine.join(size=size)
    while machine.now < 60 * TURN:
        served.update(dict(enumerate(machine.settle())))
    return [served[number] / served.total() for number in range(len(sizes))]


@pytest.mark.parametrize(("cores", "runs"), [(1, 2), (2, 5), (3, 2)])
def test_equal_priorities_take_turns_at_what_cannot_be_divided(cores, runs):
    assert core_time(cores, [1] * runs) == pytest.approx([1 / runs] * runs, rel=0.1)


def test_a_run_whose_games_need_every_core_gets_its_turns_too():
    assert core_time(2, [1, 1, 1, 2])[-1] > 1 / 4


def test_a_build_waits_for_the_games_on_its_cores_and_gives_way_only_to_a_higher_priority():
    machine = Machine(2)
    games = machine.join()
    build = machine.join(size=2, count=1, is_build=True)
    assert machine.claims[build] == []
    assert machine.settle() == [0, 2]
    machine.now += 10 * TURN
    assert machine.settle() == [0, 2]
    games.priority = 5
    assert machine.settle() == [2, 0]


@pytest.mark.parametrize("seed", range(30))
def test_no_core_ever_has_two_users_and_none_is_left_idle(seed):
    rng = random.Random(seed)
    machine = Machine(rng.choice([1, 2, 4, 7]))
    for _ in range(150):
        machine.now += rng.choice([0, 0.3, TURN])
        shares, what = list(machine.wishes), rng.random()
        if what < 0.15 or not shares:
            how = {"is_build": rng.random() < 0.2, "is_urgent": rng.random() < 0.9}
            machine.join(rng.randrange(3), rng.randint(1, machine.cores), rng.randint(1, 4), **how)
        elif what < 0.25:
            machine.leave(rng.choice(shares))
        elif what < 0.35:
            rng.choice(shares).priority = rng.randrange(3)
        else:
            machine.step(rng.choice(shares))
    machine.join(priority=-1)
    assert sum(machine.settle()) == machine.cores
