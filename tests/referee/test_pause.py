"""Sandboxed bots out of turn. These assert on process states and processor ticks."""

import asyncio
import os
import shlex
import signal
import sys
import time
from dataclasses import replace
from unittest.mock import Mock

import pytest

from referee.bots.launch import Program
from referee.bots.pause import PausingLink
from referee.bots.pool import Player
from referee.core.clock import TimeControl
from referee.core.game import Terms
from referee.games import load_rules
from referee.host import Fixture
from referee.opponent import Opponent, Question
from referee.processes import tree
from referee.processes.sandbox import Sandbox
from referee.transports import grpc_server
from tests.helpers import ROOT, TRANSPORTS, alive, engine, needs_bubblewrap, process_state
from tests.referee.test_host import GOOD, fixture, games, hosted

pytestmark = [needs_bubblewrap, pytest.mark.slow]
BOTS = ROOT / "tests/bots"


def boxed(command, transport="pipe", **program):
    made = Program(tuple(command), str(BOTS), transport, sandbox=Sandbox(), **program)
    return Player(made, Terms("boxed", TimeControl.parse("30/move")))


def thief(mode="plain", transport="pipe", **program):
    return boxed([sys.executable, "thief.py", mode], transport, **program)


async def seated(host, player):
    opponent = Opponent(host)
    opponent.question = Question(player, fixture("g"), 0)
    await opponent.show(opponent.question)
    return opponent


async def take_turn(opponent):
    await opponent.ask(opponent.question._replace(moves=opponent.moves))


def inside(bot):
    return tree.descendants(bot.process.pid)


def keeper_of(bot):
    return int(tree.read(bot.process.pid, "stat").split()[3])


def ticks(bot):
    return sum(map(tree.cpu_seconds, inside(bot)))


async def stopped(bot):
    async with asyncio.timeout(10):
        while {process_state(pid) for pid in inside(bot)} - {"T", "Z"}:
            await asyncio.sleep(0.002)


async def stays_stopped(bot):
    await stopped(bot)
    before = ticks(bot)
    await asyncio.sleep(0.05)
    assert ticks(bot) == before
    assert {process_state(pid) for pid in inside(bot)} <= {"T", "Z"}


@pytest.mark.parametrize("mode", ["session", "group", "timer", "fork"])
def test_no_child_runs_out_of_turn(mode):
    async def work(host):
        opponent = await seated(host, thief(mode))
        await stays_stopped(opponent.bot)
        assert len(inside(opponent.bot)) >= 6
        for _ in range(3):
            await take_turn(opponent)
            await stays_stopped(opponent.bot)
            opponent.state.put(opponent.state.position().legal_moves()[-1])
        assert len(opponent.state.moves) == 6

    hosted(work)


def test_every_thread_has_stopped_before_the_next_turn(monkeypatch):
    monkeypatch.setattr("referee.bots.pause._LONGEST_STOP", 30)  # for a loaded machine

    async def work(host):
        player = boxed([sys.executable, "rogue.py", "threads", "200"])
        opponent = await seated(host, player)
        threads = os.listdir(f"/proc/{inside(opponent.bot)[-1]}/task")
        assert len(threads) > 200
        await take_turn(opponent)
        assert set(map(process_state, threads)) == {"T"}

    hosted(work)


def test_a_bot_can_cancel_its_alarm_after_its_reply(monkeypatch):
    monkeypatch.setattr("referee.bots.pause._TIDY", 30)  # for a loaded machine

    async def work(host):
        player = boxed([sys.executable, "rogue.py", "alarm"])
        opponent = await seated(host, player)
        await take_turn(opponent)
        await stays_stopped(opponent.bot)
        return opponent.bot.output.take()

    assert hosted(work) == b"cancelled\n"


def test_a_bot_that_is_never_idle_is_waited_for_once_in_a_game():
    async def work():
        process = Mock(**{"thread_states.return_value": {"D"}})
        link, looks = PausingLink(Mock(), process, pings=False), []
        await link.settle()
        for _ in range(3):
            link.send(None)
            process.reset_mock()
            await link.pause()
            looks.append([name for name, *_ in process.mock_calls].index("signal_sandbox"))
        return looks

    first, *later = asyncio.run(work())
    assert first > 0
    assert later == [0, 0]


