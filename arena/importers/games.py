"""From a game's fields, whatever file they came from, to a counted result."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from arena.model.record import Result, fingerprint
from arena.stats.tally import Tally
from arena.text import counted, look_alikes
from referee.core.reasons import FORFEITS, Reason

MAX_BOTS = 2000

Lines = Iterator[tuple[int, str]]
Entry = tuple[int, Mapping[str, Any]]
"""A line number, and the fields under the names of the move log."""

_RESULTS = {
    **dict.fromkeys(["first", "white", "1-0", "1", "1.0"], "first"),
    **dict.fromkeys(["second", "black", "0-1", "0", "0.0"], "second"),
    **dict.fromkeys(
        ["draw", "drawn", "tie", "=", "1/2-1/2", "0.5-0.5", "1/2", "0.5", ".5"], "draw"
    ),
    **dict.fromkeys(["*", "void"], "unfinished"),
}
_SPELLING = str.maketrans("\u2044\u2013\u2014\u2212:,", "/----.", " '")


@lru_cache(maxsize=256)
def result_named(text: str) -> str | None:
    """`first`, `second`, `draw` or `unfinished`; None if the text is no result."""
    plain = unicodedata.normalize("NFKC", text).lower().translate(_SPELLING).strip().rstrip(".")
    if re.fullmatch(r"[0-9](\.[0-9]+)?e[+-]?[0-9]+", plain):
        plain = str(float(plain))
    return _RESULTS.get(re.sub(r"(\.[05])0+$", r"\1", plain))


class Collector:
    def __init__(self) -> None:
        self.tally = Tally()
        self._skipped = Counter[str]()
        self._seen: set[int] = set()
        self._spellings: set[str] = set()

    def add(self, fields: Mapping[str, Any], source: int) -> None:
        """Raises ValueError."""
        first, second = _name(fields, "first"), _name(fields, "second")
        written = fields.get("result")
        result = result_named(spelling := "" if written is None else str(written)[:100])
        if result is None:
            raise ValueError(
                f"{spelling!r} is not a result; write first, second or draw, "
                "1-0, 0-1 or 1/2-1/2, or the first player's points"
            )
        self._spellings.add(spelling.strip())
        if result == "unfinished":
            self._skipped["without a result"] += 1
        elif fields.get("unknown_player"):
            self._skipped["with an unknown player"] += 1
        elif first == second:
            self._skipped["of a bot against itself"] += 1
        elif self._is_duplicate(fields):
            self._skipped["listed more than once"] += 1
        else:
            pair, reason = fields.get("pair"), fields.get("reason")
            pair = "" if pair is None else unicodedata.normalize("NFKC", str(pair)).strip()
            # In others' files, `moves` may be a count or a stand-in, and no sign of a repeat.
            moves = str(fields.get("moves") or "") if fields.get("started_at") else None
            self.tally.add(
                Result(
                    id="",
                    pair=pair and f"{source} {pair} {sorted((first, second))}",
                    first=first,
                    second=second,
                    result=result,
                    reason=reason if reason in FORFEITS else Reason.RULES,
                    fingerprint=fingerprint(moves, result)
                    if moves and not moves.isdigit()
                    else None,
                )
            )
            if len(self.tally.names) > MAX_BOTS:
                raise ValueError(f"more than the limit of {MAX_BOTS:,} bots")

    def warnings(self) -> list[str]:
        warnings = [
            f"Left out {counted(count, 'game')} {why}." for why, count in self._skipped.items()
        ]
        if self._spellings and self._spellings <= {"0", "1"}:
            warnings.append("The results 1 and 0 were read as the first player's points.")
        for one, other in look_alikes(self.tally.names, str.isalnum):
            warnings.append(f"{one!r} and {other!r} were rated as two bots.")
        return warnings

    def _is_duplicate(self, fields: Mapping[str, Any]) -> bool:
        """Two events can share an id, but not the millisecond at which that game began."""
        if not (fields.get("id") and fields.get("started_at")):
            return False
        key = hash(tuple(str(fields.get(name)) for name in ("id", "started_at", "first", "second")))
        known = key in self._seen
        self._seen.add(key)
        return known


def _name(fields: Mapping[str, Any], seat: str) -> str:
    name = fields.get(seat)
    if (
        isinstance(name, bool)
        or not isinstance(name, str | int)
        or not (text := _tidy(str(name)[:200]))
    ):
        raise ValueError(f"the {seat} player is missing")
    return text


@lru_cache(maxsize=4 * MAX_BOTS)
def _tidy(name: str) -> str:
    name = unicodedata.normalize("NFC", name).replace("\xa0", " ").replace("\u200b", "")
    return sys.intern(name.strip())
