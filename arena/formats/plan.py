"""All that a schedule rests on, apart from results. It is stored with the event."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, cast

from arena.model.facts import EventFacts, PlanFacts, Settled
from arena.stats.match import MatchTerms
from arena.stats.pentanomial import Sprt
from arena.stats.spsa import Tuned
from arena.storage.store import Store

_ALWAYS_STORED: dict[str, Any] = {"rounds": None, "tune": []}
"""Every stored event has these keys, whatever its format, and resuming compares them."""


@dataclass(frozen=True)
class Plan:
    format: str
    seed: int
    field: Sequence[str]
    """The bots, in the order of the event file."""
    pairs: int
    keys: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """The format's own keys, as JSON. Each is stored among the event's facts, under its name."""
    challengers: Sequence[str] = ()
    match: MatchTerms | None = None
    tuned: Sequence[Tuned] = ()
    disqualified: Collection[str] = ()
    settled: Settled = dataclasses.field(default_factory=Settled)
    house: Mapping[str, int | None] = dataclasses.field(default_factory=dict)
    """A league's house bots, each with its level if it has one."""
    memo: Mapping[str, Any] = dataclasses.field(default_factory=dict, compare=False)
    """What an earlier schedule worked out. It only saves time, and changes no pairing."""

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
            {key: value for key, value in event.items() if key not in EventFacts.__annotations__},
            event["challengers"],
            match,
            [Tuned(**each) for each in event["tuned"]],
        )

    @classmethod
    def of_store(cls, store: Store) -> Self:
        return cls.stored(store.event).amended(store)

    def amended(self, store: Store) -> Self:
        disqualified = store.amendments().disqualified.keys()
        return replace(
            self,
            disqualified=disqualified,
            settled=store.settled,
            house=store.house,
            memo=store.memo,
        )

    def facts(self) -> PlanFacts:
        match = self.match
        facts: PlanFacts = {
            "format": self.format,
            "seed": self.seed,
            "field": self.field,
            "pairs": self.pairs,
            "challengers": self.challengers,
            "match": match is not None,
            "sprt": {"new": match.new, **asdict(match.sprt)} if match and match.sprt else None,
            "max_faults": match.max_faults if match else None,
            "tuned": [each._asdict() for each in self.tuned],
        }
        return cast(PlanFacts, {**_ALWAYS_STORED, **self.keys, **facts})