def test_a_helper_that_signals_its_own_group_does_not_end_the_bot():
    player = boxed([sys.executable, "rogue.py", "timeout"])
    (played,), _, _ = games([player, GOOD])
    assert played.ending.reason == "rules"


def test_one_bot_starts_or_gets_ready_at_a_time():
    player = boxed([sys.executable, "rogue.py", "slow_start"])
    _, logs, _ = games([player, player])
    times = sorted((float(each), n) for n, log in enumerate(logs) for each in log.output.split())
    assert len(times) == 8
    assert [bot for _, bot in times[::2]] == [bot for _, bot in times[1::2]]


def test_checking_shared_memory_takes_little_of_the_opponents_core():
    async def work(host):
        player = boxed([sys.executable, "rogue.py", "shared"], memory_mb=400)
        bot = (await seated(host, player)).bot
        before, began = tree.cpu_seconds(keeper_of(bot)), time.monotonic()
        await asyncio.sleep(1.5)
        assert len(inside(bot)) == 9
        return (tree.cpu_seconds(keeper_of(bot)) - before) / (time.monotonic() - began)

    assert hosted(work) < 0.08


def test_with_ponder_it_runs_out_of_turn_but_stays_on_its_core():
    async def work(host):
        opponent = await seated(host, thief("unpin", ponder=True))
        await take_turn(opponent)
        before = ticks(opponent.bot)
        async with asyncio.timeout(10):
            while ticks(opponent.bot) < before + 0.1:
                await asyncio.sleep(0.01)
        return {frozenset(os.sched_getaffinity(pid)) for pid in inside(opponent.bot)}

    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert hosted(work) == {frozenset({min(cores)})}
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_it_reads_each_end_is_paused_between_games_and_leaves_by_itself(transport, monkeypatch):
    monkeypatch.setattr("referee.bots.pause.SETTLE", 0.4)  # for a loaded machine

    async def work(host):
        player = thief("nice", transport)
        played = await host.play(fixture("g"), [player, GOOD])
        assert played.ending.reason == "rules"
        assert host.take_logs() == [("boxed", "g", b"read the end of g\n")]
        (bot,) = await host.greet([player], [])
        await stopped(bot)
        pids = inside(bot)
        await host.release(["boxed"])
        assert not any(map(alive, pids))
        assert host.take_logs() == [("boxed", "g", b"left by itself\n")]

    hosted(work, trace=True)


@pytest.mark.parametrize(("protocol", "game"), [("uci", "chess"), ("gtp", "go")])
def test_an_engine_that_thinks_on_is_paused(protocol, game):
    async def work(host):
        player = boxed(shlex.split(engine(protocol, "ponder")), protocol)
        played = await host.play(Fixture(game, load_rules(game, {}), "g", 1), [player, player])
        assert played.ending.reason == "rules"
        for bot in await host.greet([player, player], []):
            await stays_stopped(bot)

    hosted(work)


def test_a_paused_bot_ends_with_its_keeper():
    async def work(host):
        bot = (await seated(host, thief())).bot
        await stopped(bot)
        pids = inside(bot)
        os.kill(keeper_of(bot), signal.SIGKILL)
        async with asyncio.timeout(10):
            while any(map(alive, pids)):
                await asyncio.sleep(0.01)

    hosted(work)


def test_pauses_that_outlast_a_pings_timeout_drop_no_connection(monkeypatch):
    monkeypatch.setitem(grpc_server._FOR_LAUNCHED, "grpc.http2.ping_timeout_ms", 100)
    options = "keepalive_time_ms=1000,keepalive_timeout_ms=2000,http2.ping_timeout_ms=2000"
    player = boxed([sys.executable, "rogue.py", "good"], "grpc")
    env = {"GRPC_OPTIONS": f"{options},http2.max_pings_without_data=0"}
    player = replace(player, program=replace(player.program, env=env))

    async def spar(opponent):
        for wait in (1.1, 2.5, 2.5, 0):
            await take_turn(opponent)
            assert opponent.bot.session.fault is None
            await asyncio.sleep(wait)
            opponent.state.put(opponent.state.position().legal_moves()[-1])

    async def work(host):
        """Several at once, since it is chance whether a pause comes just after a ping."""
        named = [replace(player, terms=replace(player.terms, name=name)) for name in "abc"]
        opponents = [await seated(host, each) for each in named]
        await asyncio.gather(*map(spar, opponents))

    hosted(work)
