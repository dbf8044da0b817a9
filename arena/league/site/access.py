"""Every request's way in: who is asking, whether they may, how often, and with how much."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, nullcontext
from enum import Enum, auto
from functools import partial
from tempfile import TemporaryFile
from typing import Literal, NamedTuple, TypeVar
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from arena import log
from arena.config.address import Address
from arena.errors import ArenaError, in_words
from arena.league.register import Person, Register
from arena.league.requests import Refused, submissions_left
from arena.league.settings import Settings
from arena.league.site.arrivals import Arrival
from arena.league.site.events import Events
from arena.league.site.visit import NOT_VALID, Visit, league_html, token_of
from arena.web.guards import RateLimit, client_of

_MAX_FORM = 16 << 10
_MAX_ROSTER = 1 << 20
_FORM_SECONDS, _UPLOAD_SECONDS = 30, 600
_READS, _CHANGES, _WRONG_TOKENS = 600, 60, 30
"""A minute: the first two for each person who is signed in, and the last for each address."""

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
    body: Literal["form", "roster", "upload", "zip"] = "form"
    """An upload is a form with a zip. A bare zip reaches the handler as if it were one."""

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
        self._uploading: set[str] = set()
        """The tokens that have an upload under way."""
        self._uploads_turn = asyncio.Lock()

    def route(self, endpoint: Endpoint) -> Route:
        async def respond(request: Request) -> Response:
            try:
                with (
                    self._events.arrivals.one() if endpoint.takes_zip else nullcontext() as arrival
                ):
                    response = await self._respond(request, endpoint, arrival)
            except HTTPException as error:
                response = self._refusal(request, error.status_code, error.detail)
                response.headers.update(error.headers or {})
            except Refused as error:
                response = self._refusal(request, error.status, str(error))
            except (ArenaError, OSError) as error:  # their words hold paths
                log.warning("site_error", in_words(error))
                words = "The league cannot use its files just now. Try again later."
                response = self._refusal(request, 503, words)
            if endpoint.role is not Role.ANYONE or endpoint.method == "POST":
                response.headers["Cache-Control"] = "no-store"
                response.headers["X-Frame-Options"] = "DENY"
            return response

        return Route(endpoint.path, respond, methods=[endpoint.method])

    async def _respond(
        self, request: Request, endpoint: Endpoint, arrival: Arrival | None
    ) -> Response:
        person = None
        if endpoint.role is Role.ANYONE:
            self._public.check(client_of(request))
        else:
            person = await self._work(endpoint, lambda: self._identify(request))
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
            if endpoint.method == "POST":
                form = await self._read(request, endpoint, person, arrival, exits)
            visit = Visit(
                request, self._settings, self._events, person, form, self._holder_of, arrival
            )
            return await self._work(endpoint, lambda: visit.answer(endpoint.handler))

    async def _work(self, endpoint: Endpoint, step: Callable[[], _T]) -> _T:
        """Uploads take turns, or a rush of them would hold every thread that pages need."""
        async with self._uploads_turn if endpoint.takes_zip else nullcontext():
            return await run_in_threadpool(step)

    def _identify(self, request: Request) -> Person:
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

    async def _read(
        self,
        request: Request,
        endpoint: Endpoint,
        person: Person | None,
        arrival: Arrival | None,
        exits: AsyncExitStack,
    ) -> FormData:
        seconds, most = _FORM_SECONDS, _MAX_ROSTER if endpoint.body == "roster" else _MAX_FORM
        too_large = f"That is over the limit of {most >> 10:,} KiB."
        if endpoint.takes_zip:
            assert person and person.entrant and arrival
            mib = self._settings.league.max_upload_mb
            seconds, most = _UPLOAD_SECONDS, (mib << 20) + _MAX_FORM * (endpoint.body == "upload")
            too_large = f"A zip may have up to {mib} MiB. Leave out what a build made."
            await self._work(endpoint, partial(self._check_may_submit, person.entrant, arrival.at))
            if (token := token_of(request) or "") in self._uploading:
                raise HTTPException(429, "Another upload of yours is under way.")
            self._uploading.add(token)
            exits.callback(self._uploading.discard, token)
        # With a stated length, which the server holds it to, nothing is read in vain.
        if "Transfer-Encoding" in request.headers:
            raise HTTPException(411, "A request must state its Content-Length.")
        if int(request.headers.get("Content-Length", 0)) > most:
            raise HTTPException(413, too_large)
        try:
            async with asyncio.timeout(seconds):
                with arrival.reading() if arrival else nullcontext():
                    if endpoint.body == "zip":
                        return await _as_upload(request, exits)
                    form = request.form(max_files=int(endpoint.body != "form"), max_fields=8)
                    return await exits.enter_async_context(form)
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "The request did not arrive whole, and in time.") from None

    def _check_may_submit(self, entrant: str, at: str) -> None:
        with Register.of(self._settings.folder) as register:
            submissions_left(register, self._events.amendments(), entrant, at)

    def _refusal(self, request: Request, status: int, words: str) -> Response:
        if request.url.path.startswith("/api/"):
            headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            return JSONResponse({"error": words}, status, headers)
        template = "sign_in" if status == 401 else "refusal"
        back = "/organiser" if request.url.path.startswith("/organiser/") else "/me"
        values = {"words": words, "back": back if request.method == "POST" else "/", "token": ""}
        return HTMLResponse(league_html(self._events, template, values | {"code": status}), status)


_FOR = {Role.ENTRANT: "entrants", Role.ORGANISER: "the organiser"}


def _check_origin(request: Request) -> None:
    """`SameOrigin` has refused other sites. A cookie is not enough where none is named."""
    is_named = "Origin" in request.headers or "Sec-Fetch-Site" in request.headers
    has_token = request.headers.get("Authorization", "").lower().startswith("bearer ")
    if request.session and not (is_named or has_token):
        raise HTTPException(403, "Refused: this request does not say which site it came from.")


async def _as_upload(request: Request, exits: AsyncExitStack) -> FormData:
    upload = UploadFile(exits.enter_context(TemporaryFile()))  # noqa: SIM115 - `exits` closes it
    async for piece in request.stream():
        await upload.write(piece)
    return FormData([("file", upload)])


class OwnAddress:
    """Middleware. Without it, any site could point a name of its own at a league on loopback."""

    def __init__(self, app: ASGIApp, url: str, host: str) -> None:
        self._app = app
        self._url = url
        self._hosts = {urlsplit(url).hostname, host}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._objection(Request(scope))):
            await refusal(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _objection(self, request: Request) -> Response | None:
        try:
            host = urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
        except ValueError:
            host = ""
        if host not in self._hosts and not Address(host, 0).is_loopback:
            words = f"is at {self._url}" if self._url else "needs this address as its url"
            return PlainTextResponse(f"This league {words}", 421)
        is_local = request.client is None or Address(request.client.host, 0).is_loopback
        if request.url.scheme != "https" and not is_local:
            words = f"This league is at {self._url}, and its proxy must send X-Forwarded-Proto."
            return PlainTextResponse(words, 403)
        return None
