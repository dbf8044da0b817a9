"""The process of a queue's site, and its routes, each with the role that it needs."""

from pathlib import Path

from starlette.types import ASGIApp

from arena.queue.folder import QueueFolder
from arena.queue.settings import load_settings
from arena.queue.site import api, pages
from arena.queue.site.gate import Gate
from arena.service.exposure import Exposure
from arena.service.gate import Endpoint, Role
from arena.service.site import SIGNING_IN, service_app
from arena.service.site_process import serve_site
from arena.web.forms import Body

_JSON = Body(1 << 20, is_bare_file=True)
_FILE = Body(
    512 << 20,
    seconds=900,
    is_bare_file=True,
    too_large="A book, or the commits that are not pushed, may have up to 512 MiB.",
)

ENDPOINTS = [
    *SIGNING_IN,
    Endpoint("GET", "/api/tests", Role.SIGNED_IN, api.list_tests),
    Endpoint("POST", "/api/tests", Role.SIGNED_IN, api.submit, _JSON),
    Endpoint("GET", "/api/tests/{number}", Role.SIGNED_IN, api.one_test),
    Endpoint("GET", "/api/tests/{number}/store", Role.SIGNED_IN, api.store),
    Endpoint("POST", "/api/tests/{number}/{action}", Role.SIGNED_IN, api.steer),
    Endpoint("POST", "/api/commits", Role.SIGNED_IN, api.look_up_commits, _JSON),
    Endpoint("POST", "/api/commits/{repo}", Role.SIGNED_IN, api.take_commits, _FILE),
    Endpoint("GET", "/api/books/{path:path}", Role.SIGNED_IN, api.look_up_book),
    Endpoint("POST", "/api/books", Role.SIGNED_IN, api.take_book, _FILE),
    Endpoint("GET", "/new", Role.SIGNED_IN, pages.form),
    Endpoint("POST", "/new", Role.SIGNED_IN, pages.start),
    Endpoint("GET", "/tests/{number}/messages", Role.SIGNED_IN, pages.messages),
    Endpoint("POST", "/tests/{number}/{action}", Role.SIGNED_IN, pages.steer),
    Endpoint("GET", "/tests/{number}/{path:path}", Role.ANYONE, pages.results),
    Endpoint("GET", "/tests/{number}", Role.ANYONE, pages.to_folder),
    Endpoint("GET", "/index.html", Role.ANYONE, pages.front),
    Endpoint("GET", "/", Role.ANYONE, pages.front),
]


def _make(folder: Path, host: str, _: list[str]) -> tuple[ASGIApp, Exposure]:
    gate = Gate(load_settings(QueueFolder(folder)))
    return service_app(gate, host, [*map(gate.route, ENDPOINTS)]), gate.exposure


if __name__ == "__main__":
    serve_site(_make)
