"""Reads the tags of each game in PGN's lax import format. Raises BadInput."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from arena.errors import BadInput
from arena.importers.formats import FIELDS, field_named
from arena.importers.games import Entry, LeftOut, Lines, PlainGames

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

_VALUE = r'[^"\\\n]*+'
_NAME = rf'[^\s?"\\\u200b]{_VALUE}'
_MEANINGFUL = "|".join(sorted({*FIELDS, *_ONCE_A_GAME, "fingerprint"}))
_TAGS = (
    rf'(?:\[Event "(?P<event>{_VALUE})"\]\n)?+'
    rf'(?:\[Site "{_VALUE}"\]\n)?+(?:\[Date "{_VALUE}"\]\n)?+'
    rf'(?:\[Round "(?P<round>{_VALUE})"\]\n)?+'
    rf'\[White "(?P<white>{_NAME})"\]\n\[Black "(?P<black>{_NAME})"\]\n'
    r'\[Result "(?P<result>1-0|0-1|1/2-1/2)"\]\n'
    rf'(?:\[(?!(?i:{_MEANINGFUL}) )[A-Za-z0-9]++ "{_VALUE}"\]\n'
    rf'|\[Termination "(?P<termination>{_VALUE})"\]\n)*'
)
"""The seven tags in their order, and others that say nothing of the result."""
_COMMENT = r'\{[^}`"]*+(?:(?<!White)(?<!White\s)(?<!\s\s)"[^}`"]*+)*+\}'
"""With no quote that could be a White tag's, since a game within a comment gets a warning."""
_MOVES = rf"(?:[^\[{{;%`]*+{_COMMENT})*+[^\[{{;%`]*"
_MARKER = r"(?<=\s)(?:1-0|0-1|1/2-1/2)\s*+(?<=\n)"
_REST = r"|((?s:.++))"
"""A last group, which takes all that follows the plain games."""
_PLAIN_GAME = re.compile(_TAGS + _MOVES + _MARKER)
_PLAIN_GAMES = re.compile(_TAGS + _MOVES + _MARKER + _REST)
_WITHOUT_COMMENTS = re.compile(_TAGS + r"[^\[]*" + _MARKER + _REST)
"""Matches games in a block that has no comments, whose moves can be skipped far sooner."""
_WHITE_TAG = re.compile(r'\s*+(?:\[[^]}]*+\]\s*+)*?\[\s*+White\s*+"')
"""Matches a White tag that has only other tags before it on its line."""


def read_pgn(path: Path, blocks: Lines) -> Iterator[Entry]:
    """Games in the usual export format take one match each. Any other is read token by token."""
    reader = _Reader()
    for number, block in blocks:
        at, has_comments = 0, any(mark in block for mark in "{;%`")
        while at < len(block):
            if reader.is_between_games and _PLAIN_GAME.match(block, at):
                games = (_PLAIN_GAMES if has_comments else _WITHOUT_COMMENTS).findall(block, at)
                rest = games.pop()[-1] if games[-1][-1] else ""
                events, rounds, first, second, result, reason, _ = zip(*games, strict=True)
                yield number, PlainGames(first, second, result, reason, _pairs(events, rounds))
                if not rest:
                    break
                end = len(block) - len(rest)
                number, at = number + block.count("\n", at, end), end
            else:
                end = block.find("\n", at) + 1 or len(block)
                yield from reader.feed(number, block[at:end])
                number, at = number + 1, end
    yield from reader.finish(path)


class _Reader:
    def __init__(self) -> None:
        self.is_between_games = True
        self._tags: dict[str, str] = {}
        self._comments: list[str] = []
        self._began = 0
        self._carried = ""
        """From the last line: the start of a tag, or `{` within a comment."""
        self._carried_since = 0
        self._hidden = self._first_hidden = 0
        """How many games were within comments, which a stray brace can cause, and from where."""

    def feed(self, at: int, line: str) -> Iterator[Entry]:
        if self._carried == "{" and _WHITE_TAG.match(line):
            self._hidden, self._first_hidden = self._hidden + 1, self._first_hidden or at
        for token in self._tokens(at, line):
            name = (token["tag"] or "").lower()
            if self._tags and (token["marker"] or (name in self._tags and name in _ONCE_A_GAME)):
                yield self._game(token["marker"] or "*")
            if name:
                self._began = self._began if self._tags else at
                self._tags[name] = re.sub(r"\\([\\\"])", r"\1", token["value"])
            elif token["comment"] and "pair" in self._tags:
                self._comments.append(token["comment"].strip("{}"))
        self.is_between_games = not (self._tags or self._carried)

    def finish(self, path: Path) -> Iterator[Entry]:
        if self._carried == "{":
            raise BadInput(f"{path}, line {self._carried_since}: a comment is never closed with }}")
        if self._tags:
            yield self._game("*")
        if at := self._first_hidden:
            yield at, LeftOut(self._hidden, f"within a {{ comment }}, from {path}, line {at}")

    def _game(self, marker: str) -> Entry:
        fields = _fields(self._tags, self._comments, marker)
        self._tags, self._comments = {}, []
        return self._began, fields

    def _tokens(self, at: int, line: str) -> Iterator[re.Match[str]]:
        """Tags, termination markers and comments. A comment of several lines comes in pieces."""
        if line.startswith("```") or (line.startswith("%") and self._carried != "{"):
            return
        if self._carried != "{" or "}" in line:
            self._carried_since = at
        text, self._carried = self._carried + line, ""
        for token in _TOKEN.finditer(text):
            if part := token["part_of_tag"]:
                self._carried = part if len(part) < _MAX_PART_OF_TAG else ""
                break
            if token["comment"] and not token["comment"].endswith("}"):
                self._carried = "{"
            yield token


def _pairs(events: Iterable[str], rounds: Iterable[str]) -> list[str]:
    """Each game's pair, which fastchess marks by giving both games one Event and Round."""
    return [
        f"{event} {round}" if round.strip("?- ") else ""
        for event, round in zip(events, rounds, strict=True)
    ]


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
        (pair,) = _pairs([tags.get("event", "")], [tags.get("round", "")])
        fields["pair"] = pair or fields.get("pair")
        for seat in ("first", "second"):
            name = fields.get(seat, "?" if fields["result"] == "*" else None)
            if name is not None and name.strip() in ("", "?"):
                fields |= {seat: "?", "unknown_player": True}
    return fields
