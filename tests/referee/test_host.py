"""Real misbehaving processes against the referee, on every transport."""

import asyncio
import os
import sys
from dataclasses import replace

import grpc
import pytest
import uvloop

from referee.bots.launch import Launcher, Program
from referee.bots.pool import MAX_RUNNING, NoShow, Player
from referee.core.clock import TimeControl
from referee.core.game import Terms
from referee.games import load_rules
from referee.host import Fixture, Host
from referee.processes import tree
from referee.session import Session
from tests.helpers import ROGUE, TRANSPORTS, alive, noted

every_transport = pytest.mark.parametrize("transport", TRANSPORTS)


def player(name, mode, transport="pipe", time="30/move", notes=None, watchdog=60, **program):
    command = (sys.executable, str(ROGUE), *mode.split())
    env = {"NOTES": str(notes)} if notes else {}
    terms = Terms(name, TimeControl.parse(time), watchdog=watchdog)
    return Player(Program(command, "/", transport, env, **program), terms)


GOOD = player("good", "good")


def fixture(game_id):
    return Fixture("quadrex", load_rules("quadrex", {"size": 4}), game_id, 1)


def hosted(work, trace=False):
    async def main():
        host = Host(Launcher(trace=trace))
        try:
            return await work(host)
        finally:
            await host.close()

    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        return runner.run(main())


def games(*seatings):
    async def work(host):
        played = [await host.play(fixture(f"g{n}"), each) for n, each in enumerate(seatings)]
        return played, host.take_logs(), host.running

    return hosted(work)


@every_transport
@pytest.mark.parametrize(
    ("mode", "reason", "words"),
    [
        ("crash", "disconnect", "exited with status 3"),
        ("crash_on_start", "disconnect", "exited with status 3"),
        ("segfault", "disconnect", "was killed by signal 11"),
        ("close", "disconnect", "closed its"),
        ("resign", "resignation", "resigned"),
        ("say a1", "illegal_move", "played 'a1': a1 is occupied"),
        ("say z 5000", "illegal_move", "is not a move"),
        ("garbage", "protocol_error", "what?"),
        ("bad_utf8", "protocol_error", "\\xff"),
        ("huge", "protocol_error", "over 1 MiB"),
        ("id 0", "protocol_error", "with id 0"),
        ("id 9", "protocol_error", "which it had not been sent"),
        ("second_hello", "protocol_error", "sent hello out of turn"),
        ("stray_ready", "protocol_error", "sent ready out of turn"),
    ],
)
def test_a_fault_is_a_forfeit_in_words(transport, mode, reason, words):
    (played,), _, running = games([GOOD, player("bad", mode, transport)])
    assert (played.ending.result, played.ending.reason) == ("first", reason)
    assert played.ending.detail.startswith("bad ")
    assert words in played.ending.detail
    assert len(played.ending.detail) < 300
    assert ("bad" in running) == (reason in ("resignation", "illegal_move"))


@pytest.mark.parametrize(
    ("transport", "mode"),
    [("json", "endless"), ("pipe", "endless"), *((t, "babble") for t in TRANSPORTS)],
)
@pytest.mark.slow
def test_floods_on_the_stream_are_cut_off(transport, mode):
    (played,), _, _ = games([player("bad", mode, transport), GOOD])
    assert (played.ending.result, played.ending.reason) == ("second", "protocol_error")


@every_transport
@pytest.mark.parametrize(
    ("mode", "reason"), [("crash_after_move", "disconnect"), ("out_of_turn", "protocol_error")]
)
def test_a_fault_on_the_opponents_turn_ends_the_game_and_spares_the_opponent(
    transport, mode, reason
):
    thinker = player("thinker", "hang", time="none")
    (played,), _, running = games([player("bad", mode, transport), thinker])
    assert (played.ending.result, played.ending.reason) == ("second", reason)
    assert running == []  # so the thinker starts its next game fresh


@every_transport
@pytest.mark.parametrize(("time", "words"), [("0.1/move", "ran out of time"), ("none", "watchdog")])
@pytest.mark.slow
def test_a_hang_loses_on_time(transport, time, words):
    (played,), _, _ = games([player("bad", "hang", transport, time, watchdog=0.1), GOOD])
    assert (played.ending.result, played.ending.reason) == ("second", "time")
    assert words in played.ending.detail


@every_transport
def test_ready_has_a_deadline(transport):
    async def work(host):
        await host.greet([player("bad", "never_ready", transport)], ["quadrex"])
        return await host.play(fixture("g"), [GOOD, player("bad", "", startup_timeout=0.1)])

    assert hosted(work).ending.detail == "bad did not send ready within 0.1 seconds"


