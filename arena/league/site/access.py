"""Checks each request to a league: who is asking, their role, and their limits."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, nullcontext
from enum import Enum, auto
from functools import partial
from typing import Literal, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from arena import log
from arena.errors import ArenaError, in_words
from arena.league.register import Person, Register
from arena.league.requests import Refused, submissions_left
from arena.league.settings import Settings
from arena.league.site.arrivals import Arrival
from arena.league.site.events import Events
from arena.league.site.sent_forms import SentForms
from arena.league.site.visit import NOT_VALID, Visit, league_html, token_of
from arena.storage.store import stored_amendments
from arena.web.app import PRIVATE, error_page
from arena.web.forms import Body, read_form
from arena.web.guards import RateLimit, client_of

_FORM = Body(16 << 10)
_BODIES = {
    "form": _FORM,
    "roster": Body(1 << 20, max_files=1),
    "end of zip": Body(8 << 20, max_files=1, seconds=120),
}
_UPLOAD_SECONDS = 600
_EARLIER_UPLOAD_SECONDS = 60
"""How long an upload waits for an earlier one from the same link, as after a double click."""
_READS, _CHANGES = 600, 60
"""How many requests of each kind a person who is signed in may make in a minute."""
_WRONG_TOKENS = 30
"""How many wrong tokens an address may try in a minute."""

_T = TypeVar("_T")


class Role(Enum):
    ANYONE = auto()
    ENTRANT = auto()
    ORGANISER = auto()


class Endpoint(NamedTuple):
    method: Literal["GET", "POST"]
    path: str
    role: Role
    handler: Callable[[Visit], Response]
    body: Literal["form", "roster", "end of zip", "upload", "zip"] = "form"
    """An upload is a form with a zip. The handler gets a bare zip as if it were an upload."""

    @property
    def takes_zip(self) -> bool:
        return self.body in ("upload", "zip")


class Gate:
    def __init__(self, settings: Settings, events: Events) -> None:
        self._settings = settings
        self._events = events
        self._public = RateLimit(settings.league.requests_a_minute, 60, "requests")
        self._reads = RateLimit(_READS, 60, "requests")
        self._changes = RateLimit(_CHANGES, 60, "changes")
        self._wrong_tokens = RateLimit(_WRONG_TOKENS, 60, "wrong links")
        self._uploading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """For each token, the lock that its upload holds."""
        self._uploads_turn = asyncio.Lock()

    def route(self, endpoint: Endpoint) -> Route:
        async def respond(request: Request) -> Response:
            if endpoint.method == "POST":
                home = "/organiser" if endpoint.role is Role.ORGANISER else "/me"
                request.state.back = home, "Back"
            arriving = self._events.arrivals.one() if endpoint.takes_zip else nullcontext()
            try:
                with arriving as arrival:
                    response = await self._respond(request, endpoint, arrival)
            except Refused as error:
                raise HTTPException(error.status, str(error)) from None
            except (ArenaError, OSError) as error:  # their messages have paths
                log.warning("site_error", in_words(error))
                words = "The league cannot use its files just now. Try again later."
                raise HTTPException(503, words) from None
            if endpoint.role is not Role.ANYONE or endpoint.method == "POST":
                response.headers.update(PRIVATE)
            return response

        return Route(endpoint.path, respond, methods=[endpoint.method])

    async def sign_in_page(self, request: Request, error: Exception) -> Response:
        """Answers a request that has no valid token."""
        assert isinstance(error, HTTPException)
        if request.url.path.startswith("/api/"):
            error.headers = {"WWW-Authenticate": "Bearer"}
            return await error_page(request, error)
        html = league_html(self._events, "sign_in", {"words": error.detail, "token": ""})
        return HTMLResponse(html, 401, PRIVATE)

    async def _respond(
        self, request: Request, endpoint: Endpoint, arrival: Arrival | None
    ) -> Response:
        person = None
        if endpoint.role is Role.ANYONE:
            self._public.check(client_of(request))
        else:
            person = await self._work(endpoint, lambda: self.identify(request))
            if person.entrant is None and endpoint.path == "/me":
                return RedirectResponse("/organiser", 303)
            if (person.entrant is None) != (endpoint.role is Role.ORGANISER):
                raise HTTPException(403, f"This is for {_FOR[endpoint.role]}.")
        if endpoint.method == "POST":
            _check_origin(request)
        if person:
            limit = self._changes if endpoint.method == "POST" else self._reads
            limit.check(repr(person))
        async with AsyncExitStack() as exits:
            form = FormData()
            if arrival:
                assert person and person.entrant
                form = await self._read_zip(request, endpoint, person.entrant, arrival, exits)
            elif endpoint.method == "POST":
                form = await exits.enter_async_context(read_form(request, _BODIES[endpoint.body]))
            visit = Visit(
                request, self._settings, self._events, person, form, self._holder_of, arrival
            )
            return await self._work(endpoint, lambda: visit.answer(endpoint.handler))

    async def _work(self, endpoint: Endpoint, step: Callable[[], _T]) -> _T:
        """Uploads take turns, or a rush of them would hold every thread that pages need."""
        async with self._uploads_turn if endpoint.takes_zip else nullcontext():
            return await run_in_threadpool(step)

    def identify(self, request: Request) -> Person:
        if (token := token_of(request)) is None:
            self._public.check(client_of(request))
            raise HTTPException(401, "Open the secret link that the organiser gave you.")
        if person := self._holder_of(request, token):
            return person
        request.session.clear()
        raise HTTPException(401, NOT_VALID)

    def _holder_of(self, request: Request, token: str) -> Person | None:
        """Only wrong tokens are counted, so nobody can lock out those who share an address."""
        with Register.of(self._settings.folder) as register:
            person = register.holder_of(token.strip())
        if person is None:
            self._wrong_tokens.check(client_of(request))
        return person

    async def _read_zip(
        self,
        request: Request,
        endpoint: Endpoint,
        entrant: str,
        arrival: Arrival,
        exits: AsyncExitStack,
    ) -> FormData:
        lock = self._uploading.setdefault(token_of(request) or "", asyncio.Lock())
        try:
            async with asyncio.timeout(_EARLIER_UPLOAD_SECONDS):
                await exits.enter_async_context(lock)
        except TimeoutError:
            raise HTTPException(429, "Another upload of yours is under way.") from None
        await self._work(endpoint, partial(self._check_may_submit, request, entrant, arrival.at))
        mib, is_bare = self._settings.league.max_upload_mb, endpoint.body == "zip"
        max_bytes = (mib << 20) + (0 if is_bare else _FORM.max_bytes)
        too_large = f"A zip may have up to {mib} MiB. Leave out what a build made."
        body = Body(max_bytes, 1, _UPLOAD_SECONDS, is_bare, too_large)
        with arrival.reading():
            return await exits.enter_async_context(read_form(request, body))

    def _check_may_submit(self, request: Request, entrant: str, at: str) -> None:
        """A form that may be a repeat is read first, since a repeat uses up no submission."""
        folder = self._settings.folder
        with Register.of(folder) as register:
            if not SentForms(register, entrant).has_key(request.query_params.get("form", "")):
                submissions_left(register, stored_amendments(folder.path), entrant, at)


_FOR = {Role.ENTRANT: "entrants", Role.ORGANISER: "the organiser"}


def _check_origin(request: Request) -> None:
    """A change that relies on the cookie must name its origin, which `Guard` has checked."""
    is_named = "Origin" in request.headers or "Sec-Fetch-Site" in request.headers
    has_token = request.headers.get("Authorization", "").lower().startswith("bearer ")
    if request.session and not (is_named or has_token):
        raise HTTPException(403, "Refused: this request does not say which site it came from.")
