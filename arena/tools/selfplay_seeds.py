"""Sees to it that two runs of self-play give different games, or says that they may not."""

import os
import platform
import secrets
import zlib
from pathlib import Path

from arena.config.event import Event
from arena.openings.books import Book
from arena.openings.random_openings import RandomOpenings
from arena.storage import store as stores
from referee.core.draws import needs_secret

_SAMPLE = 500
_WORTH_SAYING = 0.2


def seed_for(out: Path, is_queued: bool = False) -> int:
    """The folder's own, so that it resumes; otherwise a new one."""
    if stores.has_event(out):
        with stores.reading(out) as store:
            return store.event["seed"]
    if is_queued:  # its games reach the folder only at the end, and the command must find it again
        return zlib.crc32(os.fsencode(f"{platform.node()}:{out.resolve()}")) % 10**9
    return secrets.randbelow(10**9)


def repeat_warning(event: Event) -> str:
    """Empty unless a run with another seed would share many of this one's openings."""
    if needs_secret(event.rules):  # its games differ whatever their openings
        return ""
    if isinstance(event.openings, Book):
        share = event.pairs / event.openings.size
    else:
        other = RandomOpenings(event.rules, event.opening_moves, event.seed + 1)
        ours, theirs = (set(each.first(_SAMPLE)) for each in (event.openings, other))
        share = len(ours & theirs) / len(ours) * event.pairs / len(theirs)
    if share < _WORTH_SAYING:
        return ""
    return (
        f"another run would share about {min(share, 1):.0%} of these openings, and a bot that "
        "ignores its seed would repeat those games. Give more --opening-moves, or a larger book."
    )
