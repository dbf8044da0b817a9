"""Reads the tags of each game in PGN's lax import format. Raises BadInput."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.errors import BadInput
from arena.importers.formats import field_named
from arena.importers.games import Entry, Lines

_GAP = r"(?:\s|\{[^{}]*+\}|;.*+)*+"
_STRING = r'(?:[^"\\\n]|\\.)*+'
_TOKEN = re.compile(
    r"(?P<comment>\{[^}]*+\}?)|;.*"
    # The second kind of value is for writers that do not escape quotes and backslashes.
    rf'|\[{_GAP}(?P<tag>\w++){_GAP}"(?P<value>{_STRING}|.{{0,255}}?)"{_GAP}\]'
    rf'|(?P<part_of_tag>\[{_GAP}\w*+{_GAP}(?:"{_STRING}"{_GAP})?\Z)'
    r"|(?<![\w/-])(?P<marker>1-0|0-1|1/2-1/2|1/2|\*)(?![\w/-])"
)
_MAX_PART_OF_TAG = 10_000
_ONCE_A_GAME = {"event", "site", "date", "round", "white", "black", "result"}
"""A second one begins a new game, if the last had no termination marker."""
_NOT_PLAYED = ("0-0", "+/-", "-/+", "-/-")
"""How archives write a forfeit."""


def read_pgn(path: Path, lines: Lines) -> Iterator[Entry]:
    tags: dict[str, str] = {}
    comments: list[str] = []
    began = 0
    for at, token in _tokens(path, lines):
        name = (token["tag"] or "").lower()
        if tags and (token["marker"] or (name in tags and name in _ONCE_A_GAME)):
            yield began, _fields(tags, comments, token["marker"] or "*")
            tags, comments = {}, []
        if name:
            began = began if tags else at
            tags[name] = re.sub(r"\\([\\\"])", r"\1", token["value"])
        elif token["comment"] and "pair" in tags:
            comments.append(token["comment"].strip("{}"))
    if tags:
        yield began, _fields(tags, comments, "*")


def _tokens(path: Path, lines: Lines) -> Iterator[tuple[int, re.Match[str]]]:
    """Tags, termination markers and comments. A comment of several lines comes in pieces."""
    carried, since = "", 0
    for at, line in lines:
        if line.startswith("%") and carried != "{":
            continue
        if carried != "{" or "}" in line:
            since = at
        text, carried = carried + line, ""
        for token in _TOKEN.finditer(text):
            if part := token["part_of_tag"]:
                carried = part if len(part) < _MAX_PART_OF_TAG else ""
                break
            if token["comment"] and not token["comment"].endswith("}"):
                carried = "{"
            yield at, token
    if carried == "{":
        raise BadInput(f"{path}, line {since}: a comment is never closed with }}")


def _fields(tags: dict[str, str], comments: list[str], marker: str) -> dict[str, Any]:
    fields: dict[str, Any] = {field_named(name): value for name, value in tags.items()}
    if fields.get("result", "").strip() in ("", "?", "*"):
        fields["result"] = marker
    elif fields["result"].strip() in _NOT_PLAYED:
        fields["result"] = "*"
    # Only our own files have a Pair tag. Repeats are told by their moves, which are a comment,
    # or in chess by a hash of them.
    fields["moves"] = tags.get("fingerprint") or " ".join(" ".join(comments).split())
    if "pair" not in tags:
        if tags.get("round", "?").strip("?- "):
            fields["pair"] = f"{tags.get('event')} {tags['round']}"  # as fastchess marks a pair
        for seat in ("first", "second"):
            name = fields.get(seat, "?" if fields["result"] == "*" else None)
            if name is not None and name.strip() in ("", "?"):
                fields |= {seat: "?", "unknown_player": True}
    return fields
