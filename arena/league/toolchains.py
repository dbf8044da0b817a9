"""The compilers and runtimes that an entrant's build finds, as the sandbox shows them."""

import os
import re
import subprocess

from arena.league.settings import Settings
from referee.processes.process import with_descriptors

_TOOLS = {
    "gcc": "--version",
    "g++": "--version",
    "clang++": "--version",
    "make": "--version",
    "cmake": "--version",
    "go": "version",
    "rustc": "--version",
    "cargo": "--version",
    "java": "-version",
    "javac": "-version",
    "node": "--version",
}
_SECONDS = 20


def toolchains(settings: Settings) -> dict[str, str]:
    """The version of each that is there and runs."""
    walls = settings.pattern.blind_to(settings.hidden).player.program.sandbox
    assert walls
    found = {}
    for name, flag in _TOOLS.items():
        with with_descriptors(walls.wrap([name, flag], "/usr", None)) as (words, descriptors):
            try:
                done = subprocess.run(
                    words,
                    env=walls.environment(os.environ),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    pass_fds=descriptors,
                    timeout=_SECONDS,
                )
            except subprocess.TimeoutExpired:
                continue
        said = re.sub(r"\(.*?\)", "", done.stdout.decode(errors="replace"))
        if done.returncode == 0 and (version := re.search(r"[0-9]+(\.[0-9]+)+|\b[0-9]{2}\b", said)):
            found[name] = version[0]
    return found
