"""A zip that is kept in pieces, so that a large file which many zips hold is stored once.

NAME.pieces lists the pieces, one hash a line, and the folder `pieces` beside it holds them. Joined,
they are the zip byte for byte, wherever it was cut.
"""

import hashlib
import io
import re
import struct
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import cast

SUFFIX = ".pieces"
FOLDER = "pieces"
_LARGE = 32 << 10
"""A file gets a piece of its own if it takes this many bytes of the zip."""
_MOST_LARGE = 200
_HEADER = re.compile(rb"PK\x03\x04|PK\x01\x02")
_LOCAL_HEADER = struct.Struct("<26xHH")
"""It ends with the lengths of the name and the extra field, after which comes the file's data."""


def cut(data: bytes) -> list[tuple[str, bytes]]:
    """Each piece after its hash. A file's header has its date, and so is kept out of its piece."""
    spans = sorted(_large_files(data), key=lambda span: span[0] - span[1])[:_MOST_LARGE]
    cuts = sorted({0, *chain.from_iterable(spans), len(data)})
    pieces = (data[start:end] for start, end in pairwise(cuts))
    return [(hashlib.sha256(piece).hexdigest(), piece) for piece in pieces]


def _large_files(data: bytes) -> Iterator[tuple[int, int]]:
    for start, end in pairwise(found.start() for found in _HEADER.finditer(data)):
        if end - start >= _LARGE:
            head = _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(data, start))
            yield min(start + head, end), end


def files_of(path: Path) -> list[Path]:
    """The files that hold the zip, in order. A whole zip is its own one file."""
    if path.suffix != SUFFIX:
        return [path]
    hashes = re.findall("[0-9a-f]{64}", path.read_text("ascii", "replace"))
    return [path.with_name(FOLDER) / each for each in hashes]


def opened(path: Path) -> io.RawIOBase:
    """The zip, whether it is whole or in pieces."""
    if path.suffix != SUFFIX:
        return io.FileIO(path)
    return cast(io.RawIOBase, io.BytesIO(b"".join(each.read_bytes() for each in files_of(path))))
