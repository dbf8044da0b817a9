"""How a match or a comparison of play ended, from its folder of results alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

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
    """Unless the folder `is_kept`, no command in the report refers to it. Raises an ArenaError."""
    with reading(folder) as store:
        if match := stored_standings(store).match:
            said, status = verdict.lines(match), verdict.exit_status(match)
            return MatchReport(said, status, match.document(), match.stopped_by)
        return MatchReport(*comparison.report(store))