@every_transport
def test_a_late_answer_never_reaches_the_next_game(transport, tmp_path):
    late = player("late", "slow 0.45", transport, "0.01/move", tmp_path)
    played, _, _ = games([late, GOOD], [late, GOOD])
    assert [(each.ending.reason, each.moves) for each in played] == [("time", [])] * 2
    assert len(noted(tmp_path, "starts")) == 2


@every_transport
@pytest.mark.parametrize(
    ("mode", "starts"), [("good", 1), ("stale", 1), ("one_game", 3), ("farewell", 3)]
)
@pytest.mark.slow
def test_odd_but_lawful_bots_play_on(transport, mode, starts, tmp_path):
    odd = player("odd", mode, transport, notes=tmp_path)
    played, _, _ = games([odd, GOOD], [GOOD, odd], [odd, GOOD])
    assert [each.ending.reason for each in played] == ["rules"] * 3
    assert len(noted(tmp_path, "starts")) == starts


@pytest.mark.parametrize(("mode", "starts"), [("good", 2), ("one_game", 4), ("crash", 3)])
def test_a_bot_meets_itself_in_two_processes_each_with_its_seats_params(mode, starts, tmp_path):
    twins = [replace(player("a", mode, notes=tmp_path), params={"x": x}) for x in "01"]
    played, _, running = games(twins, twins)
    assert {each.ending.reason for each in played} == {"disconnect" if mode == "crash" else "rules"}
    assert (running, len(noted(tmp_path, "starts"))) == (["a"], starts)
    heard = [each["start"] for each in noted(tmp_path, "heard") if "start" in each]
    assert (
        sorted((s.get("seat", 0), s["params"]["x"]) for s in heard)
        == [(0, "0")] * 2 + [(1, "1")] * 2
    )


@pytest.mark.parametrize("transport", ["json", "pipe"])
def test_a_bot_that_prints_is_told_to_use_standard_error(transport):
    (played,), _, _ = games([player("loud", "print", transport, "0.3/move"), GOOD])
    with pytest.raises(NoShow) as caught:
        games([player("loud", "banner", transport, startup_timeout=1), GOOD])
    for words in (played.ending.detail, caught.value.reasons["loud"]):
        assert "thinking" in words
        assert "standard error" in words


@pytest.mark.parametrize(("mode", "output"), [("print", "thinking"), ("garbage", "what?")])
def test_the_winner_is_not_told_what_the_loser_printed(mode, output):
    async def work(host):
        played = await host.play(fixture("g"), [player("loud", mode, time="0.3/move"), GOOD])
        return played, host.take_trace()

    played, trace = hosted(work, trace=True)
    told = [each.noted.content.get("message", {}) for each in trace if each.bot == "good"]
    (detail,) = [message["end"]["detail"] for message in told if "end" in message]
    assert output in played.ending.detail
    assert detail.startswith("loud ")
    assert output not in detail


def test_a_used_and_a_new_process_that_both_exit_after_end():
    one, two, three = (player(name, "one_game") for name in "abc")
    played, _, _ = games([one, two], [one, three], [two, three])
    assert [each.ending.reason for each in played] == ["rules"] * 3


def test_a_game_for_which_neither_gets_ready_has_no_result():
    with pytest.raises(NoShow) as caught:
        games([player("a", "crash_on_start"), player("b", "crash_on_start")])
    assert caught.value.reasons == dict.fromkeys("ab", "exited with status 3")


@every_transport
def test_notes_are_logged_within_bounds(transport):
    (played,), _, _ = games(
        [player("a", "notes hi", transport), player("b", "wild_notes", transport)]
    )
    assert played.moves[0][5:8] == ("hi", -0.5, 0)
    assert played.moves[1][5:8] == ("y" * 997 + "...", None, None)


@every_transport
@pytest.mark.parametrize(
    ("mode", "words"),
    [
        ("exit_at_once", "exited with status 3"),
        ("silent", "did not send hello within 0.3 seconds"),
        ("chess", "does not play quadrex"),
        ("no_hello", "sent ready before hello"),
    ],
)
@pytest.mark.slow
def test_a_bot_that_does_not_start_gives_no_result(transport, mode, words):
    with pytest.raises(NoShow) as caught:
        games(
            [GOOD, player("bad", mode, transport, startup_timeout=0.3 if mode == "silent" else 30)]
        )
    assert list(caught.value.reasons) == ["bad"]
    assert words in caught.value.reasons["bad"]


