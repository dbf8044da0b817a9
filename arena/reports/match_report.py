"""How a match or a comparison of play ended, from its folder of results alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from arena import log
from arena.builds.hashes import hash_of
from arena.builds.recent_matches import keep_copy
from arena.errors import ArenaError, in_words
from arena.reports import comparison, verdict
from arena.standings.of_event import stored_standings
from arena.storage.store import reading


class MatchReport(NamedTuple):
    said: list[str]
    """The verdict comes first."""
    status: int
    """The command's exit status."""
    document: Mapping[str, Any]
    stopped_by: str | None


def match_report(folder: Path, *, is_kept: bool = True) -> MatchReport:
    """Unless the folder `is_kept`, the commands that show games refer to a copy in the cache.
    Raises an ArenaError."""
    with reading(folder) as store:
        if not (match := stored_standings(store).match):
            return MatchReport(*comparison.report(store))
        document, games = match.document(), folder.absolute() if is_kept else None
        if match.losses and not is_kept:
            try:
                games = keep_copy(store, hash_of(document)[:12])
            except (OSError, ArenaError) as error:  # not worth the verdict
                log.warning("not_kept", f"cannot keep the games to show them: {in_words(error)}")
    for fall, entry in zip(match.losses, document["losses"], strict=True):
        entry["command"] = games and verdict.command_to_show(fall, games)
    return MatchReport(
        verdict.lines(match, games), verdict.exit_status(match), document, match.stopped_by
    )
