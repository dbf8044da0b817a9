"""A test as one line of a list of tests."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from arena.stats.pentanomial import MAX_ELO

ACTIVE = ("running", "waiting")


@dataclass(frozen=True)
class Figures:
    """What its games have shown so far."""

    games: int = 0
    llr: float | None = None
    elo: Sequence[float] | None = None
    """The estimate and the two ends of its 95% interval, if all three are on the scale."""
    verdict: str | None = None
    """None until it has finished, and for an event that gives no verdict."""

    @classmethod
    def of(cls, standings: Mapping[str, Any]) -> "Figures":
        """From the standings as their JSON has them."""
        match = standings.get("match") or {}
        elo = [match[key] for key in ("elo", "elo_low", "elo_high")] if match.get("games") else []
        verdict = (match or standings.get("compared") or {}).get("verdict")
        return cls(
            standings["games"],
            match.get("llr"),
            elo if elo and max(map(abs, elo)) < MAX_ELO else None,
            verdict if standings["state"] == "finished" else None,
        )


@dataclass(frozen=True)
class ListedTest:
    address: str
    """The path of its pages below the list's, which it keeps for good."""
    name: str
    author: str
    date: str
    """When it was submitted or begun, as `timestamp` writes it."""
    kind: str
    commits: Mapping[str, str]
    """By the bot's name, the new bot's first."""
    bounds: Sequence[float] | None
    """The two hypotheses of its sequential test, in Elo."""
    state: str
    figures: Figures = field(default_factory=Figures)
    id: int | None = None
    """Its number in a queue."""
    priority: int = 0
    subject: str = ""
    """The first line of the message of the new bot's commit."""

    @property
    def status(self) -> str:
        return self.figures.verdict or self.state

    @cached_property
    def text(self) -> str:
        """All that a search looks in."""
        words = [self.name, self.subject, self.author, self.date[:10], self.kind, *self.commits]
        return " ".join([*words, *self.commits.values()]).casefold()

    def document(self) -> dict[str, Any]:
        document = asdict(replace(self, commits=dict(self.commits)))
        del document["address"]
        figures = document.pop("figures")
        elo = dict(zip(("elo", "elo_low", "elo_high"), figures["elo"] or [None] * 3, strict=True))
        return {"id": self.id, **document, **figures, **elo}


def kind_in_words(format: str, is_match: bool, bots: int) -> str:
    if format == "selfplay":
        return "comparison" if bots == 2 else "self-play"
    return "match" if is_match else {"tune": "tuning"}.get(format, format)


def in_order(tests: Sequence[ListedTest]) -> list[ListedTest]:
    """Those that have not ended come first, by priority. Otherwise the newest come first."""

    def place(test: ListedTest) -> tuple[object, ...]:
        is_active = test.state in ACTIVE
        return is_active, test.priority if is_active else 0, test.date, test.id or 0

    return sorted(tests, key=place, reverse=True)


def matching(tests: Sequence[ListedTest], words: str, status: str = "") -> Sequence[ListedTest]:
    """The tests that have every one of the words, and that state or verdict if one is given."""
    for word in words.casefold().split():
        tests = [test for test in tests if word in test.text]
    return [each for each in tests if status in (each.state, each.status)] if status else tests
