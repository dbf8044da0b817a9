"""Admission and reconnecting, with no sockets and with the time given."""

from contextlib import suppress

import pytest

from referee.clock import TICK, TimeControl
from referee.course import VOID, Course, Terms, end_message
from referee.games import load_rules
from referee.pool import NoShow
from referee.remote.lobby import HELLO_WAIT, Away, Goodbye, Guest, Lobby, digest_of
from referee.stream import Fault, Stream
from referee.v1.referee_pb2 import BotMessage, RefereeMessage, Start


class Line:
    """A bot's end of one call."""

    def __init__(self, lobby, token="secret", hello=True, **fields):
        self.call, self.heard, self.closed = lobby.admit(token), [], False
        self.call.seat.connect(self)
        if hello:
            self.say(hello={"instance": "one", **fields})

    def send(self, message):
        self.heard.append(message)
        return 0

    def close(self):
        self.closed = True

    def say(self, **fields):
        self.call.seat.deliver(BotMessage(**fields), 0)

    def cut(self):
        self.call.seat.fail(Fault("disconnect", "closed its stream"))

    @property
    def kinds(self):
        return [message.WhichOneof("kind") for message in self.heard]

    @property
    def status(self):
        return self.call.goodbye.status if self.closed else None


@pytest.fixture
def tokens():
    return {digest_of("secret"): "far"}


@pytest.fixture
def lobby(tokens):
    lobby = Lobby("quadrex", lambda: tokens)
    lobby.invite({"far": Guest(max_instances=2, wait=30)})
    return lobby


def start(seat):
    seat.stream.open_game()
    seat.link.send(RefereeMessage(start=Start(game_id="g")))


def course_with(seat, time="10d1"):
    """The visitor is first, and has been sent its second turn."""
    terms = Terms("far", TimeControl.parse(time))
    rules = load_rules("quadrex", {"size": 9})
    course = Course(rules, ["a1", "c3"], [terms] * 2, [seat.stream, Stream()])
    seat.on_reply = course.reply
    seat.link.send(course.next_turn())
    return course


def test_a_new_stream_gets_start_again_and_every_move_with_its_clock_run_down(lobby):
    old = Line(lobby)
    with lobby.borrow(["far"]) as borrowed:
        seat = borrowed["far"].seat
        start(seat)
        old.say(ready={})
        course = course_with(seat)
        old.say(move={"id": 1, "text": "e5"})
        course.put("g7")
        seat.link.send(course.next_turn())
        assert (old.heard[-1].turn.id, old.heard[-1].turn.moves) == (2, ["e5", "g7"])

        course.turn_sent(0)
        for moment in range(0, 2_500_001, TICK):
            course.spent(moment)
        borrowed["far"].spent = lambda: course.spent(60_000_000)  # the rest was a stall
        new = Line(lobby)
        assert (old.status, new.kinds) == ("ABORTED", ["start"])
        old.say(move={"id": 2, "text": "i9"})
        new.say(ready={})
        turn = new.heard[-1].turn
        assert (turn.id, turn.moves) == (1, ["a1", "c3", "e5", "g7"])
        assert (turn.budget_ms, turn.clock_ms, turn.delay_ms) == (8500, 8500, 0)
        new.say(move={"id": 1, "text": "a9"})
        assert [move.text for move in course.moves[4:]] == ["a9"]
        assert seat.fault is None
    assert lobby.presence().processes == {"far": 1}


def test_a_game_that_ends_before_the_new_stream_is_ready_does_not_spoil_the_next(lobby):
    old = Line(lobby)
    with lobby.borrow(["far"]) as borrowed:
        seat = borrowed["far"].seat
        start(seat)
        old.say(ready={})
        course_with(seat)
        old.cut()
        new = Line(lobby)
        seat.link.send(end_message("g", VOID, ["e5"]))
        assert new.heard[-1].end.moves == ["a1", "c3", "e5"]
    with lobby.borrow(["far"]):
        start(seat)
        new.say(ready={})
        assert seat.stream.awaited == "ready"
        new.say(ready={})
        assert (seat.stream.awaited, seat.fault) == (None, None)
    assert new.kinds == ["start", "end", "start"]


def test_another_process_does_not_take_over_a_game_and_the_wait_ends_it(lobby):
    old = Line(lobby)
    with lobby.borrow(["far"]) as borrowed:
        seat = borrowed["far"].seat
        start(seat)
        old.cut()
        other = Line(lobby, instance="two")
        lobby.tick(30)
        assert (other.kinds, seat.fault) == ([], None)
        lobby.tick(1)
        assert seat.fault.reason == "disconnect"
    assert lobby.presence().processes == {"far": 1}


def test_a_bot_is_overdue_only_after_its_whole_wait(lobby):
    lobby.tick(29)
    assert lobby.presence() == ({}, set())
    Line(lobby).cut()
    lobby.tick(29)
    assert lobby.presence() == ({}, set())
    lobby.tick(1)
    assert lobby.presence() == ({}, {"far"})
    with pytest.raises(Away), lobby.borrow(["far"]):
        pass
    Line(lobby)
    assert lobby.presence() == ({"far": 1}, set())


def test_a_fault_costs_the_game_and_invites_a_new_call(lobby):
    line = Line(lobby)
    with lobby.borrow(["far"]) as borrowed:
        line.say(ready={})
        assert borrowed["far"].seat.fault.reason == "protocol_error"
        assert line.status == "UNAVAILABLE"
        again = Line(lobby)
    assert (again.status, lobby.presence().processes) == (None, {"far": 1})


def test_who_is_turned_away(lobby, tokens):
    for token in ("", "wrong", digest_of("secret")):
        with pytest.raises(Goodbye, match="UNAUTHENTICATED"):
            lobby.admit(token)
    assert Line(lobby, games=["chess"]).status == "FAILED_PRECONDITION"
    lines = [Line(lobby, instance=each) for each in "abc"]
    assert [line.status for line in lines] == [None, None, "RESOURCE_EXHAUSTED"]
    silent = [Line(lobby, hello=False) for _ in range(3)]
    with pytest.raises(Goodbye, match="RESOURCE_EXHAUSTED"):
        lobby.admit("secret")
    lobby.tick(HELLO_WAIT + 1)
    assert {line.status for line in silent} == {"DEADLINE_EXCEEDED"}
    tokens.clear()
    lobby.tick(0)
    assert {line.status for line in lines[:2]} == {"UNAUTHENTICATED"}
    assert lobby.presence().processes == {}


def test_the_first_game_settles_the_version(lobby):
    lines = {version: Line(lobby, instance=version, version=version) for version in "12"}
    with lobby.borrow(["far"]) as borrowed:
        kept = lines.pop(borrowed["far"].hello.version)
    lobby.invite({"far": Guest(max_instances=2, wait=30)})
    ((other, line),) = lines.items()
    assert (kept.status, line.status) == (None, "UNAVAILABLE")
    assert Line(lobby, version=other).status == "FAILED_PRECONDITION"


def test_a_game_that_never_began_settles_no_version(lobby):
    broken = Line(lobby, version="1")
    with suppress(NoShow), lobby.borrow(["far"]):
        broken.cut()
        assert Line(lobby, instance="two", version="2").status == "UNAVAILABLE"
        raise NoShow({"far": "sent no ready"})
    assert Line(lobby, instance="two", version="2").status is None
