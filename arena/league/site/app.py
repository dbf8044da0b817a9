"""The site's routes, each with the role that it needs."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from arena.league.register import Register
from arena.league.settings import Settings
from arena.league.site import entrant, logs, organiser, public
from arena.league.site.access import Endpoint, Gate, OwnAddress, Role
from arena.league.site.events import Events
from arena.league.site.opponents import play_site
from arena.web.guards import SameOrigin
from arena.web.templating import STATIC
from referee.remote.admission import digest_of

_SESSION_SECONDS = 120 * 24 * 3600

ENDPOINTS = [
    Endpoint("GET", "/join", Role.ANYONE, public.show_sign_in),
    Endpoint("POST", "/join", Role.ANYONE, public.sign_in),
    Endpoint("POST", "/leave", Role.ANYONE, public.sign_out),
    Endpoint("GET", "/starters/{language}.zip", Role.ANYONE, public.starter),
    Endpoint("GET", "/me", Role.ENTRANT, entrant.home),
    Endpoint("POST", "/me/versions", Role.ENTRANT, entrant.upload, "upload"),
    Endpoint("GET", "/me/versions/{number}.zip", Role.ENTRANT, entrant.source),
    Endpoint("GET", "/me/versions/{number}", Role.ENTRANT, entrant.version),
    Endpoint("POST", "/me/versions/{number}/play", Role.ENTRANT, entrant.choose),
    Endpoint("POST", "/me/practice", Role.ENTRANT, entrant.ask_for_practice),
    Endpoint("GET", "/me/practice/{number}/{path:path}", Role.ENTRANT, logs.practice_page),
    Endpoint("GET", "/me/games/{event}", Role.ENTRANT, logs.games),
    Endpoint("GET", "/me/games/{event}/{game}", Role.ENTRANT, logs.log),
    Endpoint("GET", "/api/me", Role.ENTRANT, entrant.api_me),
    Endpoint("POST", "/api/versions", Role.ENTRANT, entrant.api_upload, "zip"),
    Endpoint("GET", "/api/versions/{number}", Role.ENTRANT, entrant.api_version),
    Endpoint("GET", "/organiser", Role.ORGANISER, organiser.home),
    Endpoint("POST", "/organiser/invite", Role.ORGANISER, organiser.invite, "roster"),
    Endpoint("POST", "/organiser/reissue", Role.ORGANISER, organiser.reissue),
    Endpoint("POST", "/organiser/revoke", Role.ORGANISER, organiser.revoke),
    Endpoint("POST", "/organiser/terms", Role.ORGANISER, organiser.set_terms),
    Endpoint("POST", "/organiser/amend", Role.ORGANISER, organiser.amend),
    Endpoint("GET", "/organiser/version", Role.ORGANISER, organiser.version),
    Endpoint("GET", "/organiser/source", Role.ORGANISER, organiser.source),
    Endpoint("POST", "/organiser/rebuild", Role.ORGANISER, organiser.rebuild),
    Endpoint("POST", "/organiser/give-up", Role.ORGANISER, organiser.give_up),
    Endpoint("GET", "/final/{path:path}", Role.ANYONE, public.final_page),
    Endpoint("GET", "/{path:path}", Role.ANYONE, public.ladder_page),
]


def application(settings: Settings, host: str, spare_cores: Sequence[int]) -> Starlette:
    """It starts the threads that keep its pages up to date."""
    can_play = bool(spare_cores and settings.league.browser_games)
    events = Events(settings, can_play)
    gate, static = Gate(settings, events), StaticFiles(directory=STATIC)
    routes: list[BaseRoute] = [
        Mount(f"{below}/static", static) for below in ("", "/final", "/me/practice/{number}")
    ]
    if can_play:
        routes.append(Mount("/play", play_site(settings, events, spare_cores).app))
    with Register.of(settings.folder) as register:
        secret = register.secret
    secure = bool(settings.ladder.tls or settings.league.proxy)
    session = Middleware(
        SessionMiddleware,
        secret,
        # Leagues on one host share their cookies, whatever their ports.
        session_cookie=f"{'__Host-' * secure}quarena-{digest_of(secret)[:8]}",
        max_age=_SESSION_SECONDS,
        https_only=secure,
    )
    return Starlette(
        routes=[*routes, *map(gate.route, ENDPOINTS)],
        middleware=[
            Middleware(OwnAddress, settings.league.url, host),
            Middleware(SameOrigin),
            Middleware(GZipMiddleware, compresslevel=1),
            session,
        ],
    )
