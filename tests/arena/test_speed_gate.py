"""`--expect-same` times both versions. The times here are made up, so nothing is timed."""

import json
import math
import random
import shlex
import sys
from collections import Counter

import pytest

from arena.formats import schedule_for
from arena.formats.plan import Plan
from arena.formats.schedule import Request
from arena.reports.wording import PLAIN
from arena.standings.sameness import Sameness
from arena.stats.speed import speed_of, student_95
from tests.helpers import ROOT, arena, arena_json, logged

BOT = shlex.join([sys.executable, "-S", str(ROOT / "tests/bots/tunable.py"), "plain"])


def game(bot, number, ms, follows=None):
    moves = [{"text": "a1", "seat": 0, "elapsed_ms": each} for each in (1000, ms, ms)]
    played = {"id": f"{bot}{number}", "first": bot, "pair_number": number, "moves": moves}
    return played | {"opening_moves": 1, "reason": "rules", "follows": follows}


def compared(times, limit=None, parted=()):
    found = Sameness("new", "base", limit)
    for number, (new, base) in enumerate(times, 1):
        found.add(game("new", number, new))
        found.add(game("base", number, base, None if number in parted else f"new{number}"))
    return found.result(len(times))


@pytest.mark.parametrize(
    ("freedom", "published"), [(1, 12.706), (2, 4.303), (5, 2.571), (19, 2.093), (10_000, 1.960)]
)
def test_students_t_is_that_of_the_tables(freedom, published):
    assert student_95(freedom) == pytest.approx(published, abs=0.001)


@pytest.mark.parametrize("games", [3, 20])
def test_the_interval_covers_the_true_ratio_and_copies_pass_the_strictest_gate(games):
    rng, covered, passed = random.Random(games), 0, 0
    for _ in range(1000):
        lengths = [rng.uniform(1, 100) for _ in range(games)]
        times = [[each * math.exp(rng.gauss(0, 0.1)) for _ in "ab"] for each in lengths]
        covered += (speed := speed_of([(a, 3 * b) for a, b in times])).low <= 3 <= speed.high
        passed += not speed_of(times).shows_slowdown(0)
    assert 930 <= covered <= 970
    assert passed >= 960


def test_the_gate_fails_only_what_the_games_show():
    slow = [(12, 10), (12.2, 10), (11.8, 10), (12, 10)]
    assert compared(slow).speed.ratio == pytest.approx(10 / 12, abs=0.001)
    verdicts = {limit: compared(slow, limit) for limit in (None, 10, 20, 30)}
    assert [each.verdict for each in verdicts.values()] == ["same", "slower", "same", "same"]
    said = {limit: " ".join(PLAIN.compared(each)) for limit, each in verdicts.items()}
    assert said[10].startswith("SLOWER: new takes over 10% longer than base.")
    assert "do not rule that out" in said[20]
    assert "within the limit" in said[30]


def test_games_that_were_parted_are_not_timed_and_a_gate_needs_two():
    times = [(10, 10), (10, 500), (10, 10)]
    assert compared(times, parted={2}).speed.ratio == 1
    assert compared(times, 5, parted={1, 2}).verdict == "inconclusive"
    assert compared(times, parted={1, 2}).verdict == "same"


def test_each_version_goes_first_once_in_every_two_openings():
    schedule = schedule_for(Plan("selfplay", 1, ["new", "base"], 40, {"expect_same": True}))
    assert schedule.take(Request(["new", "base"], busy=["base"])) is None
    leaders = []
    while job := schedule.take(Request(["new", "base"])):
        mate = schedule.take_mate(job)
        assert (mate.pair_number, {job.first, mate.first}) == (len(leaders) + 1, {"new", "base"})
        leaders.append(job.first)
    orders = Counter(zip(leaders[::2], leaders[1::2], strict=True))
    assert orders.keys() == {("new", "base"), ("base", "new")}
    assert orders.total() == 20


def test_new_processes_play_each_game_and_the_standings_have_the_speed(tmp_path):
    noting = shlex.join(["sh", "-c", f"echo >> {tmp_path}/starts; exec {BOT}"])
    flags = ("--option", "size=4", "--transport", "json", "--pairs", 3, "--out", tmp_path / "out")
    match = ("match", noting, BOT, *flags, "--expect-same", "--concurrency", 2)
    speed = arena_json(*match)["speed"]
    assert 0 < speed["low"] <= speed["ratio"] <= speed["high"]
    assert len((tmp_path / "starts").read_text()) == 1 + 2 * 3
    games = {each["id"]: each for each in logged(tmp_path / "out")}
    seconds = [each for each in games.values() if "follows" in each]
    assert sorted(games[each["follows"]]["pair_number"] for each in seconds) == [1, 2, 3]
    assert json.loads((tmp_path / "out/standings.json").read_text())["compared"]["speed"] == speed


@pytest.mark.slow
def test_a_slower_version_fails_the_gate_which_may_change_on_resuming(tmp_path):
    lagging = f'while read -r line; do sleep 0.1; echo "$line"; done | {BOT}'
    flags = ("--option", "size=4", "--transport", "json", "--pairs", 6, "--out", tmp_path)
    match = ("match", shlex.join(["sh", "-c", lagging]), BOT, *flags, "--expect-same")
    assert arena_json(*match)["verdict"] == "same"
    assert arena(*match, "--max-slowdown", 10, status=1).stdout.startswith("SLOWER")
    assert "SLOWER" in arena("standings", tmp_path).stdout
    arena("verify", tmp_path)
    assert "needs --expect-same" in arena(*match[:-1], "--max-slowdown", 5, status=2).stderr
