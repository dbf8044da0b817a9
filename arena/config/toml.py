"""Parses an event file's TOML, and puts its mistakes in words."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from arena.errors import BadInput

_MAX_PARTS = 5
"""The most parts of a dotted key, since tomllib takes quadratic memory. Valid keys have three."""
_MAX_DEPTH = 20
_T = TypeVar("_T")
_PASTED = r"[\xa0\u2007\u202f]|^```\w*$"
"""What text that was copied from a page brings with it: no-break spaces, and Markdown's fences."""
_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"?+|'[^'\n]*+'?+)"""
# Texts and comments are tokens too, so that the dots and spaces in them are passed over.
_TOKEN = re.compile(
    r'(?s:"""(?:[^\\]|\\.?)*?(?:"{3,5}|\Z))'
    r"|(?s:\x27{3}.*?(?:\x27{3,5}|\Z))|#.*"
    rf"|(?P<long_key>{_PART}(?:[^\S\n]*+\.[^\S\n]*+{_PART}){{{_MAX_PARTS}}})|{_PART}"
    rf"|(?P<pasted>{_PASTED})",
    re.M,
)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    """Raises BadInput."""
    for token in _TOKEN.finditer(text):
        if token["long_key"]:
            number = text.count("\n", 0, token.start()) + 1
            raise BadInput(f"{path}, line {number}: a key may have at most {_MAX_PARTS} parts")
    try:
        plain = _TOKEN.sub(lambda token: " " if token["pasted"] else token[0], text)
        return _shallow(tomllib.loads(plain))
    except RecursionError:
        raise BadInput(f"{path}: not valid TOML: it is nested too deeply") from None
    except ValueError as error:
        message = f"{path}: not valid TOML: {error}"
    if found := re.search(r"at line (\d+)", message):
        line = text.split("\n")[int(found[1]) - 1]
        message += f"\n    {line.strip()[:200]}"
        if re.search("[\u2018\u2019\u201c\u201d]", line):
            message += '\nWrite straight quotes ("), not curly ones.'
        elif "Invalid value" in message or "Expected newline" in message:
            message += (
                '\nA text needs quotes, as in time = "10+0.1"; true and false are lower case.'
            )
    raise BadInput(message)


def _shallow(value: _T, depth: int = 0) -> _T:
    """Raises RecursionError here, and not in whatever would show the value in a message."""
    if depth > _MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _shallow(each, depth + 1)
    return value
