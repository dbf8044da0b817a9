"""A mistake in the rules that the trial has missed costs no bot a game."""

import shutil
import sys
from types import SimpleNamespace

import pytest

from referee.bots.launch import Program
from referee.bots.pool import Player
from referee.core.clock import TimeControl
from referee.core.game import Terms
from referee.games import IllegalMove, load_rules
from referee.games.failures import try_move
from referee.host import Fixture, Spoiled, check_rules
from tests.arena.test_trial import RUN, race_with
from tests.helpers import ROOT, arena, logged, needs_bubblewrap, play, sample, write_event
from tests.referee.test_host import hosted

SEARCHING = ROOT / "tests/bots/searching.py"
IN_A_BOT = "'ARENA_TRANSPORT' in os.environ"
PAST_THE_TRIAL = "'arena.config.trial' not in str(os.sys.modules['__main__'].__spec__)"
LEGAL = "if move not in self.legal_moves()"


def failing_when(condition):
    return RUN, f"{RUN}        if {condition}:\n            raise KeyError('oops')\n"


def played(changes, searched):
    file = race_with(*changes)
    program = Program((sys.executable, str(SEARCHING), *searched), "/", "pipe", game_file=file)
    players = [Player(program, Terms(name, TimeControl.parse("30/move"))) for name in "AB"]
    fixture = Fixture("race", load_rules(file, {"open": True}), "id", 1, chance_key="key")
    return hosted(lambda host: host.play(fixture, players))


@pytest.mark.parametrize(
    ("changes", "searched", "words"),
    [
        (failing_when("True"), [], "Track.play raised KeyError at race.py"),
        (failing_when("boost"), ["boost"], "Track.play raised KeyError at race.py"),
        (failing_when(f"self.steps[0] and {IN_A_BOT}"), [], "they raised an exception in A"),
        (("ROLLS = ", f"assert not {IN_A_BOT}\nROLLS = "), [], "they raised an exception in A"),
        ((LEGAL, f"{LEGAL} or move == 'run'"), [], "Track.play refused 'run', which legal_moves"),
        ((LEGAL, f"{LEGAL} or move == 'boost'"), ["boost"], "Track.play refused 'boost'"),
        (('["run", "boost"]', "[]"), [], "Track.legal_moves gave no move"),
    ],
)
def test_the_game_is_void_and_the_method_is_named(changes, searched, words):
    with pytest.raises(Spoiled, match=f"the rules of race failed: {words}"):
        played(changes, searched)


@pytest.mark.parametrize("move", ["nothing", "card1"])
def test_a_bot_that_misuses_the_rules_still_forfeits(move):
    assert played((), [move]).ending.reason == "disconnect"


def event(folder, changes, *searched):
    """Its two bots are sandboxed."""
    (folder / "race.py").write_text(race_with(*changes).source)
    shutil.copy(SEARCHING, folder)
    bots = [{"name": name, "command": [sys.executable, SEARCHING.name, *searched]} for name in "AB"]
    return write_event(
        folder, bots, game="./race.py", options={"open": True}, concurrency=1, sandbox=True
    )


@needs_bubblewrap
@pytest.mark.slow
def test_a_sandboxed_bots_search_is_tried_by_the_referee(tmp_path):
    path = event(tmp_path, failing_when(f"boost and {PAST_THE_TRIAL}"), "boost")
    said = arena("run", path, "--out", tmp_path / "out", status=4).stderr
    assert (
        "void 3 times; the last time the rules of race failed: Track.play raised KeyError" in said
    )
    assert logged(tmp_path / "out") == []
    check = ["check", f"{sys.executable} searching.py boost", "--game", "./race.py"]
    said = arena(*check, "--option", "open=true", cwd=tmp_path, status=4).stderr
    assert "the game's rules failed: Track.play raised KeyError" in said


@needs_bubblewrap
@pytest.mark.slow
def test_a_sandboxed_bot_cannot_void_a_game_by_its_word_alone(tmp_path):
    arena("run", event(tmp_path, failing_when(IN_A_BOT), "run"), "--out", tmp_path / "out")
    assert [game["fault"] for game in logged(tmp_path / "out")] == ["own_rules_failed"] * 2
    arena("verify", tmp_path / "out", "--game", tmp_path / "race.py")


@pytest.mark.slow
def test_a_mistake_that_the_trial_finds_refuses_the_event(tmp_path):
    (tmp_path / "race.py").write_text(race_with("self.steps[:]", "self.steps").source)
    path = write_event(tmp_path, [sample("A"), sample("B")], game="./race.py")
    assert "Track.copy shares state" in arena("run", path, status=2).stderr
    assert not (tmp_path / "event-results").exists()


@pytest.mark.slow
def test_an_illegal_move_forfeits_even_if_the_rules_raise_on_it(tmp_path):
    changes = ("text.strip().lower()", "text.strip().lower() if text != 'far' else [][0]")
    rules = load_rules(race_with(*changes), {"open": True})
    position = rules.start()
    for move in ("card1", "card2", "roll1"):
        position.play(move)
    with pytest.raises(IllegalMove, match="not among the legal moves"):
        try_move(rules, position, "far")
    broken = load_rules(race_with(*failing_when("True")), {"open": True})
    position = broken.start()
    for move in ("card1", "card2", "roll1"):
        position.play(move)
    with pytest.raises(KeyError):
        try_move(broken, position, " RUN")

    (tmp_path / "race.py").write_text(race_with(*changes).source)
    (tmp_path / "far.py").write_text(
        "from referee.client import Bot, run\n"
        "class Far(Bot):\n    def move(self, turn): return 'far'\nrun(Far())\n"
    )
    bots = [{"name": "far", "command": [sys.executable, "far.py"]}, sample("other")]
    assert {game["reason"] for game in play(tmp_path, bots, game="./race.py")} == {"illegal_move"}
    arena("verify", tmp_path / "out", "--game", tmp_path / "race.py")


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_bubblewrap)])
@pytest.mark.slow
def test_a_sample_bot_does_not_lose_when_the_rules_fail_in_an_imagined_position(sandbox, tmp_path):
    source = (ROOT / "sample_bots/game/race.py").read_text()
    failing = (
        f"    def advance(track, move):\n        self = track\n        assert not {IN_A_BOT}\n"
    )
    source = source.replace("    def advance(self, move):\n", failing)
    source = source.replace("play(self, text):\n", "play(track, text):\n        self = track\n")
    (tmp_path / "race.py").write_text(source.replace("import copy\n", "import copy, os\n"))
    bots = [sample("A", "mcts", nodes=5), sample("B")]
    path = write_event(tmp_path, bots, game="./race.py", concurrency=1, sandbox=sandbox)
    assert "raised an exception in A" in arena("run", path, status=4).stderr
    assert logged(tmp_path / "event-results") == []


def test_a_stranger_cannot_void_a_game_with_a_line_from_another():
    rules = load_rules(race_with(*failing_when("boost")), {"open": True})
    terms = [Terms(name, TimeControl.parse("30/move"), is_remote=True) for name in "AB"]
    stranger = Player(Program((), "/"), terms[0])
    here = ["card1", "card2", "roll1"]

    def claims(line):
        position = rules.start()
        for move in here:
            position.play(move)
        ending = SimpleNamespace(fault=True, last_try=None)
        moves = [SimpleNamespace(text=move) for move in here]
        return SimpleNamespace(
            ending=ending, position=position.copy, moves=moves, failing_line=line
        )

    check_rules(claims(["card3", "card2", "roll1", "boost"]), rules, stranger)
    with pytest.raises(KeyError):
        check_rules(claims([*here, "boost"]), rules, stranger)
