"""One request that has been let in, with all that a page is made from."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, Protocol, Self, TypeVar

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.service.accounts import Accounts, Person
from arena.service.folder import ServiceFolder
from arena.service.sent_forms import SentForm, SentForms, key_in
from arena.web.server import page

NOT_VALID = "That link is not valid, or has been revoked. Ask the organiser for a new one."

R = TypeVar("R", bound=Accounts)


class Service(Protocol[R]):
    """What a visit needs of the gate that let it in."""

    folder: ServiceFolder
    register: type[R]

    def holder_of(self, request: Request, token: str) -> Person | None: ...
    def html(self, template: str, values: Mapping[str, object]) -> str: ...
    def home_of(self, person: Person) -> str: ...
    def shown_name(self, person: Person) -> str: ...


@dataclass
class BaseVisit(Generic[R]):
    request: Request
    service: Service[R]
    person: Person | None
    """None on a route that needs no sign-in."""
    form: FormData
    register: R = field(init=False)

    def answer(self, handler: Callable[[Self], Response]) -> Response:
        """Opens the register in the handler's thread, as SQLite needs. Public pages have none."""
        if self.person is None:
            return handler(self)
        with self.service.register.of(self.service.folder) as self.register:
            self.check_link()
            return handler(self)

    def check_link(self) -> None:
        """The link may have been revoked or reissued while the request's body was coming."""
        if self.register.holder_of(token_of(self.request) or "") != self.person:
            raise HTTPException(401, NOT_VALID)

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
        SentForms(self.register, self.person.name).once(self.sent, change)

    def page(self, template: str, **values: object) -> Response:
        """static/live.js sends the page's key when it refreshes the page."""
        values["form_key"] = key_in(self.request.headers.get("Form-Key"))
        return page(self.request, self.service.html(template, values))


def token_of(request: Request) -> str | None:
    """The cookie holds the token itself, so a revoked link signs its browsers out."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else request.session.get("token") or None


def attachment(name: str) -> dict[str, str]:
    """The header that has a browser save an answer as a file."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}
