"""Serves the pages of one event or several, which may be running."""

import hashlib
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from arena import log
from arena.errors import ArenaError
from arena.model.amendment import Amendments
from arena.storage.live import read_live
from arena.storage.store import reading
from arena.web.app import application, run_site
from arena.web.background import repeat
from arena.web.follower import Follower, Snapshot
from arena.web.found_tests import FoundTests, is_list
from arena.web.game_list import BadQuery
from arena.web.list_of_tests import list_page
from arena.web.page_cache import PageCache
from arena.web.pages import GameWithdrawn, NoSuchPage, Pages
from arena.web.recent import RecentGames
from arena.web.season import event_folders, front_page
from arena.web.written_files import distinct_events

_MOST_OPEN = 64
_TRY_AGAIN = {"Refresh": "2"}
_UNREADABLE = "The event's results cannot be read."
_NO_GAME = (
    "This event has no finished game of that id. A game that is in progress when a run stops "
    "does not count, and is played again if the event is resumed."
)


class Site:
    """One event's pages."""

    def __init__(
        self, folder: Path, extras: Callable[[], dict[str, object]] = dict, in_season: bool = False
    ) -> None:
        """`extras` gives what the pages show besides the event, such as a league's links."""
        self.folder = folder
        self._extras = extras
        self._in_season = in_season
        self._follower = Follower()
        self._recent = RecentGames()
        self._cache = PageCache()
        self.catch_up()

    def catch_up(self) -> None:
        try:
            with reading(self.folder) as store:
                self.snapshot: Snapshot = self._follower.catch_up(store)
        except Exception:
            self._is_stuck = True
            raise
        self._is_stuck = False

    def current(self) -> Snapshot:
        """Raises HTTPException while `catch_up` fails, so that no frozen page passes for live."""
        if self._is_stuck:
            raise HTTPException(503, _UNREADABLE, _TRY_AGAIN)
        return self.snapshot

    def routes(self) -> list[BaseRoute]:
        return [Route("/{path:path}", self.respond)]

    def respond(self, request: Request) -> Response:
        path = request.path_params["path"] or "index.html"
        query = dict(request.query_params) if path == "games.html" else {}
        key = path, *query.items()
        html = self._cache.get(key, lambda: self._version(path), lambda: self._render(path, query))
        return page(request, html)

    def _version(self, path: str) -> object:
        """A value that changes whenever the page may have changed."""
        snapshot, live = self.current(), read_live(self.folder)
        if path.startswith("games/"):  # it is read from the store, which is ahead of the snapshot
            return object()
        # The reference is weak, so that the cache keeps no old snapshot in memory.
        return weakref.ref(snapshot), self._extras(), live if path == "index.html" else live is None

    def _render(self, path: str, query: Mapping[str, str]) -> str:
        """Raises HTTPException."""
        snapshot = replace(self.snapshot, event=self.snapshot.event | self._extras())
        # Read before the store, so that a game that ends meanwhile is in one or the other.
        live = read_live(self.folder)
        live = live and [*map(Amendments(snapshot.standings.amendments).in_game, live)]
        recent = self._recent.including(live or ())
        try:
            with reading(self.folder) as store:
                pages = Pages(store, snapshot, live, recent=recent, in_season=self._in_season)
                return pages.page(path, query)
        except GameWithdrawn as why:
            raise HTTPException(404, str(why), None if live is None else _TRY_AGAIN) from None
        except NoSuchPage:
            if path.startswith("games/"):
                raise HTTPException(404, _NO_GAME, None if live is None else _TRY_AGAIN) from None
            raise HTTPException(404, "This event has no such page.") from None
        except BadQuery as error:
            raise HTTPException(400, str(error)) from None
        except (ArenaError, OSError):  # their messages have paths, which no visitor may see
            raise HTTPException(503, _UNREADABLE, _TRY_AGAIN) from None


class OpenSites:
    """The sites of many events, of which only those lately asked for are kept in memory."""

    def __init__(self, extras: Callable[[Path], dict[str, object]] = lambda folder: {}) -> None:
        self._extras = extras
        self._lock_of = lru_cache(_MOST_OPEN)(lambda folder: threading.Lock())
        self._site_of = lru_cache(_MOST_OPEN)(self._open)

    def of(self, folder: Path) -> Site:
        """Brought up to date. Raises ArenaError or OSError."""
        with self._lock_of(folder):
            (site := self._site_of(folder)).catch_up()
        return site

    def respond(self, folder: Path, request: Request) -> Response:
        try:
            return self.of(folder).respond(request)
        except (ArenaError, OSError):
            raise HTTPException(503, _UNREADABLE, _TRY_AGAIN) from None

    def _open(self, folder: Path) -> Site:
        return Site(folder, partial(self._extras, folder), in_season=True)


def page(request: Request, html: str) -> Response:
    headers = {"ETag": f'W/"{hashlib.sha256(html.encode()).hexdigest()[:20]}"'}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return HTMLResponse(html, headers=headers)


def _season_routes(title: str, sites: Sequence[Site]) -> list[BaseRoute]:
    folders = event_folders([site.snapshot for site in sites])

    def front(request: Request) -> Response:
        snapshots = [site.current() for site in sites]
        return page(request, front_page(title, folders, snapshots, served=True))

    below = zip(folders, sites, strict=True)
    return [
        Route("/", front),
        Route("/index.html", front),
        *(Mount(f"/{folder}", routes=site.routes()) for folder, site in below),
    ]


def _list_routes(title: str, folders: Sequence[Path]) -> list[BaseRoute]:
    sites = OpenSites()
    found = FoundTests(folders, lambda folder: sites.of(folder).snapshot.standings.document())
    if not found.tests:
        log.info("no_tests", "No results have been found yet. Any that appear will be listed.")
    log.thread(repeat, lambda: [found.catch_up], 1)

    def front(request: Request) -> Response:
        return page(request, list_page(title, found.tests, request.query_params))

    def below(request: Request) -> Response:
        if folder := found.folders.get(f"events/{request.path_params['event']}/"):
            return sites.respond(folder, request)
        raise HTTPException(404, "There is no such test here.")

    return [
        Route("/", front),
        Route("/index.html", front),
        Route("/events/{event}/{path:path}", below),
    ]


def serve(
    folders: Sequence[Path], title: str, host: str, port: int, announce: Callable[[str], None]
) -> None:
    """Runs until it is interrupted. `announce` is given the URL once that can be opened."""
    routes = (_list_routes if is_list(folders) else _event_routes)(title, folders)
    run_site(application(routes, address=None), host, port, announce)


def _event_routes(title: str, folders: Sequence[Path]) -> list[BaseRoute]:
    with ExitStack() as stack:
        distinct_events([stack.enter_context(reading(folder)) for folder in folders])
    in_season = len(folders) > 1
    sites = [Site(folder, in_season=in_season) for folder in folders]
    log.thread(repeat, lambda: [site.catch_up for site in sites])
    return _season_routes(title, sites) if in_season else sites[0].routes()
