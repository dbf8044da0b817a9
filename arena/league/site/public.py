"""What anyone may see: the events' pages."""

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from arena.league.site.visit import Visit
from arena.storage.folder import FINAL
from arena.web.server import Site


def ladder_page(visit: Visit) -> Response:
    path = visit.request.path_params["path"]
    if (f"/{path}/") in (href for _, href in visit.events.links()):
        return RedirectResponse(f"/{path}/")
    if path.partition("/")[0] == "play":
        raise HTTPException(404, "This league has no games in the browser.")
    return visit.events.ladder.respond(visit.request)


def final_page(visit: Visit) -> Response:
    if visit.events.final is None:
        raise HTTPException(404, "The final has not begun.")
    return visit.events.final.respond(visit.request)


def earlier_ladder(visit: Visit) -> Response:
    return _earlier(visit, visit.events.earlier(visit.number()))


def earlier_final(visit: Visit) -> Response:
    return _earlier(visit, visit.events.earlier(visit.number(), FINAL))


def _earlier(visit: Visit, site: Site | None) -> Response:
    if site is None:
        raise HTTPException(404, "There is no such season, or it had no final.")
    return site.respond(visit.request)
