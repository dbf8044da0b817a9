"""A site drops a client that never finishes a request, and keeps one that awaits an answer."""

import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest

from tests.helpers import arena

pytestmark = pytest.mark.slow
SITE = """
import asyncio, sys
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from arena.web import app, connections

async def slow(request):
    await asyncio.sleep(float(request.query_params.get("wait", 0)))
    return PlainTextResponse("answered")

connections.HEADERS_SECONDS = connections.LINGER_SECONDS = 1
tls = dict(zip(("ssl_keyfile", "ssl_certfile"), sys.argv[1:]))
site = app.application([Route("/", slow)], None)
app.run_site(site, "127.0.0.1", 0, lambda url: print(url, flush=True), **tls)
"""
WHOLE = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"


@pytest.fixture(scope="module", params=["plain", "tls"])
def connect(request, tmp_path_factory):
    files, home = [], tmp_path_factory.mktemp("tls")
    if request.param == "tls":
        arena("certificate", "127.0.0.1", "--out", home)
        files = [home / "arena-key.pem", home / "arena-cert.pem"]
    with ExitStack() as exits:
        site = subprocess.Popen([sys.executable, "-c", SITE, *files], stdout=subprocess.PIPE)
        exits.enter_context(site)
        exits.callback(site.kill)
        port = urlsplit(site.stdout.readline().decode().strip()).port

        def connect(shakes_hands=True):
            client = socket.create_connection(("127.0.0.1", port), 20)
            if files and shakes_hands:
                context = ssl.create_default_context(cafile=files[1])
                client = context.wrap_socket(client, server_hostname="127.0.0.1")
            return exits.enter_context(client)

        yield connect


def test_a_client_that_says_nothing_is_dropped(connect):
    for client in (connect(), connect(shakes_hands=False)):
        with suppress(ConnectionError):
            assert client.recv(1) == b""


@pytest.mark.parametrize(
    "start",
    [
        b"GET / HTTP/1.1\r\nX: ",
        WHOLE + b"GET / HTTP/1.1\r\nX: ",
        b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\n",
    ],
    ids=["headers", "second request", "refused body"],
)
def test_a_client_that_trickles_is_dropped(connect, start):
    client = connect()
    client.sendall(start)
    with pytest.raises((ConnectionError, ssl.SSLError)):
        for _ in range(200):
            time.sleep(0.1)
            client.sendall(b"x")


def test_a_slow_answer_is_not_cut_short(connect):
    client = connect()
    client.sendall(WHOLE + WHOLE.replace(b"/ ", b"/?wait=2 "))
    assert client.makefile("rb").read().count(b"answered") == 2
