"""Play with no league around it: one bot, for whoever sits at this machine."""

from collections.abc import Callable
from contextlib import closing

from arena.web.app import application, run_site
from arena.web.guards import OwnAddress
from arena.web.play.games import PlayLimits
from arena.web.play.site import PlaySite

LIMITS = PlayLimits(games=100, games_per_client=100, think_seconds=None, requests_a_minute=6000)


def serve_alone(site: PlaySite, port: int, announce: Callable[[str], None]) -> None:
    """The bot has no sandbox, so the site answers only to the names of loopback."""
    app = application(site.routes, OwnAddress())
    with closing(site):
        run_site(app, "127.0.0.1", port, announce, proxy_headers=False)
