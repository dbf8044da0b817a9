"""A cluster and a remote bot on hosts of their own, with links that fail."""

import subprocess
import sys

import pytest

from benchmarks.network import why_unavailable
from tests.helpers import ROOT, missing, needs_bubblewrap


@pytest.mark.slow
@pytest.mark.timeout(400)
@needs_bubblewrap
def test_no_result_suffers_from_a_cut_link_or_a_dead_host():
    if why := why_unavailable():
        missing(why)
    command = [sys.executable, "-m", "benchmarks.hosts", "--short"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
