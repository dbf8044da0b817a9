"""What to tune: lines as people write and paste them, completed from what the bot declares."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from arena.errors import BadInput
from arena.stats.spsa import Tuned
from referee.core.params import Declared, objection, read_number

MAX_TUNED = 1000
_LARGEST = 1e12
_FORMS = "write NAME, NAME=START, NAME=START,MIN,MAX, or a line of Fishtest's or OpenBench's"
_NO_PARAMETER = re.compile(r'[,;\t"]*|(#|```).*|.{1,99}\bmin\W{1,9}max\b.*', re.I)
_NOT_STRENGTH = re.compile(
    r"hash|threads|multipv|move ?overhead|skill level|nodestime|(uci_|syzygy|nalimov|gaviota).*",
    re.I,
)
"""A UCI engine's usual options, which are tuned only if they are named."""


class TuneLine(NamedTuple):
    name: str
    numbers: Sequence[str] = ()
    """Empty, or the start, then perhaps the range, and then perhaps `c_end` and `r_end`."""
    kind: str = ""
    """OpenBench's `int` or `float`."""

    @property
    def is_frozen(self) -> bool:
        """Stockfish prints a `c_end` of 0 for a parameter without a range. Fishtest skips it."""
        return len(self.numbers) == 5 and float(self.numbers[3]) == 0


def written_lines(texts: Iterable[str]) -> list[str]:
    """The lines of the texts, without blank lines, comments and a table's headings."""
    lines = (line.strip() for text in texts for line in text.splitlines())
    return [line for line in lines if not _NO_PARAMETER.fullmatch(line)]


def read_lines(texts: Iterable[str]) -> list[TuneLine]:
    """Each text may hold several lines. Raises ValueError."""
    written = written_lines(texts)
    if len(written) > MAX_TUNED:
        raise ValueError(f"has {len(written):,} parameters, over the limit of {MAX_TUNED:,}")
    lines: dict[str, TuneLine] = {}
    for text in written:
        try:
            line = _read_line(text)
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{text[:80]!r}: {error}") from None
        if lines.setdefault(line.name, line) is not line:
            raise ValueError(f"{line.name[:80]} is given twice")
    return list(lines.values())


def _read_line(text: str) -> TuneLine:
    delimiter = next((each for each in ";\t" if each in text.replace(",\t", ",")), ",")
    cells = csv.reader(
        [text.replace("=", delimiter, 1)], delimiter=delimiter, skipinitialspace=True
    )
    name, *numbers = (cell.strip() for cell in next(cells))
    while numbers and not numbers[-1]:
        numbers.pop()
    kind = numbers.pop(0).lower() if numbers and numbers[0].lower() in ("int", "float") else ""
    if not name.isprintable() or not name or len(numbers) not in (0, 1, 3, 5):
        raise ValueError(_FORMS)
    for each in numbers:
        if (number := read_number(each)) is None or abs(number) > _LARGEST:
            raise ValueError(f"{each[:40]!r} is not a number such as 12 or 0.5, up to 1e12")
    line = TuneLine(name, numbers, kind)
    if len(numbers) > 1 and not line.is_frozen:
        _tuned(line, False)
    return line


def _tuned(line: TuneLine, must_be_whole: bool) -> Tuned:
    """The parameter that a line with a range describes. Raises ValueError."""
    start, low, high, *gains = map(float, line.numbers)
    looks_whole = all(read_number(each, whole=True) is not None for each in line.numbers[:3])
    whole = must_be_whole or (line.kind == "int" if line.kind else looks_whole)
    if not high - low >= 1e-9:
        raise ValueError("its MIN must be below its MAX")
    if not low <= start <= high:
        raise ValueError(f"its start of {start:g} is not from {low:g} to {high:g}")
    if whole and not (low.is_integer() and high.is_integer()):
        raise ValueError("it is whole, so its range must be too")
    if not all(each >= 1e-12 for each in gains):
        raise ValueError("its c_end and r_end must be above 0")
    c_end, r_end = gains or (None, None)
    # Both sides of a narrower step would mostly round alike. Fishtest allows that.
    least_c = 0.5 if whole and (line.kind or not gains) else 0
    return Tuned(line.name, start, low, high, whole, c_end, r_end, least_c)


def what_to_tune(
    lines: Sequence[TuneLine],
    declared: Mapping[str, Declared],
    given: Mapping[str, str],
    is_uci: bool,
) -> list[Tuned]:
    """`given` are the bot's `params`. With no lines, every other number is tuned.

    Raises BadInput, with words that follow the bot's name.
    """
    if is_uci:  # its names are the same in any case
        spelled = {name.lower(): name for name in declared}
        lines = [line._replace(name=spelled.get(line.name.lower(), line.name)) for line in lines]
        given = {spelled.get(name.lower(), name): value for name, value in given.items()}
    if lines and not (lines := [line for line in lines if not line.is_frozen]):
        raise BadInput("has nothing to tune, since every line has a c_end of 0")
    lines = lines or [
        TuneLine(name)
        for name, each in declared.items()
        if each.span and each.span[0] < each.span[1] and name not in given
        if not (is_uci and _NOT_STRENGTH.fullmatch(name))
    ]
    if not lines:
        raise BadInput("declares no number that is free to tune; name one as NAME=START,MIN,MAX")
    if len({line.name for line in lines}) < len(lines) or len(lines) > MAX_TUNED:
        raise BadInput(f"can have up to {MAX_TUNED:,} parameters tuned, each named once")
    return [_completed(line, declared, given) for line in lines]


def _completed(line: TuneLine, declared: Mapping[str, Declared], given: Mapping[str, str]) -> Tuned:
    name, own = line.name, declared.get(line.name)
    if declared and not own:
        raise BadInput(objection(declared, {name: ""}))
    if len(line.numbers) < 3:
        if own is None or own.span is None:
            raise BadInput(f"declares no range for {name}, so write {name}=START,MIN,MAX")
        start = line.numbers[0] if line.numbers else given.get(name, own.default)
        kind = line.kind or ("int" if own.whole else "float")
        line = TuneLine(name, [start, *map(str, own.span)], kind)
    try:
        tuned = _tuned(line, bool(own and own.span and own.whole))
    except ValueError as error:
        raise BadInput(f"cannot have {name} tuned: {error}") from None
    for end in (tuned.min, tuned.max):
        if words := objection(declared, {name: tuned.text(end)}):
            raise BadInput(words)
    return tuned
