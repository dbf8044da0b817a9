"""Keeps every page of a private site from those who are not signed in."""

from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.service.gate import BaseGate
from arena.web.app import error_page

_OPEN = ("/join", "/leave")


class SignedInOnly:
    """It stands before all routes, so a page that is added later is private too."""

    def __init__(self, app: ASGIApp, gate: BaseGate[Any]) -> None:
        self._app = app
        self._gate = gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Cache-Control", "private")
            await send(message)

        request, path = Request(scope), scope["path"]
        try:
            if not (path in _OPEN or path.startswith("/static/")):
                await run_in_threadpool(self._gate.identify, request)
        except HTTPException as error:
            answer = self._gate.sign_in_page if error.status_code == 401 else error_page
            await (await answer(request, error))(scope, receive, send)
        else:
            await self._app(scope, receive, send_privately)
