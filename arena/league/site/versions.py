"""A submission as its entrant and the organiser see it, with its status on the ladder."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from starlette.exceptions import HTTPException
from starlette.responses import Response

from arena.league import uploads
from arena.league.register import Submission
from arena.league.site.visit import Visit
from arena.model.versions import Version
from arena.service.visit import attachment
from arena.standings.model import Standing

Status = Literal["waiting", "building", "joining", "playing", "earlier", "failed", "disqualified"]


@dataclass(frozen=True)
class Shown:
    submission: Submission
    name: str
    """The version's name, made from its entrant's present name."""
    status: Status
    ahead: int
    """How many submissions are ahead in the queue. It is a rough count, as entrants take turns."""
    row: Standing | None
    ruling: str
    """Why the version or its entrant is disqualified. Empty if neither is."""


def shown(visit: Visit, submissions: Iterable[Submission]) -> list[Shown]:
    register, standings = visit.register, visit.events.ladder.snapshot.standings
    rows = {row.name: row for row in (*standings.rows, *standings.earlier_versions)}
    made, out = [], visit.amendments.disqualified
    for each in submissions:
        name = visit.amendments.present_name(each.version.name)
        ahead = register.ahead_of(each.version) if each.state == "waiting" else 0
        ruling = out.get(each.entrant) or out.get(each.version.name, "")
        status = "disqualified" if ruling and each.state == "passed" else _status(visit, each)
        made.append(Shown(each, name, status, ahead, rows.get(name), ruling))
    return made


def _status(visit: Visit, submission: Submission) -> Status:
    if submission.state != "passed":
        return submission.state
    if submission.problem and not submission.is_held:
        return "failed"
    is_waiting = submission.is_held or submission.version.name in visit.register.joining
    if visit.playing.get(submission.entrant) == submission.number and not is_waiting:
        return "playing"
    is_chosen = visit.register.member(submission.entrant).chosen == submission.number
    return "joining" if is_chosen and visit.register.finalists is None else "earlier"


def find(visit: Visit, version: Version) -> Submission:
    if (submission := visit.register.submission(version)) is None:
        raise HTTPException(404, "There is no such version.")
    return submission


def page(visit: Visit, version: Version, *, for_organiser: bool) -> Response:
    (one,) = shown(visit, [find(visit, version)])
    log = visit.register.log_of(version)
    return visit.page("version", version=one, log=log, for_organiser=for_organiser)


def download(visit: Visit, version: Version) -> Response:
    if not (upload := find(visit, version).upload):
        raise HTTPException(404, "The zip of this version is no longer kept.")
    headers = attachment(f"version-{version.number}.zip")
    return Response(uploads.read(visit.settings.folder, upload), 200, headers, "application/zip")
