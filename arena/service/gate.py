"""Checks each request to a service: who is asking, their role, and their limits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from enum import Enum, auto
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from arena import log
from arena.errors import ArenaError, in_words
from arena.service.accounts import Person
from arena.service.exposure import Exposure
from arena.service.visit import NOT_VALID, R, token_of
from arena.web.app import PRIVATE, error_page
from arena.web.forms import Body, read_form
from arena.web.guards import RateLimit, client_of

FORM = Body(16 << 10)
_WRONG_TOKENS = 30
"""How many wrong tokens an address may try in a minute."""


T = TypeVar("T")


class Role(Enum):
    ANYONE = auto()
    SIGNED_IN = auto()
    ENTRANT = auto()
    ORGANISER = auto()


class Endpoint(NamedTuple):
    method: Literal["GET", "POST"]
    path: str
    role: Role
    handler: Callable[[Any], Response]
    """It takes the visit that the service's gate makes."""
    body: Body = FORM


class BaseGate(ABC, Generic[R]):
    register: type[R]
    reads_a_minute, changes_a_minute = 600, 60
    """How many requests of each kind a person who is signed in may make."""

    def __init__(self, exposure: Exposure) -> None:
        self.exposure = exposure
        self.folder = exposure.folder
        self._public = RateLimit(exposure.keys.requests_a_minute, 60, "requests")
        self._reads = RateLimit(self.reads_a_minute, 60, "requests")
        self._changes = RateLimit(self.changes_a_minute, 60, "changes")
        self._wrong_tokens = RateLimit(_WRONG_TOKENS, 60, "wrong links")

    @abstractmethod
    def html(self, template: str, values: Mapping[str, object]) -> str:
        """One of the service's own pages, of which `sign_in` is one."""

    @abstractmethod
    def home_of(self, person: Person) -> str:
        """The path that they are sent to once they have signed in."""

    @abstractmethod
    def shown_name(self, person: Person) -> str: ...

    @abstractmethod
    async def respond(self, request: Request, endpoint: Endpoint) -> Response:
        """Calls `let_in`, and then the endpoint's handler."""

    def route(self, endpoint: Endpoint) -> Route:
        async def respond(request: Request) -> Response:
            try:
                response = await self.respond(request, endpoint)
            except (ArenaError, OSError) as error:  # their messages have paths
                log.warning("site_error", in_words(error))
                words = f"The {self.folder.noun} cannot use its files just now. Try again later."
                raise HTTPException(503, words) from None
            if endpoint.role is not Role.ANYONE or endpoint.method == "POST":
                response.headers.update(PRIVATE)
            return response

        return Route(endpoint.path, respond, methods=[endpoint.method])

    async def let_in(self, request: Request, endpoint: Endpoint) -> Person | None:
        """None on a route that needs no sign-in. Raises HTTPException."""
        person = None
        if endpoint.role is Role.ANYONE:
            self._public.check(client_of(request))
        else:
            person = await self.work(endpoint, lambda: self.identify(request))
            self.check_role(person, endpoint)
        if endpoint.method == "POST":
            _check_origin(request)
        if person:
            limit = self._changes if endpoint.method == "POST" else self._reads
            limit.check(repr(person))
        return person

    def check_role(self, person: Person, endpoint: Endpoint) -> None:
        own = Role.ORGANISER if person.name is None else Role.ENTRANT
        if endpoint.role not in (own, Role.SIGNED_IN):
            raise HTTPException(403, f"This is for {_FOR[endpoint.role]}.")

    async def form(self, request: Request, endpoint: Endpoint, exits: AsyncExitStack) -> FormData:
        if endpoint.method == "GET":
            return FormData()
        return await exits.enter_async_context(read_form(request, endpoint.body))

    async def work(self, endpoint: Endpoint, step: Callable[[], T]) -> T:
        """Does a step that may block."""
        return await run_in_threadpool(step)

    async def sign_in_page(self, request: Request, error: Exception) -> Response:
        """Answers a request that has no valid token."""
        assert isinstance(error, HTTPException)
        if request.url.path.startswith("/api/"):
            error.headers = {"WWW-Authenticate": "Bearer"}
            return await error_page(request, error)
        html = self.html("sign_in", {"words": error.detail, "token": ""})
        return HTMLResponse(html, 401, PRIVATE)

    def identify(self, request: Request) -> Person:
        if (token := token_of(request)) is None:
            self._public.check(client_of(request))
            raise HTTPException(401, "Open the secret link that the organiser gave you.")
        if person := self.holder_of(request, token):
            return person
        request.session.clear()
        raise HTTPException(401, NOT_VALID)

    def holder_of(self, request: Request, token: str) -> Person | None:
        """Only wrong tokens are counted, so nobody can lock out those who share an address."""
        with self.register.of(self.folder) as register:
            person = register.holder_of(token.strip())
        if person is None:
            self._wrong_tokens.check(client_of(request))
        return person


_FOR = {Role.ENTRANT: "entrants", Role.ORGANISER: "the organiser"}


def _check_origin(request: Request) -> None:
    """A change that relies on the cookie must name its origin, which `Guard` has checked."""
    is_named = "Origin" in request.headers or "Sec-Fetch-Site" in request.headers
    has_token = request.headers.get("Authorization", "").lower().startswith("bearer ")
    if request.session and not (is_named or has_token):
        raise HTTPException(403, "Refused: this request does not say which site it came from.")
