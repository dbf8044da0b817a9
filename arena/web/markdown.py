"""Markdown from an organiser or a game, as HTML that can run nothing and fetch nothing."""

from collections.abc import Sequence
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from arena.text import printable_lines

_MARKDOWN = MarkdownIt("js-default")
"""It escapes HTML, and refuses links that would run a script."""
_SYMBOL = Markup(
    '<svg class="token" viewBox="-10 -10 20 20" aria-hidden="true"><use href="#{}"/></svg>'
)


@lru_cache(1024)
def as_html(markdown: str) -> Markup:
    return rendered(parsed(markdown))


def parsed(markdown: str) -> list[Token]:
    return _MARKDOWN.parse(printable_lines(markdown))


def rendered(tokens: Sequence[Token]) -> Markup:
    for token in tokens:
        token.attrs.pop("style", None)  # the content security policy allows none
        if token.type in ("heading_open", "heading_close"):  # the page has the upper levels
            token.tag = "h3"
        token.children = token.children and [*map(_without_image, token.children)]
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _without_image(token: Token) -> Token:
    """`![](stone0)` is one of the site's symbols. Any other image would come from elsewhere."""
    if token.type != "image":
        return token
    source = str(token.attrs["src"])
    if source.replace("-", "").isalnum():
        return Token("html_inline", "", 0, content=str(_SYMBOL.format(source)))
    return Token("text", "", 0, content=token.content or source)
