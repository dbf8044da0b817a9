"""EPD and PGN books of any size. Only the places where their openings begin are held in memory."""

import hashlib
import mmap
import re
from array import array
from pathlib import Path

from arena.errors import BadInput, CannotRun
from arena.model.job import Opening
from arena.text import stamp_of

_MAX_OPENING = 1 << 20
_EPD_STARTS = re.compile(rb"^[ \t]*+[^\s#].*+", re.MULTILINE)
_TAGS = re.compile(rb'\[[ \t]*+\w++[ \t]*+".*+(?:\s*+\[[ \t]*+\w++[ \t]*+".*+)*+')
_PARAGRAPHS = re.compile(rb"(?:^[ \t]*+\S.*+\n?)++", re.MULTILINE)
_NOT_MOVES = re.compile(
    r"""\{[^}]*\}|;.*|^%.*|\[\s*\w+\s*".*\]|\$[0-9]+|(?<![\w-])[0-9]+\s*\.[. ]*|e\.p\.""",
    re.MULTILINE,
)
_VARIATION = re.compile(r"\([^()]*\)")


class ChessBook:
    def __init__(self, path: Path) -> None:
        """Raises BadInput."""
        self._path, self._stamp = path, stamp_of(path)
        self._is_pgn = path.suffix.lower() == ".pgn"
        try:
            with (
                open(path, "rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                top = data[:4096]
                if b"\0" in top or (b"\r" in top and b"\n" not in top):
                    raise BadInput(f"{path} is not plain text; save it as UTF-8, with LF or CRLF")
                starts = (
                    (_TAGS if _TAGS.search(top) else _PARAGRAPHS) if self._is_pgn else _EPD_STARTS
                )
                self._starts = array("Q", map(re.Match.start, starts.finditer(data)))
                self._starts.append(len(data))
                self.digest = hashlib.sha256(data).hexdigest()
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from None
        except ValueError:  # which is how mmap says so
            raise BadInput(f"{path} is empty") from None
        if re.match(rb"\xef\xbb\xbf[ \t]*[\r\n#]", top) and not self._is_pgn:
            del self._starts[0]
        self.size = len(self._starts) - 1

    def read(self, index: int) -> Opening:
        """Raises CannotRun if the file is no longer the same."""
        if stamp_of(self._path) != self._stamp:
            raise CannotRun(f"the book {self._path} was changed or deleted during the run")
        start, end = self._starts[index : index + 2]
        with open(self._path, "rb") as file:
            file.seek(start)
            text = file.read(min(end - start, _MAX_OPENING)).decode("utf-8-sig", "replace")
        return _from_pgn(text) if self._is_pgn else _from_epd(text.lstrip().partition("\n")[0])

    def line_of(self, index: int) -> int:
        with open(self._path, "rb") as file:
            return file.read(self._starts[index]).count(b"\n") + 1


def _from_epd(line: str) -> Opening:
    """Four fields, and then either a FEN's two counters or operations that may give them."""
    fields = re.split(r"[\s;,|]+", line.strip())
    counters = [each for each in fields[4:6] if each.isdecimal() and fields[4].isdecimal()]
    if not counters:
        operations = dict(re.findall(r"\b(hmvc|fmvn)\s+([0-9]+)", line))
        counters = [operations.get("hmvc", "0"), operations.get("fmvn", "1")]
    return Opening((), " ".join([*fields[:4], *counters]))


def _from_pgn(text: str) -> Opening:
    """The whole main line."""
    position = re.search(r'\[\s*FEN\s*"([^"]*)"', text, re.IGNORECASE)
    text, variations = _NOT_MOVES.sub(" ", text), 1
    while variations:
        text, variations = _VARIATION.subn(" ", text)
    moves = re.split(r"1-0|0-1|1/2-1/2|\*", text)[0].split()
    return Opening(
        tuple(move for move in moves if move.strip("!?")), position[1] if position else ""
    )
