"""UCI and GTP: the lines that pass, and real processes that misbehave."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.bots.launch import Program
from referee.bots.pool import NoShow, Player
from referee.core.clock import TimeControl
from referee.core.game import Terms
from referee.core.protocol import Fault
from referee.games import load_rules
from referee.host import Fixture
from referee.transports.gtp import Gtp
from referee.transports.uci import Uci
from referee.v1.referee_pb2 import Move, RefereeMessage, Start, Turn
from tests.helpers import ROOT
from tests.referee.test_host import hosted

UCI_HELLO = b"""?88 {Banner}\r
id name  Engine 2\r
option name Skill Level type spin default 20 min 0 max 20\r
option name Style type combo default Very Solid var Very Solid var Risky\r
option\tname Ponder type check default false\r
option name Clear Hash type button\r
option name UCI_Chess960 type check default false\r
option name Book type string default <empty>\r
uciok\r
"""
GTP_HELLO = b"= GNU Go\n\n= 3.8\n\n= name\nlevel\ntime_settings\ntime_left\n\n"
GO = {"size": "9", "komi": "7.5"}


def greeted(kind):
    engine = kind()
    data = UCI_HELLO if kind is Uci else GTP_HELLO
    *_, last = (message for byte in data for message in engine.feed(bytes([byte])))
    return engine, last.hello


def start(engine, **fields):
    sent = engine.encode(RefereeMessage(start=Start(**{"time_control": "none"} | fields))).decode()
    answer, asked = (b"readyok\n", "isready") if isinstance(engine, Uci) else (b"=\n\n", "\n")
    assert not list(engine.feed(answer * (sent.count(asked) - 1)))
    assert [message.WhichOneof("kind") for message in engine.feed(answer)] == ["ready"]
    return sent.splitlines()


def turn(engine, **fields):
    return engine.encode(RefereeMessage(turn=Turn(id=5, **fields))).decode().splitlines()


def test_an_engines_name_is_its_version():
    hellos = [greeted(kind)[1] for kind in (Uci, Gtp)]
    assert [(each.version, each.games) for each in hellos] == [
        ("Engine 2", ["chess"]),
        ("GNU Go 3.8", ["go"]),
    ]


def test_uci_options_are_sent_for_every_game_and_go_back_to_their_defaults():
    engine, _ = greeted(Uci)
    params = {"skill level": "3", "Style": "very solid", "Clear Hash": "true", "Book": "b"}
    assert start(engine, params=params) == [
        "setoption name Skill Level value 3",
        "setoption name Style value Very Solid",
        "setoption name Clear Hash",
        "setoption name Book value b",
        "isready",
        "ucinewgame",
        "isready",
    ]
    assert start(engine, params={"Style": "very solid", "Book": ""})[:-3] == [
        "setoption name Skill Level value 20",
        "setoption name Style value Very Solid",
        "setoption name Book value <empty>",
    ]


@pytest.mark.parametrize(
    ("params", "sent"),
    [
        ({"Hash": "8", "Threads": "2"}, ["Threads value 2", "Hash value 8"]),
        ({"Bishop": "1", "Rook": "2"}, ["Rook value 2", "Bishop value 1"]),
        ({"Rook": "2"}, ["Rook value 2", "Bishop value 3"]),
        ({"Log": "", "Tables": ""}, ["Log value "]),
        ({"Log": "<empty>"}, ["Log value "]),
    ],
)
def test_the_order_and_spelling_of_uci_options(params, sent):
    engine = Uci()
    spins = (f"{name} type spin default 3" for name in ("Hash", "Threads", "Rook", "Bishop"))
    options = "Log type string default ", "Tables type string default <empty>", *spins
    list(engine.feed("".join(f"option name {each}\n" for each in options).encode() + b"uciok\n"))
    for _ in range(2):
        assert start(engine, params=params)[:-3] == [f"setoption name {each}" for each in sent]


@pytest.mark.parametrize(
    ("theirs", "increments"),
    [
        ("9+0.002", ["winc 5 binc 2", "winc 2 binc 5"]),
        ("9d1", ["winc 5 binc 1000", "winc 1000 binc 5"]),
        ("9", ["winc 5 binc 0", "winc 0 binc 5"]),
    ],
)
def test_with_time_odds_each_side_has_its_own_increment(theirs, increments):
    for seat in (0, 1):
        uci, _ = greeted(Uci)
        player = engine("uci", "good", "9+0.005")
        uci.encode(fixture("uci").start(player, seat, "other", TimeControl.parse(theirs)))
        assert turn(uci, budget_ms=9)[1].endswith(increments[seat])


def test_a_uci_engine_may_set_itself_up_before_its_first_new_game():
    engine, _ = greeted(Uci)
    assert start(engine) == ["isready", "ucinewgame", "isready"]
    assert start(engine) == ["ucinewgame", "isready"]


@pytest.mark.parametrize(
    ("kind", "params", "words"),
    [
        (Uci, {"Skill Levl": "1"}, "no option 'Skill Levl'; did you mean 'skill level'"),
        (Uci, {"Skill Level": "21"}, "from 0 to 20 as Skill Level, not '21'"),
        (Uci, {"Skill Level": "1.5"}, "a whole number"),
        (Uci, {"Ponder": "1"}, "true or false"),
        (Uci, {"Style": "Wild"}, "Very Solid or Risky"),
        (Uci, {"Book": "a\nquit"}, "not one plain line"),
        (Uci, {"uci_chess960": "True"}, "option chess960 decides"),
        (Gtp, {"levl": "1"}, "no command 'levl'; did you mean 'level'"),
    ],
)
def test_a_bad_param_is_a_refusal(kind, params, words):
    with pytest.raises(Fault) as caught:
        start(greeted(kind)[0], params=params, options=GO)
    assert caught.value.reason == "absent"
    assert words in caught.value.words


@pytest.mark.parametrize(
    ("time", "seat", "fields", "limits"),
    [
        ("none", 0, {"nodes": 2000}, "nodes 2000"),
        ("1/move", 1, {"budget_ms": 1000, "moves_to_go": 1}, "movetime 1000"),
        (
            "9",
            0,
            {"budget_ms": 9, "opponent_clock_ms": 7, "moves_to_go": 3},
            "wtime 9 btime 7 movestogo 3",
        ),
        (
            "9+0.002",
            1,
            {"budget_ms": 9, "opponent_clock_ms": 7, "increment_ms": 2},
            "wtime 7 btime 9 winc 2 binc 2",
        ),
    ],
)
def test_uci_limits(time, seat, fields, limits):
    engine, _ = greeted(Uci)
    start(engine, time_control=time, seat=seat)
    assert turn(engine, **fields) == ["position startpos", f"go {limits}"]


def test_a_uci_position_has_every_move_of_this_game():
    engine, _ = greeted(Uci)
    start(engine)
    turn(engine, moves=["d2d4"])
    start(engine, position="FEN")
    turn(engine, moves=["e2e4"])
    assert turn(engine, moves=["e7e5", "g1f3"])[0] == "position fen FEN moves e2e4 e7e5 g1f3"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([], {}),
        (
            ["depth 9 seldepth 20 score mate -3 nodes 12 pv a1"],
            {"mate": -3, "depth": 9, "nodes": 12},
        ),
        (
            ["depth 2 multipv 1 score cp 5", "depth 2 multipv 12 score cp -90"],
            {"score": 5, "depth": 2},
        ),
        (["score cp 5 nodes 1", "score cp 90 lowerbound nodes 7"], {"score": 5, "nodes": 7}),
        (["score cp -8 upperbound", "string score cp 3 nodes 4"], {"score": -8}),
    ],
)
def test_a_move_has_the_last_exact_score_of_the_best_line(lines, expected):
    engine, _ = greeted(Uci)
    start(engine)
    turn(engine)
    said = "".join(f"info {line}\n" for line in lines) + "bestmove e2e4 ponder e7e5\n"
    (message,) = engine.feed(said.encode())
    assert message.move == Move(id=5, text="e2e4", **expected)


def test_other_lines_from_a_uci_engine_mean_nothing():
    engine, _ = greeted(Uci)
    start(engine)
    said = engine.feed(b"nothing to clear\n\nreadyok\nNone\n")
    assert {message.WhichOneof("kind") for message in said} == {None}


def test_a_gtp_command_may_be_given_twice_with_its_first_argument_in_the_name():
    params = {"level a": "1", "level b": "2"}
    assert start(greeted(Gtp)[0], options=GO, params=params)[-2:] == ["level a 1", "level b 2"]


@pytest.mark.parametrize(
    ("time", "settings"),
    [
        *[("none", "0 1 0"), ("60.9+1", "60 0 0"), ("5/move", "0 5 1"), ("25/300", "0 300 25")],
        *[("0.5+0.1", "1 0 0"), ("0.3/move", "0 1 4")],
    ],
)
def test_a_game_over_gtp(time, settings):
    engine, _ = greeted(Gtp)
    assert start(engine, options=GO, time_control=time, params={"level": "1"}) == [
        *("boardsize 9", "clear_board", "komi 7.5", f"time_settings {settings}", "level 1")
    ]
    assert turn(engine, moves=["d4"]) == ["play b d4", "genmove w"]
    assert [each.move.text for each in engine.feed(b"=\r\n\r\n= E5\r\n\r\n")] == ["E5"]
    assert turn(engine, moves=["e5", "pass"], budget_ms=4999, moves_to_go=1) == [
        *("play b pass", "time_left w 4 1", "genmove w")
    ]


def gtp_that_knows(*commands):
    engine = Gtp()
    list(engine.feed(("= A\n\n= 1\n\n= " + "\n".join(commands) + "\n\n").encode()))
    return engine


@pytest.mark.parametrize(("moves_to_go", "told"), [(0, "1 0"), (1, "1 4"), (5, "1 20")])
def test_a_gtp_engine_is_never_told_that_it_has_no_time(moves_to_go, told):
    start(engine := gtp_that_knows("time_left"), options=GO)
    assert turn(engine, budget_ms=250, moves_to_go=moves_to_go)[0] == f"time_left b {told}"


def test_a_gtp_engine_gets_its_seed_after_the_board_is_cleared():
    sent = start(gtp_that_knows("set_random_seed"), options=GO, seed=7)
    assert sent[:3] == ["boardsize 9", "clear_board", "set_random_seed 7"]


LIST, CLEAN = "final_status_list", "kgs-genmove_cleanup"
DEAD, AGAIN = f"{LIST} dead\n", f"{CLEAN} b\n"


@pytest.mark.parametrize(
    ("known", "exchanges", "move"),
    [
        (["undo"], [], {"text": "pass"}),
        ([LIST, CLEAN], [(DEAD, "= ")], {"text": "pass"}),
        ([LIST, CLEAN], [(DEAD, "? no"), (AGAIN, "= pass")], {"text": "pass"}),
        ([CLEAN], [(AGAIN, "= B1")], {"text": "B1"}),
        ([LIST, CLEAN, "undo"], [(DEAD, "= A1"), (f"undo\n{AGAIN}", "?\n\n= B1")], {"text": "B1"}),
        (
            [LIST],
            [(DEAD, "= A1\nC3")],
            {"text": "pass", "comment": "passed, though it holds these stones dead: A1 C3"},
        ),
    ],
)
def test_a_gtp_engine_that_passes_is_asked_to_capture_the_dead(known, exchanges, move):
    engine = gtp_that_knows(*known)
    for _ in range(2):
        start(engine, options=GO)
        assert turn(engine) == ["genmove b"]
        said = list(engine.feed(b"= PASS\n\n"))
        for question, answer in exchanges:
            assert (said, engine.follow_up) == ([], question.encode())
            engine.follow_up = b""
            said = list(engine.feed(f"{answer}\n\n".encode()))
        assert ([each.move for each in said], engine.follow_up) == ([Move(id=5, **move)], b"")
    is_cleaning = any(CLEAN in question for question, _ in exchanges)
    assert turn(engine, moves=["b1", "pass"])[-1] == f"{CLEAN if is_cleaning else 'genmove'} b"


WORDS = [
    "info",
    "score",
    "cp",
    "mate",
    "9" * 30,
    "-1",
    "bestmove",
    "option name",
    "type spin",
    "=",
    "?",
]


@given(
    st.sampled_from([Uci, Gtp]),
    st.lists(st.sampled_from([*WORDS, "\n", "\n\n"]) | st.text(max_size=3)),
)
def test_any_output_is_a_message_or_a_fault(kind, words):
    engine, _ = greeted(kind)
    start(engine, options=GO)
    turn(engine)
    try:
        kinds = [message.WhichOneof("kind") for message in engine.feed(" ".join(words).encode())]
    except Fault as fault:
        assert fault.reason == "protocol_error"
    else:
        assert len(list(filter(None, kinds))) <= 1


def engine(protocol, mode, time="30/move", params=None, transport=None, timeout=30):
    command = (sys.executable, "-S", str(ROOT / "tests/bots/engine.py"), protocol, mode)
    program = Program(command, "/", transport or protocol, startup_timeout=timeout)
    return Player(program, Terms(mode, TimeControl.parse(time)), params or {})


def fixture(protocol):
    game = {"uci": "chess", "gtp": "go"}[protocol]
    return Fixture(game, load_rules(game), "g", 1)


@pytest.mark.parametrize(
    ("protocol", "mode", "reason", "words"),
    [
        *[(each, "crash", "disconnect", "exited with status 3") for each in ("uci", "gtp")],
        *[(each, "hang", "time", "ran out of time") for each in ("uci", "gtp")],
        *[(each, "long_line", "protocol_error", "over 1 MiB") for each in ("uci", "gtp")],
        ("uci", "illegal", "illegal_move", "e2e5 is not legal"),
        ("uci", "none", "illegal_move", "played '(none)'"),
        ("uci", "flood", "time", "ran out of time"),
        ("gtp", "illegal", "illegal_move", "z99 is off the 19x19 board"),
        ("gtp", "resign", "resignation", "resigned"),
        ("gtp", "junk", "protocol_error", "b'thinking', which is no answer in GTP"),
        ("gtp", "flood", "protocol_error", "stale or unknown messages"),
        ("gtp", "refuse_play", "protocol_error", "refused `play b pass` with 'I will not'"),
        ("gtp", "refuse_genmove", "protocol_error", "refused `genmove w`"),
    ],
)
@pytest.mark.slow
def test_a_fault_loses_that_game_and_no_other(protocol, mode, reason, words):
    good = engine(protocol, "good")
    bad = engine(protocol, mode, "0.2/move" if reason == "time" else "30/move")

    async def work(host):
        return [await host.play(fixture(protocol), pair) for pair in ([good, bad], [good, good])]

    lost, after = (played.ending for played in hosted(work))
    assert (lost.result, lost.reason, after.reason) == ("first", reason, "rules")
    assert words in lost.detail


def test_a_flood_out_of_turn_forfeits():
    players = [engine("uci", "idle_flood"), engine("uci", "hang")]
    ending = hosted(lambda host: host.play(fixture("uci"), players)).ending
    assert (ending.result, ending.reason) == ("second", "protocol_error")


def test_an_engine_may_say_much_while_it_thinks_and_its_last_words_are_kept():
    async def work(host):
        chatty = await host.play(fixture("uci"), [engine("uci", "chatty"), engine("uci", "crash")])
        return chatty.moves[0], b"".join(log.output for log in host.take_logs())

    move, output = hosted(work)
    assert (move.text, move.score, move.depth, move.nodes) == ("g1f3", 0, 7, 99)
    assert b"no more memory" in output


@pytest.mark.parametrize(
    ("protocol", "player", "words"),
    [
        ("uci", engine("uci", "good", params={"Evil": "1"}), "has no option 'Evil'"),
        ("gtp", engine("gtp", "refuse_boardsize"), "refused `boardsize 19`"),
    ],
)
def test_a_refused_setting_is_found_before_play_and_never_forfeits(protocol, player, words):
    game = fixture(protocol)
    for work in (
        lambda host: host.try_out([player], [game.game], game),
        lambda host: host.play(game, [player, engine(protocol, "another")]),
    ):
        with pytest.raises(NoShow, match=words):
            hosted(work)


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["uci", "gtp"])
def test_an_engine_that_never_gets_ready_does_not_start(protocol):
    game = fixture(protocol)
    with pytest.raises(NoShow, match="did not send ready"):
        hosted(
            lambda host: host.try_out([engine(protocol, "unready", timeout=2)], [game.game], game)
        )


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["uci", "gtp"])
@pytest.mark.parametrize("wrong", ["grpc", "json", "pipe", "other"])
def test_an_engine_on_the_wrong_transport_is_told_which_to_use(protocol, wrong):
    wrong = {"uci": "gtp", "gtp": "uci"}[protocol] if wrong == "other" else wrong
    player, game = engine(protocol, "good", transport=wrong, timeout=2), fixture(protocol)
    with pytest.raises(NoShow, match=f"it speaks {protocol.upper()}.* --transport {protocol}"):
        hosted(lambda host: host.try_out([player], [game.game], game))


@pytest.mark.slow
def test_an_engine_that_needs_a_flag_for_gtp_is_told_so():
    silent = Program((sys.executable, "-S", "-c", "input()"), "/", "gtp")
    player, game = Player(silent, Terms("silent", TimeControl.parse("none"))), fixture("gtp")
    with pytest.raises(NoShow, match="such as GNU Go's --mode gtp"):
        hosted(lambda host: host.try_out([player], [game.game], game))
