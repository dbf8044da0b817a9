"""Calls the API of a league or a queue, with a person's token."""

import http.client
import json
import os
import re
import ssl
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

from arena.config.address import Address
from arena.errors import BadInput, CannotRun

_TIMEOUT, _UPLOAD_TIMEOUT = 60, 900
"""In seconds. Just before a deadline, an upload may wait behind many others."""
_MAX_ANSWER = 64 << 20


class Away(CannotRun):
    """Another try may work."""


class Refusal(BadInput):
    def __init__(self, words: str, http_status: int) -> None:
        super().__init__(words)
        self.http_status = http_status


class BaseClient:
    noun: ClassVar[str]

    def __init__(self, url: str, token: str, ca: str | None) -> None:
        """Raises BadInput."""
        try:
            parts = urlsplit(url.strip())
            host, _ = parts.hostname or "", parts.port
        except ValueError:
            host = ""
        if not host or parts.scheme not in ("http", "https") or "@" in parts.netloc:
            example = f"https://{self.noun}.example.org"
            raise BadInput(f"--to needs the {self.noun}'s address, as in {example}")
        if parts.scheme == "http" and not Address(host, 0).is_loopback:
            raise BadInput(f"{host} is not loopback, so the token may only go there over https")
        self.url = f"{parts.scheme}://{parts.netloc}/"
        self._token = token.strip().rpartition("#")[2]  # the whole link will do
        if not re.fullmatch("[0-9a-f]+", self._token):
            raise BadInput("set ARENA_TOKEN to the part of your secret link that follows the #")
        try:
            context = ssl.create_default_context(cafile=ca)
        except OSError as error:
            raise BadInput(f"ARENA_CA: cannot use {ca}: {error.strerror}") from None
        direct = [urllib.request.ProxyHandler({})] * Address(host, 0).is_loopback
        secure = urllib.request.HTTPSHandler(context=context)
        self._opener = urllib.request.build_opener(secure, *direct)

    @classmethod
    def from_environment(cls, url: str) -> Self:
        return cls(url, os.environ.get("ARENA_TOKEN", ""), os.environ.get("ARENA_CA") or None)

    def ask(self, path: str, data: bytes | None = None) -> dict[str, Any]:
        """Posts `data`, if there is any. Every answer has a `name`. Raises Away or Refusal."""
        with self.answer(path, data) as response:
            return self._read(response, "name")

    @contextmanager
    def answer(self, path: str, data: bytes | None = None) -> Iterator[http.client.HTTPResponse]:
        """A successful answer, whose body is yet to be read. Raises Away or Refusal."""
        headers = {} if data is None else {"Content-Type": "application/octet-stream"}
        request = urllib.request.Request(self.url + path, data, headers)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            try:
                response = self._opener.open(request, timeout=_UPLOAD_TIMEOUT if data else _TIMEOUT)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                if (status := response.status) < 400:
                    yield response
                    return
                words = self._read(response, "error")["error"]
        except (OSError, http.client.HTTPException) as error:
            why = getattr(error, "reason", error)
            hint = " If it signed its own certificate, name that file in ARENA_CA."
            hint *= isinstance(why, ssl.SSLCertVerificationError)
            raise Away(f"cannot reach {self.url}: {why}.{hint}") from None
        if status >= 500 or (status == 429 and data is None):
            raise Away(words)
        raise Refusal(words, status)

    def _read(self, response: http.client.HTTPResponse, key: str) -> dict[str, Any]:
        try:
            answer = dict(json.loads(response.read(_MAX_ANSWER)))
            answer[key]
        except (ValueError, TypeError, KeyError):
            words = f"did not answer as a {self.noun} does (status {response.status})"
            raise Away(f"{self.url} {words}") from None
        return answer
