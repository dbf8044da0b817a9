"""Whoever reads a command's output may go away. That changes no verdict and loses no report."""

import os
import shlex
import subprocess

import pytest

from arena import run_event
from tests.helpers import ARENA, write_event
from tests.leagues import steady

MATCH = ["match", *(shlex.join(steady(name)["command"]) for name in "ab"), "--transport", "json"]
MATCH += ["--option", "size=4", "--pairs", "2", "--concurrency", "1", "--junit", "j.xml"]


def unread(*words, cwd):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        return subprocess.run([*ARENA, *words], stdout=pipe, stderr=pipe, cwd=cwd).returncode


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--json", "--sprt", "0,5"], 3)])
@pytest.mark.slow
def test_a_match_keeps_its_verdict_and_its_report(tmp_path, flags, status):
    assert unread(*MATCH, *flags, cwd=tmp_path) == status
    assert 'failures="0" errors="0"' in (tmp_path / "j.xml").read_text()


@pytest.mark.slow
def test_a_match_needs_no_standard_streams_at_all(tmp_path):
    line = f"{shlex.join([*ARENA, *MATCH])} <&- >&- 2>&-"
    assert subprocess.run(line, shell=True, cwd=tmp_path).returncode == 0
    assert 'failures="0" errors="0"' in (tmp_path / "j.xml").read_text()


@pytest.mark.slow
def test_other_commands_keep_their_status_and_an_export_stops(tmp_path):
    run_event(write_event(tmp_path, map(steady, "ab"), concurrency=1), tmp_path / "out")
    assert unread("verify", "out", cwd=tmp_path) == 0
    assert unread("verify", "nothing", cwd=tmp_path) == 2
    assert unread("export", "out", cwd=tmp_path) == 141
