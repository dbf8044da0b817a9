"""The site's routes, each with the role that it needs."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.routing import BaseRoute, Mount

from arena.league.register import Register
from arena.league.settings import Settings
from arena.league.site import entrant, kit, logs, organiser, own_games, public
from arena.league.site.access import Endpoint, Gate, Role
from arena.league.site.events import Events
from arena.league.site.opponents import play_site
from arena.league.site.privacy import SignedInOnly
from arena.web.app import application
from arena.web.guards import OwnAddress
from referee.remote.admission import digest_of

_SESSION_SECONDS = 120 * 24 * 3600

ENDPOINTS = [
    Endpoint("GET", "/join", Role.ANYONE, public.show_sign_in),
    Endpoint("POST", "/join", Role.ANYONE, public.sign_in),
    Endpoint("POST", "/leave", Role.ANYONE, public.sign_out),
    Endpoint("GET", "/limits", Role.ANYONE, kit.limits),
    Endpoint("GET", "/kit.zip", Role.ENTRANT, kit.download),
    Endpoint("GET", "/me", Role.ENTRANT, entrant.home),
    Endpoint("POST", "/me/versions", Role.ENTRANT, entrant.upload, "upload"),
    Endpoint("POST", "/me/too-large", Role.ENTRANT, kit.explain_size, "end of zip"),
    Endpoint("GET", "/me/versions/{number}.zip", Role.ENTRANT, entrant.source),
    Endpoint("GET", "/me/versions/{number}", Role.ENTRANT, entrant.version),
    Endpoint("POST", "/me/versions/{number}/play", Role.ENTRANT, entrant.choose),
    Endpoint("POST", "/me/practice", Role.ENTRANT, entrant.ask_for_practice),
    Endpoint("GET", "/me/practice/{number}/{path:path}", Role.ENTRANT, logs.practice_page),
    Endpoint("GET", "/me/games/{event}", Role.ENTRANT, logs.games),
    Endpoint("GET", "/me/games/{event}/{game}", Role.ENTRANT, logs.log),
    Endpoint("GET", "/api/me", Role.ENTRANT, entrant.api_me),
    Endpoint("GET", "/api/games", Role.ENTRANT, own_games.download),
    Endpoint("POST", "/api/versions", Role.ENTRANT, entrant.api_upload, "zip"),
    Endpoint("GET", "/api/versions/{number}", Role.ENTRANT, entrant.api_version),
    Endpoint("GET", "/organiser", Role.ORGANISER, organiser.home),
    Endpoint("GET", "/organiser/kit.zip", Role.ORGANISER, kit.download),
    Endpoint("POST", "/organiser/invite", Role.ORGANISER, organiser.invite, "roster"),
    Endpoint("POST", "/organiser/reissue", Role.ORGANISER, organiser.reissue),
    Endpoint("GET", "/organiser/links", Role.ORGANISER, organiser.links),
    Endpoint("GET", "/organiser/links.csv", Role.ORGANISER, organiser.links_as_csv),
    Endpoint("GET", "/organiser/revoke", Role.ORGANISER, organiser.ask_before_revoking),
    Endpoint("GET", "/organiser/close", Role.ORGANISER, organiser.ask_before_closing),
    Endpoint("POST", "/organiser/revoke", Role.ORGANISER, organiser.revoke),
    Endpoint("POST", "/organiser/terms", Role.ORGANISER, organiser.set_terms),
    Endpoint("POST", "/organiser/amend", Role.ORGANISER, organiser.amend),
    Endpoint("GET", "/organiser/version", Role.ORGANISER, organiser.version),
    Endpoint("GET", "/organiser/source", Role.ORGANISER, organiser.source),
    Endpoint("POST", "/organiser/rebuild", Role.ORGANISER, organiser.rebuild),
    Endpoint("POST", "/organiser/give-up", Role.ORGANISER, organiser.give_up),
    Endpoint("POST", "/organiser/announce", Role.ORGANISER, organiser.announce),
    Endpoint("GET", "/seasons/{number}/final/{path:path}", Role.ANYONE, public.earlier_final),
    Endpoint("GET", "/seasons/{number}/{path:path}", Role.ANYONE, public.earlier_ladder),
    Endpoint("GET", "/final/{path:path}", Role.ANYONE, public.final_page),
    Endpoint("GET", "/{path:path}", Role.ANYONE, public.ladder_page),
]


def league_app(settings: Settings, host: str, spare_cores: Sequence[int]) -> Starlette:
    """Also starts the threads that keep the pages up to date."""
    can_play = bool(spare_cores and settings.league.browser_games)
    events = Events(settings, can_play)
    events.follow()
    gate = Gate(settings, events)
    routes: list[BaseRoute] = [*map(gate.route, ENDPOINTS)]
    if can_play:
        routes.insert(0, Mount("/play", routes=play_site(settings, events, spare_cores).routes))
    with Register.of(settings.folder) as register:
        secret = register.secret
    secure = bool(settings.ladder.tls or settings.league.proxy)
    prefix = "__Host-" if secure else ""
    session = Middleware(
        SessionMiddleware,
        secret,
        # Each league names its own cookie, since a browser shares cookies between a host's ports.
        session_cookie=f"{prefix}quarena-{digest_of(secret)[:8]}",
        max_age=_SESSION_SECONDS,
        https_only=secure,
    )
    address = OwnAddress(host, settings.league.url)
    private = [Middleware(SignedInOnly, gate)] if settings.league.private else []
    return application(routes, address, [session, *private], by_status={401: gate.sign_in_page})
