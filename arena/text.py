"""Text from outside: reading it however it was saved, and writing it so that it stays text."""

import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, cast

from arena.errors import BadInput

MAX_LINE = 64 << 20
_BLOCK = 1 << 20
_UTF8_MARKS = re.compile(rb"[\xc3-\xc5][\x80-\xbf]|\xe2\x80[\x80-\xbf]|\xef\xbb\xbf")
"""An accented letter, a dash or a quote, or a byte-order mark."""
_SAMPLE = 64 << 20
"""How much of a file decides its encoding, in bytes."""
_ENCODINGS = {"utf_16": "utf-16", "utf_32": "utf-32", "utf_8": "utf-8-sig", "cp1252": "cp1252"}
"""What PowerShell, editors and Excel write, in the order of preference, each with its codec."""

# Control characters, line separators, marks that reorder text, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# What is drawn as nothing, besides Unicode's format characters: fillers and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0000-\U000e0fff]"
)


def decoded(data: bytes) -> str:
    return data.decode(_encoding_of(data), "replace")


def _encoding_of(data: bytes) -> str:
    from charset_normalizer import from_bytes  # slow to load

    # It would reject odd names as noise, and it ranks some UTF-8 below the same bytes as cp1252.
    found = from_bytes(
        data, cp_isolation=[*_ENCODINGS], threshold=math.inf, preemptive_behaviour=False
    )
    possible = {name for match in found for name in match.could_be_from_charset}
    if possible == {"cp1252"} and _UTF8_MARKS.search(data):
        return "utf-8"  # it mixes the two, and cp1252 would garble the rest without an error
    return next((codec for name, codec in _ENCODINGS.items() if name in possible), "utf-8")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        # The inner reader waits until it has a whole sample, which a pipe gives in pieces.
        with open(path, "rb") as file, io.BufferedReader(cast(io.RawIOBase, file), _SAMPLE) as raw:
            sample = raw.peek()
            if len(sample) == _SAMPLE:  # it must not end within a character, in any encoding
                end = sample.rfind(b"\n")
                sample = sample[: end + end % 2]
            yield io.TextIOWrapper(raw, _encoding_of(sample))
    except UnicodeError:
        raise BadInput(f"{path} is not text, or mixes two encodings; save it as UTF-8") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def stamp_of(*paths: Path) -> tuple[int, ...]:
    """Changes whenever one of the files is saved. Empty if there is no such file."""
    stamp: list[int] = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            stamp += status.st_ino, status.st_size, status.st_mtime_ns
    return tuple(stamp)


def read_text(path: Path, max_mib: int) -> str:
    with open_text(path) as file:
        text = file.read((max_mib << 20) + 1)
    if "\0" in text[:4]:
        raise BadInput(
            f"{path} is not text, or is UTF-16 with no byte-order mark; save it as UTF-8"
        )
    if len(text) > max_mib << 20:
        raise BadInput(f"{path} is larger than the limit of {max_mib} MiB")
    return text


def read_blocks(path: Path) -> Iterator[tuple[int, str]]:
    """A file of any size in blocks of whole lines, each with the number of its first."""
    with open_text(path) as file:
        number = 1
        while start := file.read(_BLOCK):
            rest = file.readline(MAX_LINE + 1)
            if len(rest) + len(start) - start.rfind("\n") - 1 > MAX_LINE:
                number += start.count("\n")
                raise BadInput(f"{path}, line {number}: longer than the limit of 64 MiB")
            yield number, (block := start + rest)
            number += block.count("\n")


def lines_in(blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, block in blocks:
        yield from enumerate(io.StringIO(block), number)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line with its number."""
    return lines_in(read_blocks(path))


def appearance(name: str) -> str:
    """The same for names that differ only by case, width, spacing or invisible characters."""
    visible = "".join(each for each in _BLANK.sub("", name) if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def look_alikes(
    names: Iterable[str], keep: Callable[[str], bool] = bool
) -> Iterator[tuple[str, str]]:
    """Pairs of names that have one appearance, apart from any characters not to `keep`."""
    seen: dict[str, str] = {}
    for name in names:
        key = "".join(filter(keep, appearance(name)))
        if (other := seen.setdefault(key, name)) != name:
            yield other, name


def printable(text: str) -> str:
    """One line that no terminal acts on: control characters are spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return "\n".join(printable(line.expandtabs(4)) for line in re.split("\r?\n", text))


def last_lines(output: bytes, count: int = 12) -> str:
    """The end of a program's output, to quote."""
    lines = output[-4000:].decode(errors="replace").rstrip().splitlines()[-count:]
    return "\n".join(f"    | {line[:300]}" for line in lines)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def numbers(what: str, text: str, count: int) -> list[float]:
    try:
        found = [float(part) for part in re.split(r"[,;\s]+", text.strip("[]() "))]
    except ValueError:
        found = []
    if len(found) != count:
        raise BadInput(f"{what} must be {count} numbers with commas between, not {text[:60]!r}")
    return found
