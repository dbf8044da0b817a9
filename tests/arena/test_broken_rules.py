"""A mistake in the rules that the trial has missed costs no bot a game."""

import shutil
import sys

import pytest

from referee.bots.launch import Program
from referee.bots.pool import Player
from referee.core.clock import TimeControl
from referee.core.game import Terms
from referee.games import load_rules
from referee.host import Fixture, Spoiled
from tests.arena.test_trial import RUN, race_with
from tests.helpers import ROOT, arena, logged, needs_bubblewrap, sample, write_event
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
