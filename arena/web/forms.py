"""Reads the body of a request, within limits on its size and on the time that it takes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from tempfile import TemporaryFile
from typing import NamedTuple

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

_MAX_FIELDS = 8


class Body(NamedTuple):
    """What a route accepts."""

    max_bytes: int
    max_files: int = 0
    seconds: float = 30
    is_bare_file: bool = False
    """Whether the body is a file rather than a form. It is then read as the field `file`."""
    too_large: str = ""
    """The words for a body that is too large, in place of the usual ones."""


@asynccontextmanager
async def read_form(request: Request, body: Body) -> AsyncIterator[FormData]:
    """Raises HTTPException. The form's files are closed afterwards."""
    # The server holds a request to its stated length, so a large one is refused unread.
    if "Transfer-Encoding" in request.headers:
        raise HTTPException(411, "A request must state its Content-Length.")
    if int(request.headers.get("Content-Length", 0)) > body.max_bytes:
        usual = f"That is over the limit of {body.max_bytes >> 10:,} KiB."
        raise HTTPException(413, body.too_large or usual)
    async with AsyncExitStack() as files:
        try:
            async with asyncio.timeout(body.seconds):
                if body.is_bare_file:
                    upload = UploadFile(files.enter_context(TemporaryFile()))  # noqa: SIM115
                    async for piece in request.stream():
                        await upload.write(piece)
                    form = FormData(file=upload)
                else:
                    reading = request.form(max_files=body.max_files, max_fields=_MAX_FIELDS)
                    form = await files.enter_async_context(reading)
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "The request did not arrive whole, and in time.") from None
        yield form
