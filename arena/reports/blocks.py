"""A report as a list of blocks, each of which can show itself on a terminal and as Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.console import Group
from rich.table import Table
from rich.text import Text

from arena.text import printable


@dataclass(frozen=True)
class Line:
    text: str
    kind: Literal["title", "heading", "sentence", "item", "warning", "command"] = "item"

    def __rich__(self) -> Text:
        styles = {"title": "bold", "heading": "bold", "warning": "yellow"}
        text = Text(printable(self.text), styles.get(self.kind, ""))
        if self.kind == "command":  # a line break would spoil it for pasting
            text.overflow = "ignore"
        return text

    def markdown(self) -> str:
        if self.kind == "command":
            return f"\n    {printable(self.text)}"
        forms = {"title": "### {}\n", "heading": "#### {}\n", "sentence": "**{}**\n"}
        return forms.get(self.kind, "- {}").format(_markdown_text(self.text))


@dataclass(frozen=True)
class Grid:
    headings: Sequence[str]
    """A heading that ends in `<` is for a column of text, as in `table`."""
    rows: Sequence[Sequence[str]]

    def __rich__(self) -> Table:
        made = table(*self.headings)
        styles = ["bold" if heading in ("Elo", "Gap") else "" for heading in self.headings]
        for row in self.rows:
            made.add_row(*map(Text, map(printable, row), styles))
        return made

    def markdown(self) -> str:
        headings = [_markdown_text(heading.rstrip("<")) for heading in self.headings]
        rule = [":--" if heading.endswith("<") else "--:" for heading in self.headings]
        lines = [headings, rule, *(list(map(_markdown_text, row)) for row in self.rows)]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


Section = Sequence[Line | Grid]
"""Blocks with no blank line between them on a terminal."""


def for_terminal(sections: Iterable[Section]) -> Group:
    blocks = [block for section in sections if section for block in (Line(""), *section)]
    return Group(*blocks[1:])


def as_markdown(sections: Iterable[Section]) -> str:
    texts = ("\n".join(block.markdown() for block in section) for section in sections if section)
    return "\n\n".join(text.rstrip() for text in texts) + "\n"


def table(*headings: str) -> Table:
    """A heading that ends in `<` is a column of text; the others are numbers."""
    made = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        is_text = heading.endswith("<")
        made.add_column(
            heading.rstrip("<"),
            justify="left" if is_text else "right",
            overflow="fold",
            no_wrap=not is_text,
        )
    return made


def _markdown_text(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]|~#$@])", r"\\\1", printable(text.strip()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
