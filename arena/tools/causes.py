"""Finds out from a program's last output why it crashed, or why its build failed."""

import re
from typing import NamedTuple

_FRAME = re.compile(r'^ *File "(?P<file>[^"\n]+)", line (?P<line>[0-9]+)', re.MULTILINE)
_EXCEPTION = re.compile(r"^(?P<kind>[A-Za-z_][\w.]*)(?:: (?P<words>.*))?$", re.MULTILINE)
_NOT_THE_BOTS = re.compile(r"^(<|\.\.\./)|/(site-packages|dist-packages|referee|python3[.0-9]*)/")
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
_MISSING = re.compile(
    r"^(?:ModuleNotFoundError: No module named|Error(?: \[\w+\])?: Cannot find (?:module|package))"
    r" '(?P<name>[^'\s]+)",
    re.MULTILINE,
)
_IN_PIP = re.compile(r"^ERROR: No matching distribution found for (?P<name>\S+)", re.MULTILINE)
_IN_NODE = re.compile(
    r"^(?:file://)?(?P<file>\S+\.[cm]?js):(?P<line>[0-9]+)\n"
    r"(?:.*\n){1,4}?SyntaxError: (?P<words>.*)",
    re.MULTILINE,
)
_OF_A_COMPILER = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^(?P<file>[^\s:]+):(?P<line>[0-9]+):(?:[0-9]+:)? (?:fatal )?error: (?P<words>.*)",
        r"^(?P<file>\S+\.go):(?P<line>[0-9]+):[0-9]+: (?P<words>.*)",
        r"^error(?:\[\w+\])?: (?P<words>.*)\n *--> (?P<file>\S+?):(?P<line>[0-9]+)",
    )
]


class Cause(NamedTuple):
    words: str
    """They follow the bot's name."""
    missing: str = ""
    """The Python module or package that is not there, if that is the cause."""


def cause_of_crash(output: str) -> Cause | None:
    frames = list(_FRAME.finditer(output))
    if frames and (raised := _EXCEPTION.search(output, frames[-1].end())):
        return _in_python(frames, raised)
    if found := _MISSING.search(output):
        return Cause(f"imports the module {found['name'][:100]!r}, and that module is missing")
    if found := _IN_NODE.search(output):
        return Cause(f"has a syntax error in {_place(found)}: {found['words'][:200]}")
    return None


def cause_of_failed_build(output: str) -> Cause | None:
    if found := _IN_PIP.search(output):
        return requires([found["name"]])
    if found := next(filter(None, (each.search(output) for each in _OF_A_COMPILER)), None):
        return Cause(f"does not compile, at {_place(found)}: {found['words'][:200]}")
    return cause_of_crash(output)


def requires(packages: list[str]) -> Cause:
    names = ", ".join(each[:60] for each in packages[:20]) + (", ..." if packages[20:] else "")
    if len(packages) == 1:
        return Cause(f"requires the package {names}, which is missing", packages[0])
    return Cause(f"requires these packages, which are missing: {names}", packages[0])


def _in_python(frames: list[re.Match[str]], raised: re.Match[str]) -> Cause:
    own = [each for each in frames if not _NOT_THE_BOTS.search(each["file"])]
    where = f" in {_place(own[-1])}" if own else ""
    if found := _MISSING.match(raised[0]):
        name = found["name"][:100]
        return Cause(f"imports the module {name!r}{where}, and that module is missing", name)
    if raised["kind"] in _SYNTAX_ERRORS:
        return Cause(f"has a syntax error{where}: {(raised['words'] or '')[:200]}")
    return Cause(f"crashed{where}: {raised[0][:200]}")


def _place(found: re.Match[str]) -> str:
    return f"{found['file'].removeprefix('./')[-100:]}, line {found['line'][:9]}"
