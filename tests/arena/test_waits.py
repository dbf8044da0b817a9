"""Play starts at once, whatever the cap or the book, and no wait is silent or unending."""

import random
import re
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import ArenaError, log, run_event
from arena.formats import listed
from arena.formats.schedule import Request
from arena.model import job
from arena.openings.books import parse_book
from arena.tools.verify import verify
from arena.transcripts import parse
from referee.games import game_names, load_rules
from tests.helpers import arena, arena_json, logged, write_event
from tests.leagues import event_of, schedule_of, steady

SILENT = {"name": "silent", "command": ["sleep", "600"], "startup_timeout": 600}


@pytest.mark.parametrize("format", ["round-robin", "swiss", "knockout"])
def test_no_job_is_made_before_its_turn(monkeypatch, format):
    made = []
    monkeypatch.setattr(listed, "pair_of", lambda *key: made.append(key) or job.pair_of(*key))
    schedule = schedule_of(event_of("ab", format=format, pairs=1_000_000))
    assert schedule.take(Request("ab")).pair_number == len(made) == 1


def test_a_large_book_is_refereed_as_it_is_used(tmp_path):
    rules = load_rules("quadrex", {"size": 4})
    book = parse_book("a1 b2\n" * 1000 + "c3 c3\nB1 A2\n", rules, "book")
    assert book.mistakes == []
    assert book.get(1001) == book.get(1002) == job.Opening(("b1", "a2"))
    assert book.mistakes == ["opening 1,001: c3 is occupied"]


@pytest.mark.parametrize("game", game_names())
@given(
    seed=st.integers(),
    form=st.sampled_from(["{} {}", "1. {} {}", "{}, {}; # x", "{}+ {}", "1.{} 2. {}"]),
)
def test_the_quick_reading_of_a_line_is_the_full_one_or_none(game, seed, form):
    rules, rng = load_rules(game), random.Random(seed)
    position = rules.start()
    moves = tuple(position.play(rng.choice(position.legal_moves())) for _ in range(2))
    line = form.format(*(rng.choice([move, move.upper()]) for move in moves))
    assert parse_book(line, rules, "book").get(1).moves == moves
    assert parse.plain_reader(rules)(line) == (() if form.startswith("1.{") else moves)


def test_a_long_step_says_what_it_is():
    said = threading.Event()
    with log.shown_by(lambda words: words == "Working..." and said.set()), log.announced("Working"):
        assert said.wait(60)


@pytest.mark.slow
def test_max_time_holds_while_a_bot_starts(tmp_path):
    path = write_event(tmp_path, [SILENT, steady("b")])
    assert arena_json("run", path, "--max-time", "0.3", status=3)["games"] == 0
    assert verify(tmp_path / "event-results").problems == []


def test_a_stop_does_not_wait_for_a_large_file_to_be_read(tmp_path):
    def bytes_read():
        return int(Path("/proc/thread-self/io").read_text().split()[1])

    with open(tmp_path / "network", "wb") as file:
        file.truncate(size := 200 << 20)  # sparse, so it takes no room
    path = write_event(tmp_path, [steady("a", files=["network"]), steady("b")])
    before = bytes_read()
    assert run_event(path, max_time=1e-9).standings().state == "stopped"
    assert bytes_read() - before < size / 2


@pytest.mark.slow
def test_a_slow_start_names_the_bots_that_it_waits_for(tmp_path):
    path = write_event(tmp_path, [SILENT, steady("b")])
    said = arena("run", path, "--max-time", "4", status=3).stderr
    assert re.search("Waiting for hello from (silent[.]|at least one of silent, b)", said)


def test_a_run_that_never_began_does_not_report_an_earlier_result_as_its_own(tmp_path):
    run_event(write_event(tmp_path, map(steady, "ab")), out := tmp_path / "out")
    path = write_event(tmp_path, [*map(steady, "ab"), SILENT])
    with pytest.raises(ArenaError, match="The time ran out") as caught:
        run_event(path, out, max_time=0.3)
    assert (caught.value.status, len(logged(out))) == (3, 2)