@every_transport
@pytest.mark.slow
def test_100_mb_of_logs_are_drained_and_capped(transport):
    (played,), logs, _ = games([player("loud", "flood 100", transport), GOOD])
    assert played.ending.reason == "rules"
    assert logs[0][:2] == ("loud", "g0")
    assert len(logs[0].output) < 140_000
    assert b"bytes left out" in logs[0].output
    assert logs[0].output.endswith(b"last words\n")


@every_transport
def test_children_end_with_the_bot_though_they_ignore_sigterm_and_leave_its_session(
    transport, tmp_path
):
    wrapped = ("sh", "-c", f'"{sys.executable}" "{ROGUE}" family; sleep 600')
    family = Player(
        Program(wrapped, "/", transport, {"NOTES": str(tmp_path)}), Terms("f", GOOD.terms.time)
    )
    (played,), _, _ = games([family, GOOD])
    assert played.ending.reason == "rules"
    assert len(noted(tmp_path, "pids")) == 3
    assert not any(map(alive, noted(tmp_path, "pids")))


@every_transport
@pytest.mark.parametrize(
    ("mode", "limit", "words"),
    [
        ("hog", {"memory_mb": 150}, "limit of 150 MiB"),
        ("breed", {"max_processes": 4}, "limit of 4"),
    ],
)
def test_limits(transport, mode, limit, words, tmp_path):
    modest = player("modest", "good", transport, memory_mb=150, max_processes=1)
    (played,), _, _ = games([modest, player("bad", mode, transport, notes=tmp_path, **limit)])
    assert (played.ending.result, played.ending.reason) == ("first", "disconnect")
    assert words in played.ending.detail
    assert not any(map(alive, noted(tmp_path, "pids")))


@every_transport
def test_processor_time_includes_the_opponents_turn(transport):
    (played,), _, _ = games([player("ponderer", "ponder", transport), player("idle", "slow 0.1")])
    own_moves = sum(move.seat == 0 for move in played.moves)
    assert played.cpu_ms[0] >= 50 * (own_moves - 1) - 20 > played.cpu_ms[1]


@pytest.mark.slow
def test_idle_bots_are_capped_and_restarts_leak_nothing():
    async def work(host):
        counts = []
        for number in range(MAX_RUNNING + 3):
            await host.play(fixture("g"), [player(f"b{number}", "good"), player("c", "crash")])
            counts.append((len(os.listdir("/proc/self/fd")), len(tree.descendants(os.getpid()))))
        return counts, host.running

    counts, running = hosted(work)
    assert len(running) == MAX_RUNNING - 1
    assert counts[-1] == counts[-2] == counts[-3]


def test_a_token_seats_one_bot_once():
    from referee.transports.grpc_server import RpcServer

    async def main():
        server = RpcServer()
        address = await server.start("127.0.0.1:0")
        mine = server.invite(seat)
        server.invite(other)
        async with grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:

            def say_hello(token):
                play = channel.stream_stream("/referee.v1.Referee/Play")
                return play(iter([b"\x0a\x00"]), metadata=[("authorization", f"Bearer {token}")])

            codes = [await say_hello("guess").code()]
            seated = say_hello(mine)  # it has no status until the referee closes the stream
            await seat.wait(30)
            seat.link.close()
            await seated.code()
            codes.append(await say_hello(mine).code())
        await server.stop()
        return codes

    seat, other = Session(), Session()
    refused = grpc.StatusCode.UNAUTHENTICATED
    assert asyncio.run(main()) == [refused, refused]
    assert (seat.stream.awaited, other.stream.awaited, other.fault) == (None, "hello", None)


def test_a_trace_keeps_each_turn_of_a_lean_bot_as_it_was_sent():
    command = (sys.executable, "-m", "sample_bots", "random")
    players = [Player(Program(command, "/"), Terms(n, TimeControl.parse("60"))) for n in "ab"]

    async def work(host):
        return await host.play(fixture("g"), players), host.take_trace()

    played, trace = hosted(work, trace=True)
    sent = [each.noted.content["message"] for each in trace if each.bot == "a"]
    turns = [message["turn"] for message in sent if "turn" in message]
    assert [turn["id"] for turn in turns] == list(range(1, len(turns) + 1))
    moves = [move for turn in turns for move in turn["moves"]] + sent[-1]["end"]["moves"]
    assert moves == [move.text for move in played.moves]
