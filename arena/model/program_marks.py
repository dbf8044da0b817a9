"""The short form of programs' hashes, in which CSV and PGN carry them."""

from collections.abc import Mapping
from typing import Any

_LENGTH = 16
_NONE = "?"


def marks_of(game: Mapping[str, Any]) -> str:
    """Both seats' in one text. A game from before `programs` has its commits in their place."""
    seats = zip(marks_in(game.get("programs")), marks_in(game.get("commits")), strict=True)
    return " ".join(program or commit or _NONE for program, commit in seats)


def marks_in(written: object) -> list[str]:
    """For each seat, from a text that `marks_of` gave or a list of hashes. Empty if unknown."""
    hashes = written.split() if isinstance(written, str) else written
    if not isinstance(hashes, list | tuple) or len(hashes) != 2:
        return ["", ""]
    return [each[:_LENGTH] if isinstance(each, str) and each != _NONE else "" for each in hashes]
