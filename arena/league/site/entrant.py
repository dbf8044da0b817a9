"""An entrant's pages, and the API of `arena submit`. No address here names an entrant."""

from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, RedirectResponse, Response

from arena.league import requests, uploads
from arena.league.entry_rules import is_closed
from arena.league.requests import Refused
from arena.league.site import own_games, versions
from arena.league.site.visit import Visit
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.standings.levels import LevelTable, Progress
from arena.standings.model import Standing
from arena.tools.starters import LANGUAGES

_LATEST_PRACTICE = 10


def home(visit: Visit) -> Response:
    register, entrant, amendments = visit.register, visit.entrant, visit.amendments
    own = versions.shown(visit, register.submissions_of(entrant))
    chosen = register.member(entrant).chosen
    matches = register.practice_matches(entrant)[:_LATEST_PRACTICE]
    playing = next((each for each in own if each.status == "playing"), None)
    return visit.page(
        "entrant",
        name=amendments.present_name(entrant),
        versions=own,
        playing=playing,
        forfeits=own_games.forfeits(visit, playing),
        ruling=next((s.ruling for s in own if s.submission.number == chosen), ""),
        log=register.log_of(own[0].submission.version) if own else "",
        submissions=_submissions_left(visit),
        is_frozen=is_closed(register) or entrant in amendments.disqualified,
        is_finalist=any(each.entrant == entrant for each in register.finalists or ()),
        in_final=_row_in_final(visit),
        has_final=bool(visit.events.final),
        progress=_progress(visit),
        max_upload_mb=visit.settings.league.max_upload_mb,
        used_mb=uploads.size_of(visit.settings.folder, (e.submission.upload for e in own)) / 2**20,
        quota_mb=visit.settings.league.quota_mb,
        url=(visit.settings.league.url or str(visit.request.base_url)).removesuffix("/"),
        languages=LANGUAGES,
        practice=_allowance(lambda: requests.practice_left(register, entrant)),
        opponents=sorted(_opponents(visit).items(), key=lambda each: each[1].casefold()),
        matches=[(each, amendments.present_name(each.opponent)) for each in matches],
    )


def upload(visit: Visit) -> Response:
    visit.once(lambda: _submit(visit))
    return RedirectResponse("/me", 303)


def version(visit: Visit) -> Response:
    return versions.page(visit, _own(visit), for_organiser=False)


def source(visit: Visit) -> Response:
    return versions.download(visit, _own(visit))


def choose(visit: Visit) -> Response:
    visit.once(lambda: requests.go_back(visit.register, visit.amendments, _own(visit)))
    return RedirectResponse("/me", 303)


def ask_for_practice(visit: Visit) -> Response:
    opponent = visit.amendments.first_name(visit.text("opponent"))
    own, bots = _own(visit), _opponents(visit)
    visit.once(
        lambda: requests.ask_for_practice(visit.register, visit.amendments, own, opponent, bots)
    )
    return RedirectResponse("/me#practice", 303)


def api_me(visit: Visit) -> Response:
    (left, refusal), progress = _submissions_left(visit), _progress(visit)
    return JSONResponse(
        {
            "name": visit.amendments.present_name(visit.entrant),
            "submissions_left": left,
            "refusal": refusal or None,
            "max_upload_mb": visit.settings.league.max_upload_mb,
            "level": progress.level,
            "next_level": progress.next and progress.next[0],
            "testing_level": progress.testing and progress.testing[0],
        }
    )


def api_upload(visit: Visit) -> Response:
    return JSONResponse(_document(visit, _submit(visit)), 202)


def api_version(visit: Visit) -> Response:
    return JSONResponse(_document(visit, _own(visit)))


def _progress(visit: Visit) -> Progress:
    table = LevelTable(visit.events.ladder.snapshot.standings)
    return table.of(visit.amendments.present_name(visit.entrant))


def _row_in_final(visit: Visit) -> Standing | None:
    """The entrant's row in the final's standings. None until the final is finished."""
    final = visit.events.final.snapshot.standings if visit.events.final else None
    if final is None or final.state != "finished":
        return None
    own = [each.name for each in visit.register.finalists or () if each.entrant == visit.entrant]
    amendments = Amendments(final.amendments)
    return next((row for row in final.rows if amendments.first_name(row.name) in own), None)


def _own(visit: Visit) -> Version:
    return Version(visit.entrant, visit.number())


def _submit(visit: Visit) -> Version:
    if (upload := visit.file) is None:
        raise HTTPException(400, "Choose a zip to hand in.")
    assert visit.arrival
    return requests.submit(
        visit.settings,
        visit.register,
        visit.amendments,
        visit.entrant,
        upload.file,
        visit.arrival.at,
        visit.check_link,
    )


def _document(visit: Visit, version: Version) -> dict[str, object]:
    (shown,) = versions.shown(visit, [versions.find(visit, version)])
    is_out = shown.status == "disqualified"
    problem = (
        f"{shown.name} is disqualified: {shown.ruling}" if is_out else shown.submission.problem
    )
    return {
        "name": shown.name,
        "number": version.number,
        "status": shown.status,
        "ahead": shown.ahead,
        "problem": problem or None,
        "log": visit.register.log_of(version),
        "submitted_at": shown.submission.submitted_at,
        **{
            key: shown.row and getattr(shown.row, key)
            for key in ("place", "elo", "elo_low", "elo_high", "games")
        },
    }


def _opponents(visit: Visit) -> dict[str, str]:
    """The bots of the public table and the entrant's own versions, each with its present name."""
    amendments, rows = visit.amendments, visit.events.ladder.snapshot.standings.rows
    house = visit.settings.ladder.names
    bots = [amendments.first_name(r.name) for r in rows if not (r.broken or r.disqualified)]
    bots = [name for name in bots if name in house or Version.named(name)]
    own = visit.register.submissions_of(visit.entrant)
    bots += [each.version.name for each in own if each.state == "passed"]
    return {name: amendments.present_name(name) for name in bots}


def _submissions_left(visit: Visit) -> tuple[int, str]:
    register, amendments = visit.register, visit.amendments
    return _allowance(lambda: requests.submissions_left(register, amendments, visit.entrant))


def _allowance(left: Callable[[], int]) -> tuple[int, str]:
    """How many requests the entrant has left, and the reason if there are none."""
    try:
        return left(), ""
    except Refused as refusal:
        return 0, str(refusal)
