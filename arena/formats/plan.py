"""All that a schedule rests on, apart from results. It is stored with the event."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from arena.config.event import Event
from arena.model.facts import PlanFacts, Settled
from arena.stats.match import MatchTerms
from arena.stats.pentanomial import Sprt
from arena.stats.spsa import Tuned
from arena.storage.store import Store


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
    tuned: Sequence[Tuned] = ()
    disqualified: Collection[str] = ()
    settled: Settled = dataclasses.field(default_factory=Settled)
    memo: Mapping[str, Any] = dataclasses.field(default_factory=dict, compare=False)
    """What an earlier schedule worked out. Without it, all comes out the same, but slowly."""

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
            event.tuned,
        )

    @classmethod
    def stored(cls, event: PlanFacts) -> Self:
        field, test, match = event["field"], dict(event["sprt"] or {}), None
        if event["match"]:
            new = test.pop("new", field[0])
            base = next(name for name in field if name != new)
            match = MatchTerms(new, base, Sprt(**test) if test else None, event["max_faults"])
        return cls(
            event["format"],
            event["seed"],
            field,
            event["pairs"],
            event["rounds"],
            event["challengers"],
            match,
            [Tuned(**each) for each in event["tuned"]],
        )

    @classmethod
    def of_store(cls, store: Store) -> Self:
        return cls.stored(store.event).amended(store)

    def amended(self, store: Store) -> Self:
        disqualified = store.amendments().disqualified.keys()
        return replace(self, disqualified=disqualified, settled=store.settled, memo=store.memo)

    @property
    def round_count(self) -> int:
        return self.rounds or (len(self.field) - 1).bit_length()

    def facts(self) -> PlanFacts:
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
            "tuned": [each._asdict() for each in self.tuned],
        }
