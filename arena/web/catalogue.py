"""Every game's result in columns, so that any filter is a pass over a few arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.model.record import Result
from referee.core.reasons import FORFEITS

RESULTS = ("first", "second", "draw")
OWN_RESULTS = ("won", "lost", "forfeited")
_COLUMNS = ("number", "first", "second", "result", "reason", "faulty_seat")


class Entry(NamedTuple):
    number: int
    id: str
    first: str
    second: str
    result: str
    reason: str
    faulty_seat: int | None = None


class Filter(NamedTuple):
    """An empty field lets every game through. static/games.js filters a static site alike."""

    bot: str = ""
    opponent: str = ""
    result: str = ""
    """One of RESULTS or OWN_RESULTS. The latter match no game unless a bot is named."""
    reason: str = ""
    """A record's reason, or `forfeit` for any kind of forfeit."""


@dataclass(frozen=True)
class Catalogue:
    ids: Sequence[str] = ()
    codes: dict[Any, int] = field(default_factory=dict)
    """The number that stands in the columns for each name, result, reason and seat."""
    columns: NDArray[np.int32] = field(
        default_factory=lambda: np.empty((len(_COLUMNS), 0), np.int32)
    )

    @property
    def last_number(self) -> int:
        return int(self.columns[0, -1]) if self.ids else 0

    def extended(self, games: Sequence[tuple[int, Result]]) -> "Catalogue":
        codes = dict(self.codes)
        rows = [
            [number, *(codes.setdefault(getattr(game, key), len(codes)) for key in _COLUMNS[1:])]
            for number, game in games
        ]
        columns = np.ascontiguousarray(np.hstack([self.columns, np.array(rows, np.int32).T]))
        return Catalogue([*self.ids, *(game.id for _, game in games)], codes, columns)

    def select(self, wanted: Filter, disqualified: Collection[str] = ()) -> NDArray[np.intp]:
        """The indexes of the games that pass the filter, newest first.

        A bot's games are those that count for it, unless a disqualified bot is asked for by name.
        """
        _, first, second, result, reason, faulty_seat = self.columns
        passes = np.zeros(len(self.ids), bool)
        for seat, (own, other) in enumerate(((first, second), (second, first))):
            outcome = {"won": RESULTS[seat], "lost": RESULTS[1 - seat]}.get(wanted.result)
            passes |= (
                self._has(own, wanted.bot)
                & self._has(other, wanted.opponent)
                & (
                    faulty_seat == self.codes.get(seat, -1)
                    if wanted.result == "forfeited"
                    else self._has(result, outcome or wanted.result)
                )
            )
        if wanted.result in OWN_RESULTS and not (wanted.bot or wanted.opponent):
            passes[:] = False
        named = {wanted.bot, wanted.opponent} - {""}
        if named and named.isdisjoint(disqualified):
            for name in disqualified:
                passes &= ~(self._has(first, name) | self._has(second, name))
        reasons = FORFEITS if wanted.reason == "forfeit" else [wanted.reason]
        passes &= np.logical_or.reduce([self._has(reason, each) for each in reasons])
        return np.flatnonzero(passes)[::-1]

    def entries(self, places: NDArray[np.intp]) -> list[Entry]:
        words, rows = list(self.codes), self.columns[:, places].T.tolist()
        return [
            Entry(number, self.ids[place], *(words[code] for code in codes))
            for place, (number, *codes) in zip(places.tolist(), rows, strict=True)
        ]

    def _has(self, column: NDArray[np.int32], word: str) -> Any:
        return column == self.codes.get(word, -1) if word else np.ones(len(column), bool)
