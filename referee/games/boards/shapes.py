"""The shapes that a board is drawn with.

Places and lengths are in cells. (0, 0) is the centre of the top left cell, and y grows downwards.
A `style` is one of the site's, which follow its light and dark themes. `fill` and `stroke` are
colours as CSS writes them. docs/reference/boards.md lists the styles and the symbols.
"""

from collections.abc import Iterable
from html import escape

Cell = tuple[int, int]
"""A column and a row, from 0."""

SIDE = 20
"""The side of a cell in SVG's units, which are also those of a `path`'s outline."""


class Shape(str):
    """A piece of SVG that these functions have made. The site draws nothing else."""

    __slots__ = ()


def symbol(name: str, x: float, y: float) -> Shape:
    """One of the site's symbols, such as `stone0`, centred on that place."""
    return Shape(f'<use href="#{escape(name)}" x="{SIDE * x:g}" y="{SIDE * y:g}"/>')


def text(words: str, x: float, y: float, style: str = "plain", *, fill: str = "") -> Shape:
    return _element("text", style, {"x": x, "y": y}, escape(str(words)), fill=fill)


def circle(
    x: float, y: float, radius: float, style: str = "", *, fill: str = "", stroke: str = ""
) -> Shape:
    return _element("circle", style, {"cx": x, "cy": y, "r": radius}, fill=fill, stroke=stroke)


def rectangle(
    left: float,
    top: float,
    width: float,
    height: float,
    style: str = "",
    *,
    rounding: float = 0,
    fill: str = "",
    stroke: str = "",
) -> Shape:
    lengths = {"x": left, "y": top, "width": width, "height": height, "rx": rounding}
    return _element("rect", style, lengths, fill=fill, stroke=stroke)


def line(places: Iterable[tuple[float, float]], style: str = "", *, stroke: str = "") -> Shape:
    points = " ".join(f"{SIDE * x:g},{SIDE * y:g}" for x, y in places)
    return _element("polyline", style, {}, points=points, stroke=stroke)


def path(outline: str, style: str = "", *, fill: str = "", stroke: str = "") -> Shape:
    """`outline` is SVG's path data, in which a cell is 20 wide."""
    return _element("path", style, {}, d=outline, fill=fill, stroke=stroke)


def group(
    parts: Iterable[Shape], x: float = 0, y: float = 0, style: str = "", *, scale: float = 1
) -> Shape:
    """Several shapes as one, with the later ones on top. Their (0, 0) is moved to (x, y)."""
    moved = f"translate({SIDE * x:g} {SIDE * y:g})" if x or y else ""
    scaled = f"scale({scale:g})" if scale != 1 else ""
    return _element("g", style, {}, joined(parts), transform=moved + scaled)


def joined(parts: Iterable[Shape]) -> Shape:
    """The shapes one after another. Anything that is no Shape stays text."""
    if isinstance(parts, Shape):
        return parts
    return Shape("".join(each if isinstance(each, Shape) else escape(str(each)) for each in parts))


def labels(columns: Iterable[str], rows: Iterable[object], gap: float) -> Shape:
    """Names above the columns and left of the rows, `gap` from the first cells' centres."""
    above = [text(name, x, -gap, "") for x, name in enumerate(columns)]
    beside = [text(str(name), -gap, y, "") for y, name in enumerate(rows)]
    size = min(4 + max(len(above), len(beside)) * 0.28, 10) / SIDE
    return _element("g", "coordinates", {"font-size": size}, joined(above + beside))


def _element(
    tag: str, style: str, lengths: dict[str, float], inside: str = "", **words: str
) -> Shape:
    written = {"class": style, **{k: f"{SIDE * v:g}" for k, v in lengths.items()}, **words}
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in written.items() if value)
    return Shape(f"<{tag}{attributes}>{inside}</{tag}>" if inside else f"<{tag}{attributes}/>")
