"""How the ratings and a sequential test came to be where they are."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from arena.model.record import Result
from arena.standings.compute import Document, standings
from arena.stats.match import Match, MatchTerms
from arena.stats.pentanomial import Sprt
from arena.stats.tally import Tally

MAX_FITS = 32
MAX_LLR_POINTS = 500


class Checkpoint(NamedTuple):
    games: int
    rows: dict[str, Document]
    """The standings of the bots that had a rating by then."""

    @classmethod
    def of(cls, document: Document) -> "Checkpoint":
        rated = {row["name"]: row for row in document["standings"] if row["elo"] is not None}
        return cls(document["games"], rated)


class RatingHistory:
    """Fits at evenly spaced counts of games. The spacing doubles as the event grows."""

    def __init__(self, anchors: Mapping[str, float] | None) -> None:
        self.checkpoints: list[Checkpoint] = []
        self._anchors = anchors
        self._spacing = 2

    def expect(self, games: int) -> None:
        """Said beforehand, so that no fit is made only to be dropped."""
        while games > self._spacing * MAX_FITS:
            self._spacing *= 2
        self.checkpoints = [each for each in self.checkpoints if not each.games % self._spacing]

    def note(self, tally: Tally) -> None:
        if not tally.games % self._spacing:
            self.checkpoints.append(Checkpoint.of(standings(tally, anchors=self._anchors)))


class TracedMatch(Match):
    """A match that remembers its LLR after each pair that counted."""

    def __init__(self, event: Mapping[str, Any], bots: Sequence[str]) -> None:
        test = dict(event["sprt"])
        new = test.pop("new")
        base = next(name for name in bots if name != new)
        self._cap = event["pairs"]
        self._trace = [0.0]
        terms = MatchTerms(new, base, Sprt(**test), event.get("max_faults"))
        super().__init__(terms, event["seed"])

    def summary(self) -> Document:
        """The match's document, with `trace`: counts of pairs, each with its LLR."""
        capped = sum(self.counts) + self.repeated >= self._cap
        pairs = len(self._trace) - 1
        shown = [*range(0, pairs, pairs // MAX_LLR_POINTS + 1), pairs]
        trace = [(count, self._trace[count]) for count in shown]
        return self.document(None if capped else "unfinished") | {"trace": trace}

    def _enter(self, games: Sequence[Result]) -> None:
        super()._enter(games)
        if sum(self.counts) == len(self._trace):
            self._trace.append(self.llr)
