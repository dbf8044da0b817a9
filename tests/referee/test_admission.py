"""Admission and reconnecting, with no sockets and with the time given."""

from contextlib import suppress

import pytest

from referee.bots.pool import NoShow
from referee.core.clock import TICK, TimeControl
from referee.core.game import VOID, GameState, Terms, end_message
from referee.core.protocol import Fault, Stream
from referee.games import load_rules
from referee.remote.admission import HELLO_WAIT, Admission, Away, Goodbye, Invitation, digest_of
from referee.v1.referee_pb2 import BotMessage, RefereeMessage, Start


class Line:
    """A bot's end of one call."""

    def __init__(self, admission, token="secret", hello=True, **fields):
        self.call, self.heard, self.closed = admission.admit(token), [], False
        self.call.session.connect(self)
        if hello:
            self.say(hello={"instance": "one", **fields})

    def send(self, message):
        self.heard.append(message)
        return 0

    def close(self):
        self.closed = True

    def say(self, **fields):
        self.call.session.deliver(BotMessage(**fields), 0)

    def cut(self):
        self.call.session.fail(Fault("disconnect", "closed its stream"))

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
def admission(tokens):
    admission = Admission("quadrex", lambda: tokens)
    admission.invite({"far": Invitation(max_instances=2, wait=30)})
    return admission


def start(session):
    session.stream.open_game()
    session.link.send(RefereeMessage(start=Start(game_id="g")))


def game_with(session, time="10d1"):
    """The remote bot is first, and has been sent its second turn."""
    terms = Terms("far", TimeControl.parse(time))
    rules = load_rules("quadrex", {"size": 9})
    state = GameState(rules, ["a1", "c3"], [terms] * 2, [session.stream, Stream()])
    session.on_reply = state.reply
    session.link.send(state.next_turn())
    return state


def test_a_new_stream_gets_start_again_and_every_move_with_its_clock_run_down(admission):
    old = Line(admission)
    with admission.borrow(["far"]) as borrowed:
        session = borrowed[0].session
        start(session)
        old.say(ready={})
        state = game_with(session)
        old.say(move={"id": 1, "text": "e5"})
        state.put("g7")
        session.link.send(state.next_turn())
        assert (old.heard[-1].turn.id, old.heard[-1].turn.moves) == (2, ["e5", "g7"])

        state.turn_sent(0)
        for moment in range(0, 2_500_001, TICK):
            state.spent(moment)
        borrowed[0].spent = lambda: state.spent(60_000_000)  # the rest was a stall
        new = Line(admission)
        assert (old.status, new.kinds) == ("ABORTED", ["start"])
        old.say(move={"id": 2, "text": "i9"})
        new.say(ready={})
        turn = new.heard[-1].turn
        assert (turn.id, turn.moves) == (1, ["a1", "c3", "e5", "g7"])
        assert (turn.budget_ms, turn.clock_ms, turn.delay_ms) == (8500, 8500, 0)
        new.say(move={"id": 1, "text": "a9"})
        assert [move.text for move in state.moves[4:]] == ["a9"]
        assert session.fault is None
    assert admission.presence().processes == {"far": 1}


def test_a_game_that_ends_before_the_new_stream_is_ready_does_not_spoil_the_next(admission):
    old = Line(admission)
    with admission.borrow(["far"]) as borrowed:
        session = borrowed[0].session
        start(session)
        old.say(ready={})
        game_with(session)
        old.cut()
        new = Line(admission)
        session.link.send(end_message("g", VOID, ["e5"]))
        assert new.heard[-1].end.moves == ["a1", "c3", "e5"]
    with admission.borrow(["far"]):
        start(session)
        new.say(ready={})
        assert session.stream.awaited == "ready"
        new.say(ready={})
        assert (session.stream.awaited, session.fault) == (None, None)
    assert new.kinds == ["start", "end", "start"]


def test_another_process_does_not_take_over_a_game_and_the_wait_ends_it(admission):
    old = Line(admission)
    with admission.borrow(["far"]) as borrowed:
        session = borrowed[0].session
        start(session)
        old.cut()
        other = Line(admission, instance="two")
        admission.tick(30)
        assert (other.kinds, session.fault) == ([], None)
        admission.tick(1)
        assert session.fault.reason == "disconnect"
    assert admission.presence().processes == {"far": 1}


def test_a_bot_is_overdue_only_after_its_whole_wait(admission):
    admission.tick(29)
    assert admission.presence() == ({}, set())
    Line(admission).cut()
    admission.tick(29)
    assert admission.presence() == ({}, set())
    admission.tick(1)
    assert admission.presence() == ({}, {"far"})
    with pytest.raises(Away), admission.borrow(["far"]):
        pass
    Line(admission)
    assert admission.presence() == ({"far": 1}, set())


def test_a_fault_costs_the_game_and_invites_a_new_call(admission):
    line = Line(admission)
    with admission.borrow(["far"]) as borrowed:
        line.say(ready={})
        assert borrowed[0].session.fault.reason == "protocol_error"
        assert line.status == "UNAVAILABLE"
        again = Line(admission)
    assert (again.status, admission.presence().processes) == (None, {"far": 1})


def test_who_is_turned_away(admission, tokens):
    for token in ("", "wrong", digest_of("secret")):
        with pytest.raises(Goodbye, match="UNAUTHENTICATED"):
            admission.admit(token)
    assert Line(admission, games=["chess"]).status == "FAILED_PRECONDITION"
    lines = [Line(admission, instance=each) for each in "abc"]
    assert [line.status for line in lines] == [None, None, "RESOURCE_EXHAUSTED"]
    silent = [Line(admission, hello=False) for _ in range(3)]
    with pytest.raises(Goodbye, match="RESOURCE_EXHAUSTED"):
        admission.admit("secret")
    admission.tick(HELLO_WAIT + 1)
    assert {line.status for line in silent} == {"DEADLINE_EXCEEDED"}
    tokens.clear()
    admission.tick(0)
    assert {line.status for line in lines[:2]} == {"UNAUTHENTICATED"}
    assert admission.presence().processes == {}


def test_the_first_game_settles_the_version(admission):
    lines = {version: Line(admission, instance=version, version=version) for version in "12"}
    with admission.borrow(["far"]) as borrowed:
        kept = lines.pop(borrowed[0].hello.version)
    admission.invite({"far": Invitation(max_instances=2, wait=30)})
    ((other, line),) = lines.items()
    assert (kept.status, line.status) == (None, "UNAVAILABLE")
    assert Line(admission, version=other).status == "FAILED_PRECONDITION"


def test_a_game_that_never_began_settles_no_version(admission):
    broken = Line(admission, version="1")
    with suppress(NoShow), admission.borrow(["far"]):
        broken.cut()
        assert Line(admission, instance="two", version="2").status == "UNAVAILABLE"
        raise NoShow({"far": Fault("time", "sent no ready")})
    assert Line(admission, instance="two", version="2").status is None


def test_a_version_from_an_earlier_run_holds(tokens):
    admission = Admission("quadrex", lambda: tokens, versions={"far": "1"})
    admission.invite({"far": Invitation(max_instances=2, wait=30)})
    assert [Line(admission, version=each).status for each in "12"] == [None, "FAILED_PRECONDITION"]


def test_a_bot_that_meets_itself_needs_two_processes(admission):
    Line(admission)
    with pytest.raises(Away), admission.borrow(["far", "far"]):
        pass
    Line(admission, instance="two")
    with admission.borrow(["far", "far"]) as borrowed:
        assert {each.hello.instance for each in borrowed} == {"one", "two"}
