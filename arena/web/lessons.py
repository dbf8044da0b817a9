"""A game's description, as the lessons of its page of rules."""

import inspect
from collections.abc import Sequence
from typing import NamedTuple

from markdown_it.token import Token
from markupsafe import Markup

from arena.web import markdown, replay
from referee.games import Rules, RulesError


class Lesson(NamedTuple):
    title: str
    text: Markup
    moves: Sequence[str] | None = None
    """The moves that lead to its board, if it has a board."""
    board: replay.Board | None = None
    """None if the rules refuse the moves."""


def lessons_of(rules: Rules) -> list[Lesson]:
    """Each heading of the first two levels begins a lesson."""
    tokens = iter(markdown.parsed(inspect.cleandoc(rules.description())))
    sections: list[tuple[str, list[Token]]] = [("", [])]
    for token in tokens:
        if token.type == "heading_open" and token.tag in ("h1", "h2") and not token.level:
            title, _ = next(tokens), next(tokens)
            sections.append(("".join(each.content for each in title.children or ()), []))
        else:
            sections[-1][1].append(token)
    return [_lesson(rules, title, body) for title, body in sections if body] or [_start(rules)]


def _start(rules: Rules) -> Lesson:
    who = {0: "The first player", 1: "The second player"}.get(rules.start().to_move, "Chance")
    words = f"Two players play, one as first and one as second. {who} begins."
    return Lesson("The start", markdown.as_html(words), [], replay.draw(rules, []))


def _lesson(rules: Rules, title: str, body: list[Token]) -> Lesson:
    block = next((each for each in body if each.info.split()[:1] == ["board"]), None)
    text = markdown.rendered([each for each in body if each is not block])
    if block is None:
        return Lesson(title, text)
    # A lesson's moves hold under the options that it names, whatever the event's are.
    options = dict(each.partition("=")[::2] for each in block.info.split()[1:])
    moves = block.content.split()
    try:
        own = type(rules)(options) if options or moves else rules
    except RulesError:
        return Lesson(title, text, moves)
    return Lesson(title, text, moves, replay.draw(own, moves, len(moves)))
