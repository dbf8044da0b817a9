"""The site's routes, each with the role that it needs."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.routing import BaseRoute, Mount

from arena.league.settings import Settings
from arena.league.site import entrant, kit, logs, organiser, own_games, public
from arena.league.site.access import UPLOAD, ZIP, Gate
from arena.league.site.events import Events
from arena.league.site.opponents import play_site
from arena.service.gate import Endpoint, Role
from arena.service.site import SIGNING_IN, service_app
from arena.web.forms import Body

_ROSTER = Body(1 << 20, max_files=1)
_END_OF_ZIP = Body(8 << 20, max_files=1, seconds=120)

ENDPOINTS = [
    *SIGNING_IN,
    Endpoint("GET", "/limits", Role.ANYONE, kit.limits),
    Endpoint("GET", "/kit.zip", Role.ENTRANT, kit.download),
    Endpoint("GET", "/me", Role.ENTRANT, entrant.home),
    Endpoint("POST", "/me/versions", Role.ENTRANT, entrant.upload, UPLOAD),
    Endpoint("POST", "/me/too-large", Role.ENTRANT, kit.explain_size, _END_OF_ZIP),
    Endpoint("GET", "/me/versions/{number}.zip", Role.ENTRANT, entrant.source),
    Endpoint("GET", "/me/versions/{number}", Role.ENTRANT, entrant.version),
    Endpoint("POST", "/me/versions/{number}/play", Role.ENTRANT, entrant.choose),
    Endpoint("POST", "/me/practice", Role.ENTRANT, entrant.ask_for_practice),
    Endpoint("GET", "/me/practice/{number}/{path:path}", Role.ENTRANT, logs.practice_page),
    Endpoint("GET", "/me/games/{event}", Role.ENTRANT, logs.games),
    Endpoint("GET", "/me/games/{event}/{game}", Role.ENTRANT, logs.log),
    Endpoint("GET", "/api/me", Role.ENTRANT, entrant.api_me),
    Endpoint("GET", "/api/games", Role.ENTRANT, own_games.download),
    Endpoint("POST", "/api/versions", Role.ENTRANT, entrant.api_upload, ZIP),
    Endpoint("GET", "/api/versions/{number}", Role.ENTRANT, entrant.api_version),
    Endpoint("GET", "/organiser", Role.ORGANISER, organiser.home),
    Endpoint("GET", "/organiser/kit.zip", Role.ORGANISER, kit.download),
    Endpoint("POST", "/organiser/invite", Role.ORGANISER, organiser.invite, _ROSTER),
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
    return service_app(gate, host, routes)
