"""Brings a store of an earlier format up to date. No other module knows what those lacked."""

import json
import sqlite3
from typing import Any

REQUESTS = (
    "requests (number INTEGER PRIMARY KEY AUTOINCREMENT, amendment TEXT NOT NULL, answer TEXT)"
)

_EVENT_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("flags", "sprt", "rounds", "max_faults", "adjudicate", "reference_speed")),
    **dict.fromkeys(("top", "qualified")),
    **{key: [] for key in ("challengers", "tune", "tuned", "skipped")},
    "anchors": {},
    "skip_openings": 0,
}
_BOT_DEFAULTS = dict.fromkeys(
    ("ref", "commit", "build", "build_variables", "source", "source_path")
)


def migrate_store(db: sqlite3.Connection, schema: str) -> None:
    """Formats 1 and 2 have the same tables, and their facts gained keys as releases went by."""
    db.execute(f"CREATE TABLE {schema}.{REQUESTS}")
    db.execute("DELETE FROM facts WHERE key GLOB 'request *'")
    rows = db.execute("SELECT key, value FROM facts WHERE json_valid(value)").fetchall()
    facts = {key: json.loads(value) for key, value in rows}
    bots = {name: _BOT_DEFAULTS | bot for name, bot in facts.get("bots", {}).items()}
    changed: dict[str, Any] = {"bots": bots}
    if "event" in facts:
        changed["event"] = _event(db, _EVENT_DEFAULTS | facts["event"], list(bots))
    if "versions" in facts:
        changed["entrants"] = facts.get("entrants", list(facts["versions"]))
    for key, value in changed.items():
        db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (key, json.dumps(value)))


def _event(db: sqlite3.Connection, event: dict[str, Any], bots: list[str]) -> dict[str, Any]:
    field = event["field"] = event.get("field") or bots
    # At first, only `arena match` kept its flags.
    event.setdefault("match", bool(event["sprt"] or event["flags"]))
    if event["sprt"]:
        event["sprt"].setdefault("new", field[0])
    if event["format"] == "gauntlet" and not event["challengers"]:  # the games show the two sides
        query = "SELECT iif(first = ?1, second, first) FROM results WHERE ?1 IN (first, second)"
        met = {name for (name,) in db.execute(query, field[:1])}
        event["challengers"] = [name for name in field if name not in met] if met else field[:1]
    return event
