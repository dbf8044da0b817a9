"""Serves the pages of an event, which may be running."""

import hashlib
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from arena.errors import ArenaError, CannotRun
from arena.model.amendment import Amendments
from arena.storage.live import read_live
from arena.storage.store import reading
from arena.web.follower import Follower, Snapshot
from arena.web.game_list import BadQuery
from arena.web.pages import NoSuchPage, Pages
from arena.web.recent import RecentGames
from arena.web.templating import STATIC, content_policy, render

_PAUSE = 0.25
_REST = 9
"""The follower rests this many times as long as it worked: the bots need the cores."""
_TRY_AGAIN = {"Refresh": "2"}
_NO_GAME = (
    "This event has no finished game of that id. A game that is in progress when a run stops "
    "does not count, and is played again if the event is resumed."
)
_HEADERS = [
    ("Content-Security-Policy", content_policy(served=True)),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-cache"),
]


class Site:
    """A thread of its own follows the store, so that no request waits for a fit of the ratings."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._follower = Follower()
        self._recent = RecentGames()
        self._snapshot = self._catch_up()

    def follow(self) -> None:
        while True:
            started = time.thread_time()
            with suppress(ArenaError, OSError):  # requests tell of a store that cannot be read
                self._snapshot = self._catch_up()
            time.sleep(min(max(_PAUSE, _REST * (time.thread_time() - started)), 10))

    def respond(self, request: Request) -> Response:
        path = request.path_params["path"] or "index.html"
        # Before the store, so that a game that ends meanwhile is in one or the other.
        live = read_live(self._folder)
        live = live and [*map(Amendments(self._snapshot.standings.amendments).in_game, live)]
        recent = self._recent.including(live or ())
        try:
            with reading(self._folder) as store:
                pages = Pages(store, self._snapshot, live, recent=recent)
                html = pages.page(path, request.query_params)
        except NoSuchPage:
            if path.startswith("games/"):
                raise HTTPException(404, _NO_GAME, None if live is None else _TRY_AGAIN) from None
            raise HTTPException(404, "This event has no such page.") from None
        except BadQuery as error:
            raise HTTPException(400, str(error)) from None
        except (ArenaError, OSError):  # their words hold paths
            raise HTTPException(503, "The event's results cannot be read.", _TRY_AGAIN) from None
        headers = {"ETag": f'W/"{hashlib.sha256(html.encode()).hexdigest()[:20]}"'}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return HTMLResponse(html, headers=headers)

    def _catch_up(self) -> Snapshot:
        with reading(self._folder) as store:
            return self._follower.catch_up(store)


def serve(folder: Path, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Runs until it is interrupted. `announce` is given the URL once that can be opened."""
    site = Site(folder)
    app = Starlette(
        routes=[
            Mount("/static", StaticFiles(directory=STATIC)),
            Route("/{path:path}", site.respond),
        ],
        middleware=[Middleware(GZipMiddleware, compresslevel=1)],
        exception_handlers={HTTPException: _refusal},
    )
    config = uvicorn.Config(
        app,
        log_level="error",
        headers=_HEADERS,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=2,
    )
    with _listen(host, port) as listener:
        threading.Thread(target=site.follow, daemon=True).start()
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:  # the second is for a name that cannot be encoded
        why = (getattr(error, "strerror", "") or str(error)).partition(" (while")[0]
        raise CannotRun(
            f"cannot listen on {host}, port {port}: {why}. Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    root = "../" * (request.scope["raw_path"].count(b"/") - 1)
    html = render("error.html", error=error, root=root, served=True)
    return HTMLResponse(html, error.status_code, error.headers)
