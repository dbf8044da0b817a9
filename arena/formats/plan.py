"""All that a schedule rests on, apart from results. It is stored with the event."""

import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

from arena.config.event import Event
from arena.stats.match import MatchTerms
from arena.stats.pentanomial import Sprt
from arena.stats.spsa import Tuned
from arena.storage.store import Store


class Settled(NamedTuple):
    """What the rounds had come to at the last amendment, which must stand whatever it changed."""

    pairings: Sequence[Sequence[Sequence[str]]] = ()
    """For each Swiss round that had begun, the bots of each meeting, and alone, any with a bye."""
    forfeits: Sequence[tuple[int, str]] = ()
    """The round and the loser of each meeting that a disqualification decided."""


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
            [Tuned(**each) for each in event.get("tuned", ())],
        )

    @classmethod
    def of_store(cls, store: Store) -> Self:
        return cls.stored(store.fact("event"), store.fact("bots", {})).amended(store)

    def amended(self, store: Store) -> Self:
        disqualified, settled = store.amendments().disqualified, store.fact("settled", ())
        memo = store.fact("memo", {})
        return replace(self, disqualified=disqualified.keys(), settled=Settled(*settled), memo=memo)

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
            "tuned": [each._asdict() for each in self.tuned],
        }
