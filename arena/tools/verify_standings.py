"""Checks a published standings.json against the standings that the games give."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from arena.errors import BadInput
from arena.formats import schedule_for
from arena.formats.match import MatchSchedule
from arena.formats.plan import Plan
from arena.model.amendment import Amendment, Amendments
from arena.model.record import Result
from arena.standings.model import FORMAT_VERSION
from arena.standings.of_event import amended_standings
from arena.stats import DEFAULT_PRIOR, Prior
from arena.stats.tally import Tally
from arena.storage.store import Store
from arena.text import read_text

_NOT_FROM_GAMES = ("warnings", "state", "total_games", "total_rounds")
"""Wording is free to change, and the rest depends on when the file was written."""
_OF_A_MATCH = ("verdict", "llr", "pentanomial", "elo", "elo_low", "elo_high", "los", "games")


class Findings(NamedTuple):
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()


class StoredEvent(NamedTuple):
    plan: Plan
    anchors: Mapping[str, float]
    amendments: Amendments

    @classmethod
    def of(cls, store: Store) -> "StoredEvent":
        plan = replace(Plan.of_store(store), memo={})  # an audit pairs the rounds for itself
        return cls(plan, store.event["anchors"], store.amendments())


def check_standings(
    path: Path, results: Sequence[Result], event: StoredEvent | None, may_lag: bool
) -> Findings:
    """`event` is from the store. Without one, the file's own settings are trusted."""
    if not path.exists():
        return Findings(notes=[f"There is no {path.name} to check."])
    try:
        published = json.loads(read_text(path, 256))
        if published["standings"] is not None and published.get("format_version") != FORMAT_VERSION:
            words = f"{path.name} is from another release, and was not checked."
            return Findings(notes=[f"{words} The next run writes it again."])
        amendments = Amendments(Amendment(**each) for each in published.get("amendments", ()))
        if may_lag:
            event, results = None, [r for r in results if amendments.counts(r.first, r.second)]
            if int(published["games"]) > len(results):
                return Findings(notes=[f"{path.name} is ahead of the games that were read."])
            results = list(islice(results, int(published["games"])))
        expected = _expected(published, results, event, event.amendments if event else amendments)
    except (
        ValueError,
        AttributeError,
        KeyError,
        TypeError,
        OverflowError,
        RecursionError,
        BadInput,
    ):
        return Findings([f"{path.name} is not a standings document"])
    differences = islice(_differences(published, expected, ""), 5)
    return Findings([f"{path.name}: {difference}" for difference in differences])


def _expected(
    published: dict[str, Any],
    results: Sequence[Result],
    event: StoredEvent | None,
    amendments: Amendments,
) -> dict[str, Any]:
    rows = published["standings"]
    earlier = [str(row["name"]) for row in published.get("earlier_versions", ())]
    tally = Tally([*(str(row["name"]) for row in rows), *earlier], amendments.counted(results))
    anchors = dict(event.anchors if event else published.get("anchors", {}))
    schedule = schedule_for(event.plan, results) if event else None
    prior: Prior = "field" if published.get("prior") == "field" else DEFAULT_PRIOR
    prior = schedule.prior if schedule else prior
    anchors = {name: float(elo) for name, elo in anchors.items()}
    made = amended_standings(tally, prior, anchors, amendments, schedule, {*earlier})
    expected: dict[str, Any] = {"amendments": None}
    expected |= made.document()
    if isinstance(schedule, MatchSchedule) and "match" in published:
        result = schedule.match.result().document()
        expected["match"] = {key: result[key] for key in _OF_A_MATCH}
    if made.tuning:
        del expected["tuning"]["test"], expected["tuning"]["step_too_small"]  # both are advice
    for key in _NOT_FROM_GAMES:
        del expected[key]
    for row in expected["standings"]:
        del row["broken"]
    if not event and "placings" in published:  # without the draw, they cannot be worked out
        places = {each["name"]: each["place"] for each in published["placings"]}
        for row in expected["standings"]:
            row["place"] = places.get(row["name"])
    return expected


def _differences(found: Any, expected: Any, where: str) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(found, dict):
        for key, value in expected.items():
            yield from _differences(found.get(key), value, f"{where}.{key}".lstrip("."))
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for number, (one, other) in enumerate(zip(found, expected, strict=True), 1):
            label = other.get("name", number) if isinstance(other, dict) else number
            yield from _differences(one, other, f"{where}[{label}]")
    elif isinstance(expected, float) and isinstance(found, float):
        slack = 1e-4 if where.endswith(".los") else 0.01  # the last digits vary with the machine
        if not math.isclose(found, expected, abs_tol=slack):
            yield f"{where} is {found}, but the games give {expected}"
    elif found != expected:
        yield f"{where} is {str(found)[:60]}, but the games give {str(expected)[:60]}"
