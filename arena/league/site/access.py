"""What a league's gate adds to every service's: the entrants' uploads, and their limits."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, nullcontext
from functools import partial
from weakref import WeakValueDictionary

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.league.entry_rules import in_words
from arena.league.register import Register
from arena.league.requests import Refused, submissions_left
from arena.league.settings import Settings
from arena.league.site.arrivals import Arrival
from arena.league.site.events import Events
from arena.league.site.visit import Visit
from arena.reports.wording import Wording
from arena.service.accounts import ORGANISER, Person
from arena.service.gate import FORM, BaseGate, Endpoint, Role, T
from arena.service.sent_forms import SentForms
from arena.service.visit import token_of
from arena.storage.store import stored_amendments
from arena.web import wording
from arena.web.forms import Body, read_form
from arena.web.templating import render

UPLOAD = Body(FORM.max_bytes, max_files=1, seconds=600)
"""A form with a zip. The league's limit for a zip is added to its size, and to that of `ZIP`."""
ZIP = UPLOAD._replace(max_bytes=0, is_bare_file=True)
_EARLIER_UPLOAD_SECONDS = 60
"""How long an upload waits for an earlier one from the same link, as after a double click."""
_SECTIONS = {"index": "Standings", "games": "Games", "rules": "Rules"}


class Gate(BaseGate[Register]):
    register = Register

    def __init__(self, settings: Settings, events: Events) -> None:
        super().__init__(settings.exposure)
        self._settings = settings
        self._events = events
        self._uploading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """For each token, the lock that its upload holds."""
        self._uploads_turn = asyncio.Lock()

    def html(self, template: str, values: Mapping[str, object]) -> str:
        snapshot = self._events.ladder.snapshot
        frame = {
            "root": "/",
            "served": True,
            "running": False,
            "in_season": False,
            "section": "/me",
            "sections": _SECTIONS,
            "event": snapshot.event | self._events.extras(),
            "standings": snapshot.standings,
            "names": snapshot.names,
            "say": Wording(snapshot.names.label, wording.MINUS),
            "when": in_words,
            "form_key": "",
        }
        return render(f"league/{template}.html", **{**frame, **values})

    def home_of(self, person: Person) -> str:
        return "/me" if person.name else "/organiser"

    def shown_name(self, person: Person) -> str:
        return stored_amendments(self.folder.path).present_name(person.name or ORGANISER)

    def check_role(self, person: Person, endpoint: Endpoint) -> None:
        if person.name is None and endpoint.path == "/me":
            raise HTTPException(303, "Your page is the organiser's.", {"Location": "/organiser"})
        super().check_role(person, endpoint)

    async def respond(self, request: Request, endpoint: Endpoint) -> Response:
        if endpoint.method == "POST":
            home = "/organiser" if endpoint.role is Role.ORGANISER else "/me"
            request.state.back = home, "Back"
        try:
            async with AsyncExitStack() as exits:
                arrival = None
                if _takes_zip(endpoint):
                    arrival = exits.enter_context(self._events.arrivals.one())
                person = await self.let_in(request, endpoint)
                if arrival:
                    assert person and person.name
                    form = await self._read_zip(request, endpoint, person.name, arrival, exits)
                else:
                    form = await self.form(request, endpoint, exits)
                visit = Visit(request, self, person, form, self._settings, self._events, arrival)
                return await self.work(endpoint, lambda: visit.answer(endpoint.handler))
        except Refused as error:
            raise HTTPException(error.status, str(error)) from None

    async def work(self, endpoint: Endpoint, step: Callable[[], T]) -> T:
        """Uploads take turns, or a rush of them would hold every thread that pages need."""
        async with self._uploads_turn if _takes_zip(endpoint) else nullcontext():
            return await super().work(endpoint, step)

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
        await self.work(endpoint, partial(self._check_may_submit, request, entrant, arrival.at))
        mib = self._settings.league.max_upload_mb
        body = endpoint.body._replace(
            max_bytes=endpoint.body.max_bytes + (mib << 20),
            too_large=f"A zip may have up to {mib} MiB. Leave out what a build made.",
        )
        with arrival.reading():
            return await exits.enter_async_context(read_form(request, body))

    def _check_may_submit(self, request: Request, entrant: str, at: str) -> None:
        """A form that may be a repeat is read first, since a repeat uses up no submission."""
        with Register.of(self.folder) as register:
            if not SentForms(register, entrant).has_key(request.query_params.get("form", "")):
                submissions_left(register, stored_amendments(self.folder.path), entrant, at)


def _takes_zip(endpoint: Endpoint) -> bool:
    return endpoint.body in (UPLOAD, ZIP)
