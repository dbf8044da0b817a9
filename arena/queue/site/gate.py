"""What a queue's gate adds to every service's: its pages, and the list of tests."""

import threading
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from arena.errors import BadInput
from arena.queue.mirror import without_password
from arena.queue.register import MAX_PRIORITY, Details, Register
from arena.queue.settings import Settings
from arena.service.accounts import ORGANISER, Person
from arena.service.gate import BaseGate, Endpoint
from arena.service.visit import BaseVisit
from arena.standings.listed import ListedTest, in_order
from arena.web.server import OpenSites
from arena.web.templating import render

_LINKS = [("Tests", "/"), ("New test", "/new")]


class Panel(NamedTuple):
    """What templates/queue/panel.html shows."""

    listed: ListedTest
    details: Details | None
    """None on a page that anyone may see, since messages have paths and logs."""


class Gate(BaseGate[Register]):
    register = Register
    reads_a_minute, changes_a_minute = 6000, 600  # one member may be waiting for many tests

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.exposure)
        self.settings = settings
        self.sites = OpenSites(self._beside_results)
        self._by_number: dict[int | None, ListedTest] = {}
        self._tests: list[ListedTest] = []
        self._revision = 0
        self._reading = threading.Lock()

    def html(self, template: str, values: Mapping[str, object]) -> str:
        frame = {"root": "/", "served": True, "title": self.settings.queue.name, "links": _LINKS}
        return render(f"queue/{template}.html", **frame, **values)

    def home_of(self, person: Person) -> str:
        return "/"

    def shown_name(self, person: Person) -> str:
        return person.name or ORGANISER

    async def respond(self, request: Request, endpoint: Endpoint) -> Response:
        person = await self.let_in(request, endpoint)
        async with AsyncExitStack() as exits:
            visit = Visit(request, self, person, await self.form(request, endpoint, exits), self)
            try:
                return await self.work(endpoint, lambda: visit.answer(endpoint.handler))
            except BadInput as error:
                if person is None:  # then it is about the queue's files, and has their paths
                    raise
                raise HTTPException(400, without_password(str(error))) from None

    def tests(self) -> list[ListedTest]:
        """All of them in order. Only those that have changed are read again."""
        with self._reading, Register.of(self.folder) as register:
            revision, changed = register.changed_since(self._revision)
            if changed:
                self._by_number |= {test.id: test for test in changed}
                self._tests = in_order([*self._by_number.values()])
            self._revision = revision
            return self._tests

    def panel(self, number: int, is_for_members: bool) -> Panel:
        with Register.of(self.folder) as register:
            if (test := register.test(number)) is None:
                raise HTTPException(404, "There is no such test.")
            return Panel(test, register.details(number) if is_for_members else None)

    def _beside_results(self, results: Path) -> dict[str, object]:
        panel = self.panel(int(results.name), self.exposure.is_private)
        return {"test": panel, "name": panel.listed.name}


@dataclass
class Visit(BaseVisit[Register]):
    gate: Gate

    @property
    def member(self) -> str:
        assert self.person
        return self.gate.shown_name(self.person)

    @property
    def test(self) -> ListedTest:
        """The one that the path names, as it is now."""
        if (test := self.register.test(number := self.number())) is None:
            raise HTTPException(404, f"The queue has no test {number}.")
        return test

    @property
    def priority(self) -> int | None:
        """Raises BadInput."""
        if not (text := self.text("priority").strip()):
            return None
        digits = text.removeprefix("-")
        if not (digits.isdecimal() and len(digits) < 9 and abs(int(text)) <= MAX_PRIORITY):
            raise BadInput(f"a priority is a whole number from -{MAX_PRIORITY} to {MAX_PRIORITY}")
        return int(text)

    def steer(self) -> None:
        """Does to the test what the end of the path says. Doing it twice changes nothing."""
        action, number = self.request.path_params["action"], self.test.id
        assert number
        if action == "stop":
            self.register.stop(number, self.member)
        elif action == "resume":
            self.register.resume(number)
        elif action == "priority" and self.priority is not None:
            self.register.set_priority(number, self.priority)
        else:
            raise BadInput("a test can be stopped, resumed, or given a priority")
        self.gate.folder.log(action, member=self.member, test=number, priority=self.priority)
