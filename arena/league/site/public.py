"""What anyone may see or do: the events' pages, and signing in."""

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from arena.league.site.visit import NOT_VALID, Visit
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


def show_sign_in(visit: Visit) -> Response:
    """static/join.js fills in the token from the link, and sends the form."""
    return visit.page("sign_in", words="", token="")


def sign_in(visit: Visit) -> Response:
    request, token = visit.request, visit.text("token").strip().rpartition("#")[2]
    if (person := visit.holder_of(request, token)) is None:
        raise HTTPException(401, NOT_VALID)
    # Ask first, or an entrant could send their own link to a rival and get the rival's next upload.
    earlier = request.session.get("token", token)
    if earlier != token and not visit.text("switch") and visit.holder_of(request, earlier):
        name = visit.amendments.present_name(person.entrant or "the organiser")
        words = f"This browser is signed in as someone else. Go on as {name}?"
        return visit.page("sign_in", words=words, token=token)
    request.session["token"] = token
    visit.settings.folder.log("signed_in", entrant=person.entrant)
    return RedirectResponse("/me" if person.entrant else "/organiser", 303)


def sign_out(visit: Visit) -> Response:
    visit.request.session.clear()
    return RedirectResponse("/", 303)
