"""One request that has been let in, with all that a page is made from."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.league.entry_rules import in_words
from arena.league.register import Person, Register
from arena.league.settings import Settings
from arena.league.site.arrivals import Arrival
from arena.league.site.events import Events
from arena.league.site.sent_forms import SentForm, SentForms, key_in
from arena.model.amendment import Amendments
from arena.reports.wording import Wording
from arena.storage.store import reading
from arena.web import wording
from arena.web.server import page
from arena.web.templating import render

NOT_VALID = "That link is not valid, or has been revoked. Ask the organiser for a new one."
_SECTIONS = {"index": "Standings", "games": "Games", "rules": "Rules"}


@dataclass
class Visit:
    request: Request
    settings: Settings
    events: Events
    person: Person | None
    """None on a route that needs no sign-in."""
    form: FormData
    holder_of: Callable[[Request, str], Person | None]
    arrival: Arrival | None
    """None unless the request is an upload."""
    register: Register = field(init=False)

    def answer(self, handler: Callable[["Visit"], Response]) -> Response:
        """Opens the register in the handler's thread, as SQLite needs. Public pages have none."""
        if self.person is None:
            return handler(self)
        with Register.of(self.settings.folder) as self.register:
            self.check_link()
            return handler(self)

    def check_link(self) -> None:
        """The link may have been revoked or reissued while the request's body was coming."""
        if self.register.holder_of(token_of(self.request) or "") != self.person:
            raise HTTPException(401, NOT_VALID)

    @property
    def entrant(self) -> str:
        """The name under which the entrant was invited, before any renaming."""
        assert self.person and self.person.entrant
        return self.person.entrant

    @property
    def amendments(self) -> Amendments:
        return self._ladder[0]

    @property
    def playing(self) -> Mapping[str, int]:
        """The version that stands for each entrant on the ladder."""
        return self._ladder[1]

    @cached_property
    def _ladder(self) -> tuple[Amendments, Mapping[str, int]]:
        """Reads the store, since the pages' snapshot may be seconds behind."""
        with reading(self.settings.folder.path) as store:
            return store.amendments(), store.versions or {}

    def text(self, name: str) -> str:
        """A field of the form, or else of the query. Empty if neither has it."""
        value = self.form.get(name, self.request.query_params.get(name, ""))
        return value if isinstance(value, str) else ""

    def number(self, name: str = "number") -> int:
        """A number from the path, the form or the query."""
        text = self.request.path_params.get(name) or self.text(name)
        if not re.fullmatch("[0-9]{1,9}", text):
            raise HTTPException(404, "There is no such page.")
        return int(text)

    @property
    def file(self) -> UploadFile | None:
        value = self.form.get("file")
        return value if isinstance(value, UploadFile) and value.size != 0 else None

    @cached_property
    def sent(self) -> SentForm:
        return SentForm.of(self.request, self.form)

    def once(self, change: Callable[[], object]) -> None:
        """Makes the change that the form asks for, unless the same form has already made it."""
        assert self.person
        SentForms(self.register, self.person.entrant).once(self.sent, change)

    def page(self, template: str, **values: object) -> Response:
        """static/live.js sends the page's key when it refreshes the page."""
        values["form_key"] = key_in(self.request.headers.get("Form-Key"))
        return page(self.request, league_html(self.events, template, values))


def token_of(request: Request) -> str | None:
    """The cookie holds the token itself, so a revoked link signs its browsers out."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else request.session.get("token") or None


def attachment(name: str) -> dict[str, str]:
    """The header that has a browser save an answer as a file."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def league_html(events: Events, template: str, values: Mapping[str, object]) -> str:
    snapshot = events.ladder.snapshot
    frame = {
        "root": "/",
        "served": True,
        "running": False,
        "in_season": False,
        "section": "/me",
        "sections": _SECTIONS,
        "event": snapshot.event | events.extras(),
        "standings": snapshot.standings,
        "names": snapshot.names,
        "say": Wording(snapshot.names.label, wording.MINUS),
        "when": in_words,
        "form_key": "",
    }
    return render(f"league/{template}.html", **{**frame, **values})
