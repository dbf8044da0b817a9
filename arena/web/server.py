"""Serves the pages of one event or several, which may be running."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from arena.errors import ArenaError
from arena.model.amendment import Amendments
from arena.storage.live import read_live
from arena.storage.store import reading
from arena.web.app import run_site
from arena.web.follower import Follower, Snapshot
from arena.web.game_list import BadQuery
from arena.web.pages import GameWithdrawn, NoSuchPage, Pages
from arena.web.recent import RecentGames
from arena.web.season import event_folders, front_page
from arena.web.templating import STATIC, render
from arena.web.written_files import distinct_events

_PAUSE = 0.25
_REST = 9
"""The follower rests this many times as long as it worked: the bots need the cores."""
_FROM_SNAPSHOT = ("crosstable.html", "gaps.html", "history.html")
_TRY_AGAIN = {"Refresh": "2"}
_NO_GAME = (
    "This event has no finished game of that id. A game that is in progress when a run stops "
    "does not count, and is played again if the event is resumed."
)


class Site:
    """One event's pages."""

    def __init__(self, folder: Path, in_season: bool) -> None:
        self._folder = folder
        self._in_season = in_season
        self._follower = Follower()
        self._recent = RecentGames()
        self._kept: dict[tuple[str, bool], tuple[Snapshot, str]] = {}
        self._rendering = threading.Lock()
        self.catch_up()

    def catch_up(self) -> None:
        with reading(self._folder) as store:
            self.snapshot: Snapshot = self._follower.catch_up(store)

    def routes(self) -> list[BaseRoute]:
        return [_static(), Route("/{path:path}", self.respond)]

    def respond(self, request: Request) -> Response:
        return page(request, self.html(request, self.snapshot))

    def html(self, request: Request, snapshot: Snapshot) -> str:
        """Raises HTTPException."""
        path = request.path_params["path"] or "index.html"
        # Before the store, so that a game that ends meanwhile is in one or the other.
        live = read_live(self._folder)
        live = live and [*map(Amendments(snapshot.standings.amendments).in_game, live)]
        recent = self._recent.including(live or ())
        try:
            with reading(self._folder) as store:
                pages = Pages(store, snapshot, live, recent=recent, in_season=self._in_season)
                if path in _FROM_SNAPSHOT:
                    return self._once(pages, path)
                return pages.page(path, request.query_params)
        except GameWithdrawn as why:
            raise HTTPException(404, str(why), None if live is None else _TRY_AGAIN) from None
        except NoSuchPage:
            if path.startswith("games/"):
                raise HTTPException(404, _NO_GAME, None if live is None else _TRY_AGAIN) from None
            raise HTTPException(404, "This event has no such page.") from None
        except BadQuery as error:
            raise HTTPException(400, str(error)) from None
        except (ArenaError, OSError):  # their words hold paths
            raise HTTPException(503, "The event's results cannot be read.", _TRY_AGAIN) from None

    def _once(self, pages: Pages, path: str) -> str:
        """With hundreds of bots, such a page takes a second. It is made once for each snapshot."""
        key = path, pages.live is None
        with self._rendering:
            if key not in self._kept or self._kept[key][0] is not pages.snapshot:
                self._kept[key] = pages.snapshot, pages.page(path)
            return self._kept[key][1]


def page(request: Request, html: str) -> Response:
    headers = {"ETag": f'W/"{hashlib.sha256(html.encode()).hexdigest()[:20]}"'}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return HTMLResponse(html, headers=headers)


def _static() -> Mount:
    return Mount("/static", StaticFiles(directory=STATIC))


def _season_routes(title: str, sites: Sequence[Site]) -> list[BaseRoute]:
    folders = event_folders([site.snapshot for site in sites])

    def front(request: Request) -> Response:
        snapshots = [site.snapshot for site in sites]
        return page(request, front_page(title, folders, snapshots, served=True))

    below = zip(folders, sites, strict=True)
    return [
        _static(),
        Route("/", front),
        Route("/index.html", front),
        *(Mount(f"/{folder}", routes=site.routes()) for folder, site in below),
    ]


def follow(sites: Callable[[], Iterable[Site]]) -> None:
    """In a thread of its own, so that no request waits for a fit of the ratings."""
    while True:
        started = time.thread_time()
        for site in sites():
            with suppress(ArenaError, OSError):  # requests tell of a store that cannot be read
                site.catch_up()
        time.sleep(min(max(_PAUSE, _REST * (time.thread_time() - started)), 10))


def serve(
    folders: Sequence[Path], title: str, host: str, port: int, announce: Callable[[str], None]
) -> None:
    """Runs until it is interrupted. `announce` is given the URL once that can be opened."""
    with ExitStack() as stack:
        distinct_events([stack.enter_context(reading(folder)) for folder in folders])
    in_season = len(folders) > 1
    sites = [Site(folder, in_season) for folder in folders]
    app = Starlette(
        routes=_season_routes(title, sites) if in_season else sites[0].routes(),
        middleware=[Middleware(GZipMiddleware, compresslevel=1)],
        exception_handlers={HTTPException: _refusal},
    )
    threading.Thread(target=follow, args=[lambda: sites], daemon=True).start()
    run_site(app, host, port, announce)


def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    root = "../" * (request.scope["raw_path"].count(b"/") - 1)
    html = render("error.html", error=error, root=root, served=True)
    return HTMLResponse(html, error.status_code, error.headers)
