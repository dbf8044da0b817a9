"""`arena demo`, which is the first thing that a newcomer runs."""

import os
import pty
import re
import signal
import subprocess
from contextlib import contextmanager
from urllib.request import urlopen

import pytest

from tests.helpers import ARENA, arena, logged

pytestmark = pytest.mark.slow


@contextmanager
def at_a_terminal(*args):
    """Gives the process, a way to type, and a way to read until a pattern has been printed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(["setsid", "--ctty", *ARENA, *map(str, args)], **streams) as process:
        os.close(theirs)

        def read_until(pattern):
            text = ""
            while not (found := re.search(pattern, text)):
                text += os.read(ours, 4096).decode(errors="replace")
            return found[0]

        try:
            yield process, lambda keys: os.write(ours, keys), read_until
        finally:
            process.kill()
            os.close(ours)


def test_the_demo_ends_by_offering_its_site(tmp_path):
    unread, kept_open = os.pipe()  # a demo that asked would wait here for ever
    done = arena("demo", "--out", tmp_path, stdin=unread)
    os.close(unread)
    os.close(kept_open)
    assert f"arena serve {tmp_path}" in done.stderr
    assert "[Y/n]" not in done.stdout
    assert re.search(r"^1  search", done.stdout, re.M)
    assert [game["reason"] for game in logged(tmp_path)] == ["rules"] * 96

    with at_a_terminal("demo", "--out", tmp_path) as (process, send, read_until):
        read_until(r"\[Y/n\]")
        send(b"make test\n")  # the next line of a pasted recipe
        assert process.wait() == 0
    with at_a_terminal("demo", "--out", tmp_path) as (process, send, read_until):
        read_until(r"\[Y/n\]")
        send(b"\n")
        with urlopen(read_until(r"http://127.0.0.1:\d+/")) as response:
            assert "search-10-nodes" in response.read().decode()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
