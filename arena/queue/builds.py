"""The queue's own cache of builds, from which it deletes those that no test needs any more."""

import os
from datetime import UTC, datetime, timedelta

from arena.builds import cache
from arena.builds.hashes import hash_of
from arena.queue.folder import QueueFolder
from arena.queue.register import Register

_KEPT = timedelta(days=7)
"""A recent test's base is likely to be the base of the next."""


def use_own_cache(folder: QueueFolder) -> None:
    """For this whole process. No other run uses it, so the queue can tell what is needed."""
    name = hash_of(os.path.realpath(folder.path))[:10]
    os.environ["ARENA_CACHE"] = str(cache.cache_folder() / f"queue-{name}")


def prune_builds(register: Register, now: datetime | None = None) -> None:
    """A stopped test keeps its builds, since one that came out otherwise could not resume it."""
    oldest, unused, needed = (now or datetime.now(UTC)) - _KEPT, set[str](), set[str]()
    for test in register.changed_since(0)[1]:
        is_over = (
            test.state in ("finished", "broken") and datetime.fromisoformat(test.date) < oldest
        )
        (unused if is_over else needed).update(test.commits.values())
    unused -= needed
    for path in cache.sources_folder().glob("*"):
        if path.name.partition("-")[0].partition(".")[0] in unused:
            cache.remove(path)
