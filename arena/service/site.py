"""A service's web application, with the routes by which people sign in and out."""

from collections.abc import Sequence
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute

from arena.service.gate import BaseGate, Endpoint, Role
from arena.service.privacy import SignedInOnly
from arena.service.visit import NOT_VALID, BaseVisit
from arena.web.app import application
from arena.web.guards import OwnAddress
from referee.remote.admission import digest_of

_SESSION_SECONDS = 120 * 24 * 3600


def _show_sign_in(visit: BaseVisit[Any]) -> Response:
    """static/join.js fills in the token from the link, and sends the form."""
    return visit.page("sign_in", words="", token="")


def _sign_in(visit: BaseVisit[Any]) -> Response:
    request, service = visit.request, visit.service
    token = visit.text("token").strip().rpartition("#")[2]
    if (person := service.holder_of(request, token)) is None:
        raise HTTPException(401, NOT_VALID)
    # Ask first, or an entrant could send their own link to a rival and get the rival's next upload.
    earlier = request.session.get("token", token)
    if earlier != token and not visit.text("switch") and service.holder_of(request, earlier):
        name = service.shown_name(person) if person.name else "the organiser"
        words = f"This browser is signed in as someone else. Go on as {name}?"
        return visit.page("sign_in", words=words, token=token)
    request.session["token"] = token
    service.folder.log("signed_in", entrant=person.name)
    return RedirectResponse(service.home_of(person), 303)


def _sign_out(visit: BaseVisit[Any]) -> Response:
    visit.request.session.clear()
    return RedirectResponse("/", 303)


SIGNING_IN = [
    Endpoint("GET", "/join", Role.ANYONE, _show_sign_in),
    Endpoint("POST", "/join", Role.ANYONE, _sign_in),
    Endpoint("POST", "/leave", Role.ANYONE, _sign_out),
]


def service_app(gate: BaseGate[Any], host: str, routes: Sequence[BaseRoute]) -> Starlette:
    exposure = gate.exposure
    with gate.register.of(gate.folder) as register:
        secret = register.secret
    prefix = "__Host-" if exposure.is_secure else ""
    session = Middleware(
        SessionMiddleware,
        secret,
        # Each site names its own cookie, since a browser shares cookies between a host's ports.
        session_cookie=f"{prefix}quarena-{digest_of(secret)[:8]}",
        max_age=_SESSION_SECONDS,
        https_only=exposure.is_secure,
    )
    address = OwnAddress(host, exposure.keys.url)
    private = [Middleware(SignedInOnly, gate)] if exposure.is_private else []
    return application(routes, address, [session, *private], by_status={401: gate.sign_in_page})
