"""The benchmarks still run, at a size where their figures mean nothing."""

import re
import subprocess
import sys

import pytest

from tests.helpers import ROOT, needs_bubblewrap

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]


@pytest.mark.parametrize(
    "part",
    [
        "pipe",
        "grpc",
        "fast-clock",
        "long",
        "crew",
        "swiss",
        "crosstable",
        pytest.param("hog", marks=needs_bubblewrap),
    ],
)
def test_a_quick_part_prints_its_figures(part):
    tiny = ["--rounds", "1", "--seconds", "0.01", "--scale", "0.001"]
    command = [sys.executable, "-m", "benchmarks.speed", part, *tiny]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.stderr, done.returncode) == ("", "MISSED" in done.stdout)
    assert re.search(r"\d\.\d", done.stdout.split("\n", 2)[2])


@needs_bubblewrap
def test_the_league_benchmark_prints_its_figures():
    tiny = ["--entrants", "1", "--pages", "4", "--idle", "2"]
    command = [sys.executable, "-m", "benchmarks.league", *tiny]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.stderr, done.returncode) == ("", "MISSED" in done.stdout)
    assert re.search(r"Errors +0 ", done.stdout)
    assert "during the builds, over that after" in done.stdout
