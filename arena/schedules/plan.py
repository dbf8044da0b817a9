"""All that a schedule rests on, apart from results. It is stored with the event."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from arena.event.model import Event
from arena.stats.match import MatchTerms
from arena.stats.pentanomial import Sprt


@dataclass(frozen=True)
class Plan:
    format: str
    seed: int
    field: Sequence[str]
    """The bots, in the order of the event file."""
    pairs: int
    rounds: int | None = None
    """Of a Swiss event; None for as many as a knockout would have."""
    challengers: Sequence[str] = ()
    match: MatchTerms | None = None

    @classmethod
    def of(cls, event: Event) -> Self:
        challengers = [entrant.name for entrant in event.entrants if entrant.challenger]
        return cls(
            event.format,
            event.seed,
            event.names,
            event.pairs,
            event.rounds,
            challengers,
            event.match,
        )

    @classmethod
    def stored(cls, event: Mapping[str, Any], bots: Iterable[str]) -> Self:
        """From the store's facts. Older stores have only some of the keys that `facts` gives."""
        field, match = event.get("field") or list(bots), None
        test = dict(event.get("sprt") or {})
        if event.get("match", test or event.get("flags")):  # only `arena match` kept its flags
            new = test.pop("new", field[0])
            base = next(name for name in field if name != new)
            match = MatchTerms(new, base, Sprt(**test) if test else None, event.get("max_faults"))
        return cls(
            event["format"],
            event["seed"],
            field,
            event["pairs"],
            event.get("rounds"),
            event.get("challengers", ()),
            match,
        )

    @property
    def round_count(self) -> int:
        return self.rounds or (len(self.field) - 1).bit_length()

    def facts(self) -> dict[str, object]:
        match = self.match
        return {
            "format": self.format,
            "seed": self.seed,
            "field": self.field,
            "pairs": self.pairs,
            "rounds": self.rounds,
            "challengers": self.challengers,
            "match": match is not None,
            "sprt": {"new": match.new, **asdict(match.sprt)} if match and match.sprt else None,
            "max_faults": match.max_faults if match else None,
        }
