"""A Python bot that its author starts, with no referee."""

import subprocess
import sys

import pytest

BOT = """\
import time
from referee.client import Bot, Move, Resign, run

class Mine(Bot):
    def start(self, start):
        self.moves = []
        print("start", start.game, start.options.get("size"), start.seat, start.time_control)

    def move(self, turn):
        self.moves += turn.moves
        assert (turn.position.board(), turn.position.legal_moves()) == (turn.board, turn.legal)
        print("seen", *self.moves, turn.budget_ms)
        return {answer}

    def end(self, end):
        print("end", end.result, end.reason)

run(Mine())
"""


def started(folder, *words, answer="turn.legal[0]", status=0):
    (folder / "bot.py").write_text(BOT.format(answer=answer))
    event = '\ufeffgame = "quadrex"\noptions = { size = 3 }\ntime = "7/move"\n'
    (folder / "event.toml").write_text(event, "utf-8")
    command = [sys.executable, folder / "bot.py", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def test_try_asks_about_a_position_under_the_terms_of_the_event_file(tmp_path):
    said = started(tmp_path, "try", "B2 a1", "c3")
    assert "   a b c\n 1 o . .\n 2 . x .\n 3 . . x\n" in said
    assert "start quadrex 3 1 7/move\nseen b2 a1 c3 7000\nThe bot plays b1" in said


@pytest.mark.parametrize("game", ["quadrex", "quitapon"])
def test_play_finishes_a_game_in_each_seat(tmp_path, game):
    said = started(tmp_path, "play", "--game", game, answer="Move(turn.legal[-1])")
    assert [line.split()[3] for line in said.splitlines() if line.startswith("start")] == ["0", "1"]
    assert said.count(" rules\n") == 2


@pytest.mark.parametrize(
    ("answer", "words", "status", "expected"),
    [
        ("'b2'", ["try", "b2"], 1, "give these moves to `try`: b2"),
        ("time.sleep(0.1) or 'b2'", ["try", "--time", "0.01"], 1, "it ran out of time"),
        ("None", ["try"], 1, "must return a text"),
        ("Resign()", ["play"], 0, "end second resignation"),
        ("'b2'", ["try", "z9"], 2, "error: "),
        ("'b2'", ["try", "--option", "size=x"], 2, "size must be"),
    ],
)
def test_it_says_what_went_wrong(tmp_path, answer, words, status, expected):
    assert expected in started(tmp_path, *words, answer=answer, status=status)
