"""Queries for a reader that follows a store as it grows."""

from collections.abc import Iterator

from arena.record import Result
from arena.storage.store import Store


def results_after(store: Store, number: int) -> Iterator[tuple[int, Result]]:
    """The games that finished after the one with this number, each with its own."""
    query = f"SELECT number, {', '.join(Result._fields)} FROM results WHERE number > ? ORDER BY 1"
    return ((row[0], Result._make(row[1:])) for row in store._db.execute(query, (number,)))


def count_after(store: Store, number: int) -> int:
    query = "SELECT count(*) FROM results WHERE number > ?"
    return int(store._db.execute(query, (number,)).fetchone()[0])


def number_of(store: Store, game_id: str) -> int | None:
    row = store._db.execute("SELECT number FROM results WHERE id = ?", (game_id,)).fetchone()
    return int(row[0]) if row else None
