"""Remote bots as real processes, over loopback."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime

import grpc
import pytest

from arena.model.amendment import Amendment
from arena.runner.amend import amend
from referee.remote import server as remote_server
from tests.helpers import (
    ARENA,
    ROGUE,
    ROOT,
    arena,
    arena_json,
    engine,
    logged,
    loser,
    noted,
    own,
    running,
    sample,
    until,
    write_event,
)

AFAR = [sys.executable, str(ROOT / "tests/bots/afar.py")]
TLS = {"tls_cert": "arena-cert.pem", "tls_key": "arena-key.pem"}


def remote(name, **keys):
    return {"name": name, "remote": True, **keys}


class League:
    def __init__(self, folder, exits):
        self.folder, self.out, self.exits, self.trust = folder, folder / "out", exits, {}

    def write(self, bots, tls=False, **keys):
        if tls:
            arena("certificate", "localhost", "127.0.0.1", "--out", self.folder)
            keys |= TLS
            self.trust = {"ARENA_TLS": "1", "ARENA_CA": str(self.folder / TLS["tls_cert"])}
        self.path = write_event(self.folder, bots, **{"listen": "127.0.0.1:0", **keys})

    def token(self, name):
        return arena("token", "add", self.path, name).stdout.strip()

    def amend(self, action, *words):
        amend(self.out, Amendment(action, "a ruling", *words))

    def start(self, *flags):
        before = len(self.events("listening"))
        self.run = self.exits.enter_context(running("run", self.path, "--out", self.out, *flags))
        self.address = until(lambda: self.events("listening")[before:])[0]["address"]

    def events(self, kind):
        return [line for line in noted(self.out, "logs/arena.jsonl") if line["event"] == kind]

    def enter(self, name, token, command=AFAR, **variables):
        env = os.environ | self.trust | {"ARENA_ADDRESS": self.address, "ARENA_TOKEN": token}
        env |= {"NOTES": str(self.folder / name), **variables}
        bot = self.exits.enter_context(
            subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)
        )
        self.exits.callback(bot.kill)
        return bot

    def finish(self):
        said = self.run.communicate()[1]
        assert self.run.returncode == 0, said
        arena("verify", self.out)
        return logged(self.out)


@pytest.fixture
def league(tmp_path):
    with ExitStack() as exits:
        yield League(tmp_path, exits)


@contextmanager
def cable(address):
    """A TCP relay: its address, and a function that cuts every connection so far."""
    ends = []

    def carry(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def accept():
        with suppress(OSError):
            while True:
                near = listener.accept()[0]
                far = socket.create_connection(tuple(address.split(":")))
                ends.extend([near, far])
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=carry, args=pair, daemon=True).start()

    def cut():
        for end in list(ends):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", cut
        listener.shutdown(socket.SHUT_RDWR)
    for end in ends:
        end.close()


@pytest.mark.slow
def test_a_tls_league_goes_on_when_a_connection_is_cut(league):
    bots = [sample("near"), sample("nearer", transport="grpc"), remote("far"), remote("farther")]
    league.write(bots, tls=True, time="600", options={"size": 7})
    tokens, notes = {name: league.token(name) for name in ("far", "farther")}, league.folder / "far"
    league.start("--trace")
    with cable(league.address) as (address, cut):
        far = league.enter("far", tokens["far"], ARENA_ADDRESS=address, PAUSE_AT="3")
        farther = league.enter("farther", tokens["farther"])
        until(lambda: noted(notes, "paused"))
        (live,) = until(
            lambda: [
                game
                for each in noted(league.out, "live.json")
                for game in each["games"]
                if game["id"] == noted(notes, "heard")[0]["start"] and len(game["moves"]) >= 6
            ]
        )
        cut()
        (notes / "go").touch()
        games = league.finish()
        assert (far.wait(), farther.wait()) == (0, 0)
    assert len(games) == 12
    assert {game["reason"] for game in games} == {"rules"}
    start, *turns, again, caught_up = noted(notes, "heard")[:6]
    (game,) = [game for game in games if game["id"] == start["start"]]
    assert again == start
    assert caught_up["moves"] == [move for turn in turns for move in turn["moves"]]
    assert caught_up["clock_ms"] < turns[-1]["clock_ms"]
    assert live["moves"] == game["moves"][: len(live["moves"])]
    assert not (league.out / "live.json").exists()
    written = b"".join(path.read_bytes() for path in league.folder.rglob("*") if path.is_file())
    assert not any(token.encode() in written for token in tokens.values())


@pytest.mark.slow
def test_strangers_are_refused_and_an_absent_bot_holds_up_nobody(league):
    bots = [remote("absent", remote_wait=0.1), sample("a"), sample("b"), remote("far")]
    league.write(bots, pairs=2, concurrency=2)
    good, revoked = league.token("far"), league.token("absent")
    arena("token", "revoke", league.path, "absent")
    league.start()
    until(lambda: len(logged(league.out)) == 4)  # all that a and b can play without the others
    strangers = [league.enter("x", token) for token in ("", "wrong", revoked)]
    for stranger in strangers:
        assert re.search("UNAUTHENTICATED.*ARENA_TOKEN", stranger.communicate()[1])
    assert "127.0.0.1" in until(lambda: league.events("wrong_token"))[0]["address"]
    league.enter("far", good)
    games = league.finish()
    assert len(games) == 24
    for game in games:
        if "absent" in (game["first"], game["second"]):
            assert (game["reason"], loser(game)) == ("absent", "absent")
        else:
            assert game["reason"] == "rules"


@pytest.mark.slow
def test_a_bot_that_never_comes_back_forfeits_after_its_wait(league):
    league.write([sample("near"), remote("far")], time="600")
    token = league.token("far")
    league.start()
    league.enter("far", token, PAUSE_AT="1")
    until(lambda: noted(league.folder / "far", "paused"))
    league.run.kill()
    league.run.wait()

    # The wait is short only now, so that a slow start of the first process cannot use it up.
    league.write([sample("near"), remote("far", remote_wait=6)], time="600")
    league.start()
    league.enter("next", token, PAUSE_AT="2")
    until(lambda: noted(league.folder / "next", "paused"))
    arena("token", "revoke", league.path, "far")
    games = league.finish()
    assert [(game["reason"], loser(game)) for game in games] == [
        ("disconnect", "far"),
        ("absent", "far"),
    ]


@pytest.mark.slow
def test_a_bot_waits_out_the_arenas_failures_and_keeps_its_version(league):
    league.write([sample("near"), remote("far")], pairs=3, time="600", options={"size": 5})
    token, notes = league.token("far"), league.folder / "far"
    league.start()
    far = league.enter("far", token, PAUSE_AT="14", V="1")
    until(lambda: noted(notes, "paused") and logged(league.out))
    (gateway,) = own(league.run, "gateway_process")
    os.kill(gateway, signal.SIGKILL)
    until(lambda: league.events("void"))
    league.run.kill()
    league.run.wait()

    league.path.write_text(league.path.read_text().replace("127.0.0.1:0", league.address))
    league.start()
    assert "as version '1'" in league.enter("other", token, V="2").communicate()[1]
    (notes / "go").touch()
    assert [game["reason"] for game in league.finish()] == ["rules"] * 6
    assert far.wait() == 0

    league.start("--update", "far")
    league.enter("other", token, V="2")
    assert len(league.finish()) == 6
    assert sum("start" in each for each in noted(league.folder / "other", "heard")) == 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("transport", "mode", "reason"), [("grpc", "good", "rules"), ("json", "crash", "resignation")]
)
def test_connect_enters_a_bot_that_knows_nothing_of_tls(league, transport, mode, reason):
    league.write([sample("near"), remote("far")], tls=True)
    token, command = league.token("far"), shlex.join([sys.executable, str(ROGUE), mode])
    (league.folder / "far").mkdir()
    league.start()
    bridge = league.enter("far", token, [*ARENA, "connect", command, "--transport", transport])
    assert [game["reason"] for game in league.finish()] == [reason] * 2
    assert bridge.communicate()[1].count("against near") == 2
    assert bridge.returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(("game", "transport"), [("chess", "uci"), ("go", "gtp")])
def test_connect_enters_an_engine(league, game, transport):
    near = {"name": "near", "command": engine(transport), "transport": transport}
    league.write([near, remote("far")], game=game, opening_moves=0)
    token = league.token("far")
    league.start()
    command = [*ARENA, "connect", engine(transport), "--transport", transport]
    bridge = league.enter("far", token, command)
    assert [game["reason"] for game in league.finish()] == ["rules"] * 2
    assert bridge.wait() == 0


@pytest.mark.slow
def test_what_a_stranger_can_hold_is_capped(league):
    league.write([sample("near"), remote("far")], tls=True)
    league.start()
    place = tuple(league.address.split(":"))
    with ExitStack() as exits:
        silent = [
            exits.enter_context(socket.create_connection(place, timeout=60))
            for _ in range(remote_server.MAX_CONNECTIONS + 1)
        ]
        closed = [silent.pop()]
        assert closed[0].recv(1) == b""
        held = 0
        for each in silent:
            each.setblocking(False)
            try:
                each.recv(1)
            except BlockingIOError:
                held += 1
            each.settimeout(60)
        assert held > 0  # so the last was refused for their number, and not for its silence
        assert {each.recv(1) for each in silent} == {b""}
    with grpc.insecure_channel(league.address, [("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.stream_stream("/referee.v1.Referee/Play")(iter(()))
        assert call.code() == grpc.StatusCode.UNAVAILABLE


@pytest.mark.slow
def test_a_running_ladder_takes_its_first_remote_bot(league):
    keys = {"format": "ladder", "listen": "127.0.0.1:0"}
    league.path = write_event(league.folder, [sample("a"), sample("b")], pairs=None, **keys)
    league.run = league.exits.enter_context(
        running("run", league.path, "--out", league.out, "--trace", stderr=subprocess.DEVNULL)
    )
    until(lambda: logged(league.out))
    write_event(league.folder, [sample("a"), sample("b"), remote("far")], pairs=None, **keys)
    league.address = until(lambda: league.events("listening"))[0]["address"]
    league.enter("far", league.token("far"))
    until(lambda: any(game["first"] == "far" for game in logged(league.out)))
    league.run.send_signal(signal.SIGINT)
    assert {game["reason"] for game in league.finish()} == {"rules"}
    assert "far" in {line["bot"] for line in noted(league.out, "logs/trace.jsonl")}


@pytest.mark.slow
def test_a_bot_that_is_between_two_calls_hears_that_the_event_is_over(league):
    league.write([sample("near"), remote("far", max_instances=1)])
    token = league.token("far")
    league.start()
    league.enter("far", token, PAUSE_AT="1")
    until(lambda: noted(league.folder / "far", "paused"))
    spare = league.enter("spare", token, ARENA_WAIT="1")
    assert "limit of processes" in spare.stderr.readline()
    (league.folder / "far/go").touch()
    league.finish()
    assert spare.wait(30) == 0

    late = league.enter("late", token, ARENA_WAIT="0.2")
    assert "The event may be over" in late.communicate()[1]
    assert late.returncode == 1


@pytest.mark.slow
def test_a_sequential_test_is_not_won_by_absence(league):
    league.write([sample("new"), remote("base", remote_wait=0.1)], sprt={"elo0": 0, "elo1": 5})
    said = arena("run", league.path, "--out", league.out, status=4).stderr
    assert "base has no token" in said
    assert "error: base was not connected" in said
    assert logged(league.out) == []


def test_tokens(league):
    league.write([sample("near"), remote("far"), remote("other")])
    token = league.token("far")
    assert "revoke it first" in arena("token", "add", league.path, "far", status=2).stderr
    assert "no remote bot 'near'" in arena("token", "add", league.path, "near", status=2).stderr
    listed = arena_json("token", "list", league.path)["tokens"]
    assert {row["name"]: bool(row["created_at"]) for row in listed} == {"far": True, "other": False}
    file = league.folder / "event.tokens.json"
    assert token not in file.read_text()
    file.write_text("{")
    assert "is damaged" in arena("run", league.path, status=2).stderr


@pytest.mark.slow
def test_an_address_or_a_certificate_that_cannot_be_used(league):
    bots = [sample("near"), remote("far")]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        league.write(bots, listen=f"127.0.0.1:{taken.getsockname()[1]}")
        assert "already in use" in arena("run", league.path, "--out", league.out, status=4).stderr
    league.write(bots, tls=True)
    arena("certificate", "localhost", "--out", league.folder / "other")
    key = (league.folder / "other/arena-key.pem").replace(league.folder / "arena-key.pem")
    assert key.stat().st_mode & 0o077 == 0
    assert "is not the key of" in arena("run", league.path, "--out", league.out, status=2).stderr
    assert not league.out.exists()


@pytest.mark.slow
def test_a_token_under_a_name_that_was_given_during_the_run_admits_the_bot(league):
    league.write([remote("late", remote_wait=600), remote("far", remote_wait=600)])
    league.start()
    league.amend("rename", "far", "New")
    league.write([remote("late", remote_wait=600), remote("New", remote_wait=600)])
    league.enter("far", league.token("New"))
    until(lambda: league.events("connected"))
    league.enter("late", league.token("late"))
    assert {game["reason"] for game in league.finish()} == {"rules"}


@pytest.mark.slow
def test_the_wait_for_a_reinstated_bot_begins_anew(league):
    league.write([sample("near"), remote("late", remote_wait=600), remote("far", remote_wait=3)])
    league.start()
    league.amend("disqualify", "far")
    time.sleep(3.5)
    league.amend("reinstate", "far")
    league.amend("disqualify", "late")
    until(lambda: logged(league.out))
    reinstated = datetime.fromisoformat(league.events("amended")[1]["time"])
    forfeited = datetime.fromisoformat(logged(league.out)[0]["started_at"])
    assert (forfeited - reinstated).total_seconds() > 2
