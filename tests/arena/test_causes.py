"""The headline of a failure, from what real programs print."""

import subprocess
import sys

import pytest

from arena.tools.causes import cause_of_crash, cause_of_failed_build
from tests.helpers import arena_json, installed


def output_of(folder, command, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.stderr.replace(str(folder), ".")  # as a sandbox shortens it


@pytest.mark.parametrize(
    ("text", "words", "missing"),
    [
        ("x = 1\nif x\n", "has a syntax error in bot.py, line 2: expected ':'", ""),
        ("if 1:\nx = 1", "has a syntax error in bot.py, line 2: expected an indented block", ""),
        ("import broken", "has a syntax error in broken.py, line 1: '(' was never closed", ""),
        ("\nimport absent.part", "imports the module 'absent' in bot.py, line 2, and", "absent"),
        ("import json\njson.loads('')", "crashed in bot.py, line 2: json.decoder.JSONDecode", ""),
        ("try: import absent\nexcept ImportError: 1 / 0", "crashed in bot.py, line 2: Zero", ""),
        ("assert 0", "crashed in bot.py, line 1: AssertionError", ""),
    ],
)
def test_pythons_errors(tmp_path, text, words, missing):
    files = {"bot.py": text, "broken.py": "x = ("}
    cause = cause_of_crash(output_of(tmp_path, [sys.executable, "-S", "bot.py"], files))
    assert (cause.words[: len(words)], cause.missing) == (words, missing)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "name", "text", "words"),
    [
        (["node"], "bot.js", "\nlet = ;", "has a syntax error in bot.js, line 2: Unexpected"),
        (["node"], "bot.js", "require('absent')", "imports the module 'absent'"),
        (["c++", "-c"], "bot.cpp", "\nint x = ;", "does not compile, at bot.cpp, line 2: expected"),
        (["javac"], "Bot.java", "\nclass {", "does not compile, at Bot.java, line 2: "),
        (["rustc"], "bot.rs", "\nfn main() { x }", "does not compile, at bot.rs, line 2: cannot"),
        (["gofmt"], "bot.go", "package main\nfunc {", "does not compile, at bot.go, line 2: "),
    ],
)
def test_other_languages_errors(tmp_path, command, name, text, words):
    installed(command[0])
    output = output_of(tmp_path, [*command, name], {name: text})
    assert cause_of_failed_build(output).words.startswith(words)


def test_ordinary_output_has_no_cause():
    assert cause_of_crash("search.c:12: error: no move\ngave up\n") is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("def move(:", "has a syntax error in "),
        (
            "from referee.client import *\nclass B(Bot): move = lambda *_: 1 / 0\nrun(B())",
            "crashed",
        ),
    ],
)
def test_check_gives_the_cause(tmp_path, text, cause):
    (tmp_path / "bot.py").write_text(text)
    failure = arena_json("check", f"{sys.executable} bot.py", cwd=tmp_path, status=1)["checks"][-1]
    assert failure["cause"].startswith(cause)
    assert "stay running" not in failure["advice"]
