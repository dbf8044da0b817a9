"""A submission as its entrant and the organiser see it, with its fate on the ladder."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from arena.league.final import finalists
from arena.league.register import Submission
from arena.league.site.visit import Visit
from arena.model.versions import Version
from arena.standings.model import Standing
from arena.storage.store import reading

Status = Literal["waiting", "building", "joining", "playing", "earlier", "failed"]


@dataclass(frozen=True)
class Shown:
    submission: Submission
    name: str
    """Under its entrant's present name."""
    status: Status
    ahead: int
    """Of it in the queue."""
    row: Standing | None


def shown(visit: Visit, submissions: Iterable[Submission]) -> list[Shown]:
    register, standings = visit.register, visit.events.ladder.snapshot.standings
    with reading(visit.settings.folder.path) as store:
        playing = store.fact("versions")
    chosen = {each.version for each in register.chosen()}
    queue = {each.version: place for place, each in enumerate(register.queue())}
    rows = {row.name: row for row in (*standings.rows, *standings.earlier_versions)}
    has_ended = finalists(register) is not None

    def status(each: Submission) -> Status:
        if each.state != "passed":
            return each.state
        if each.problem:
            return "failed"
        if playing.get(each.entrant) == each.number and not (
            has_ended and each.version not in chosen
        ):
            return "playing"
        if each.version not in chosen or not visit.amendments.counts(each.entrant, each.entrant):
            return "earlier"
        return "playing" if has_ended else "joining"

    names = ((each, visit.amendments.present_name(each.version.name)) for each in submissions)
    return [Shown(s, name, status(s), queue.get(s.version, 0), rows.get(name)) for s, name in names]


def find(visit: Visit, version: Version) -> Submission:
    if (submission := visit.register.submission(version)) is None:
        raise HTTPException(404, "There is no such version.")
    return submission


def page(visit: Visit, version: Version, *, for_organiser: bool) -> Response:
    (one,) = shown(visit, [find(visit, version)])
    log = visit.register.log_of(version)
    return visit.page("version", version=one, log=log, for_organiser=for_organiser)


def download(visit: Visit, version: Version) -> Response:
    path = visit.settings.folder.uploads / find(visit, version).upload
    return FileResponse(path, filename=f"version-{version.number}.zip")
