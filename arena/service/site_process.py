"""The site's own process, in which pages wait for no lock of the process that plays the games.

Its standard output is a pipe to that process, for one line of JSON. It ends when its standard input
closes.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.types import ASGIApp

from arena import log
from arena.config.address import Address
from arena.errors import ArenaError, CannotRun
from arena.service.exposure import Exposure
from arena.web.app import run_site
from arena.workers.machine import secure_descriptors

_MAX_CONNECTIONS = 800


@contextmanager
def site_process(
    module: str, folder: Path, address: Address, *more: object
) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """Starts `module`, which calls `serve_site`. Gives the process and its URL."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, (folder, *address, *more))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        assert process.stdout
        said = json.loads(process.stdout.readline() or "{}")
        if "url" not in said:
            raise CannotRun(said.get("error", "the site did not start"))
        yield process, said["url"]


def serve_site(
    make: Callable[[Path, str, list[str]], tuple[ASGIApp, Exposure]],
    on_ready: Callable[[list[str]], None] = lambda more: None,
) -> None:
    """The process's whole life. `make` is given the folder, the host and any more arguments."""
    folder, host, port, *more = sys.argv[1:]

    def announce(url: str) -> None:
        _answer(url=url)
        on_ready(more)

    log.take_over_process()
    with log.kept_in(log.LogFile(Path(folder))):
        log.thread(_end_with_the_parent)
        try:
            secure_descriptors(3, _MAX_CONNECTIONS)
            app, exposure = make(Path(folder), host, more)
            key, certificate = exposure.tls or (None, None)
            run_site(
                app,
                host,
                int(port),
                announce,
                ssl_keyfile=key,
                ssl_certfile=certificate,
                proxy_headers=bool(exposure.keys.proxy),
                forwarded_allow_ips=exposure.keys.proxy,
                limit_concurrency=_MAX_CONNECTIONS,
            )
        except ArenaError as error:
            _answer(error=str(error))


def _end_with_the_parent() -> None:
    os.read(0, 1)
    os._exit(0)  # nothing is lost, since a request is stored before it is answered


def _answer(**answer: str) -> None:
    """Gives the parent the site's URL, or the error that kept the site from starting."""
    os.write(1, f"{json.dumps(answer)}\n".encode())
