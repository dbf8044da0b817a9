"""From a game's fields, whatever file they came from, to a counted result."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from operator import eq
from typing import Any, NamedTuple

import numpy as np

from arena.errors import BadInput
from arena.importers.columns import REASONS, RESULTS, Columns
from arena.importers.programs import Programs, Seat
from arena.model.record import Result, fingerprint
from arena.stats.tally import Tally
from arena.text import counted, look_alikes
from referee.core.reasons import FORFEITS, Reason

MAX_BOTS = 2000

Lines = Iterator[tuple[int, str]]


class PlainGames(NamedTuple):
    """A run of games, as a column for each field. None of them is unfinished."""

    first: Sequence[str]
    second: Sequence[str]
    result: Sequence[str]
    reason: Sequence[str]
    pair: Sequence[str]


class LeftOut(NamedTuple):
    games: int
    why: str


Entry = tuple[int, Mapping[str, Any] | PlainGames | LeftOut]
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
    """Its `tally` is complete after `finish`."""

    def __init__(self) -> None:
        self.tally = Tally()
        self._skipped = Counter[str]()
        self._seen: set[int] = set()
        self._spellings: set[str] = set()
        self._numbers: dict[str, int] = {}
        """A number for each bot, by its name."""
        self._columns = Columns()
        self._programs = Programs()
        self._own: list[tuple[Result, Seat, Seat]] = []
        """Games that Quarena wrote. Their bots' names are settled once all have been read."""
        self._shared_names: dict[Seat, str] = {}

    def add(self, fields: Mapping[str, Any], source: int) -> None:
        """Raises ValueError."""
        first, second = _name(fields.get("first"), "first"), _name(fields.get("second"), "second")
        result = self._result(fields.get("result"))
        if result == "unfinished":
            self._skipped["without a result"] += 1
        elif fields.get("unknown_player"):
            self._skipped["with an unknown player"] += 1
        elif first == second:
            self._skipped["of a bot against itself"] += 1
        elif self._is_duplicate(fields):
            self._skipped["listed more than once"] += 1
        else:
            self._count(first, second, result, fields, source)

    def add_plain(self, games: PlainGames, source: int) -> None:
        """As `add` would count them, but far sooner. Raises ValueError."""
        names = {each: _name(each, "first") for each in {*games.first, *games.second}}
        if len({*names.values()}) < len(names) or any(map(eq, games.first, games.second)):
            # A bot may have played itself.
            for row in zip(*games, strict=True):
                self.add(dict(zip(games._fields, row, strict=True)), source)
            return
        numbers = {written: self._number(name) for written, name in sorted(names.items())}
        results = {each: RESULTS.index(self._result(each)) for each in {*games.result}}
        reasons = {each: REASONS.index(_reason(each)) for each in {*games.reason}}
        columns = [
            *map(map, (each.get for each in (numbers, numbers, results, reasons)), games),
            _pair_keys(games.pair, source),
        ]
        self._columns.add_many(np.stack([np.fromiter(each, np.int64) for each in columns], 1))

    def leave_out(self, left_out: LeftOut) -> None:
        self._skipped[left_out.why] += left_out.games

    def finish(self) -> None:
        names = self._shared_names = self._programs.names()
        for result, *seats in self._own:
            first, second = (names.get(seat, seat.name) for seat in seats)
            pair = result.pair and f"{result.pair} {sorted((first, second))}"
            self.tally.add(result._replace(first=first, second=second, pair=pair))
        self._columns.count_into(self.tally, list(self._numbers))
        if len(self.tally.names) > MAX_BOTS:
            raise BadInput(f"the games have more than the limit of {MAX_BOTS:,} programs")

    def _count(
        self, first: str, second: str, result: str, fields: Mapping[str, Any], source: int
    ) -> None:
        numbers, reason = (self._number(first), self._number(second)), _reason(fields.get("reason"))
        (pair,) = _pair_keys(["" if fields.get("pair") is None else str(fields["pair"])], source)
        # In others' files, `moves` may be a count or a stand-in, and no sign of a repeat.
        if not fields.get("started_at"):
            self._columns.add(*numbers, RESULTS.index(result), REASONS.index(reason), pair)
            return
        moves = str(fields.get("moves") or "")
        key = str(fields.get("chance_key") or "")
        known = fingerprint(key + moves, result) if moves and not moves.isdigit() else None
        tried = fields.get("last_try")
        late = int(tried.get("seat") == 1) if isinstance(tried, dict) else None
        seats = self._programs.seat(first, fields, 0), self._programs.seat(second, fields, 1)
        self._own.append(
            (
                Result("", str(pair or ""), first, second, result, reason, known, late_seat=late),
                *seats,
            )
        )

    def _number(self, name: str) -> int:
        if (number := self._numbers.setdefault(name, len(self._numbers))) == MAX_BOTS:
            raise ValueError(f"more than the limit of {MAX_BOTS:,} bots")
        return number

    def _result(self, written: object) -> str:
        result = result_named(spelling := "" if written is None else str(written)[:100])
        if result is None:
            raise ValueError(
                f"{spelling!r} is not a result; write first, second or draw, "
                "1-0, 0-1 or 1/2-1/2, or the first player's points"
            )
        self._spellings.add(spelling.strip())
        return result

    def warnings(self) -> list[str]:
        warnings = [
            f"Left out {counted(count, 'game')} {why}." for why, count in self._skipped.items()
        ]
        if self._spellings and self._spellings <= {"0", "1"}:
            warnings.append("The results 1 and 0 were read as the first player's points.")
        for name in dict.fromkeys(seat.name for seat in self._shared_names):
            warnings.append(f"Several programs played as {name!r}, and each is rated apart.")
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


def _reason(written: Any) -> Reason:
    return Reason(written) if written in FORFEITS else Reason.RULES


def _pair_keys(pairs: Iterable[str], source: int) -> list[int]:
    """0 for a game that names no pair."""
    tidied = map(str.strip, map(partial(unicodedata.normalize, "NFKC"), pairs))
    return [hash((source, each)) if each else 0 for each in tidied]


def _name(name: object, seat: str) -> str:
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
