"""`arena submit`: hands in a bot, and waits for the league's verdict."""

import http.client
import io
import json
import re
import ssl
import time
import urllib.error
import urllib.request
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from arena import log
from arena.builds.contents import BadSource, opened
from arena.config.address import Address
from arena.errors import ArenaError, BadInput, CannotRun
from arena.league.ignored import Ignored
from arena.league.large_zips import too_large

_TIMEOUT, _UPLOAD_TIMEOUT = 60, 900
"""In seconds. Just before a deadline, an upload may wait behind many others."""
_MAX_ANSWER = 4 << 20
_MOST_LISTED = 20
_PATIENCE = 120
"""Seconds for which the league may be away, as in a restart, while a verdict is awaited."""
_PENDING = {
    "waiting": "It is waiting to be built.",
    "building": "It is being built and checked.",
    "joining": "It has passed, and is joining the ladder.",
}


class NotAdmitted(ArenaError):
    status = 1


class _Away(CannotRun):
    """Another try may work."""


class Client:
    def __init__(self, url: str, token: str, ca: str | None) -> None:
        """Raises BadInput."""
        try:
            parts = urlsplit(url.strip())
            host, _ = parts.hostname or "", parts.port
        except ValueError:
            host = ""
        if not host or parts.scheme not in ("http", "https") or "@" in parts.netloc:
            raise BadInput("--to needs the league's address, as in https://league.example.org")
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

    def submit(self, source: Path) -> dict[str, Any]:
        """Returns the version once it is stored. Raises an ArenaError."""
        data, entrant = zipped(source), self._ask("api/me")
        if entrant["refusal"]:
            raise NotAdmitted(entrant["refusal"])
        if len(data) > (most := entrant["max_upload_mb"]) << 20:
            raise NotAdmitted(too_large(io.BytesIO(data), len(data), most))
        version = self._ask("api/versions", data)
        log.info("submitted", f"Handed in {version['name']}.")
        return version

    def verdict(self, version: dict[str, Any]) -> dict[str, Any]:
        said, heard_at, pause = "", time.monotonic(), 0.2
        while (words := _PENDING.get(version["status"])) and not is_held(version):
            if words != said:
                log.info("waiting", said := words)
            time.sleep(pause := min(1.5 * pause, 10 if version["ahead"] > 2 else 1))
            try:
                version, heard_at = self._ask(f"api/versions/{version['number']}"), time.monotonic()
            except _Away as error:
                if time.monotonic() > heard_at + _PATIENCE:
                    error.add_note(f"{version['name']} is stored, and will be built.")
                    raise
        return version

    def _ask(self, path: str, data: bytes | None = None) -> dict[str, Any]:
        headers = {"Content-Type": "application/zip"} if data else {}
        request = urllib.request.Request(self.url + path, data, headers)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            try:
                response = self._opener.open(request, timeout=_UPLOAD_TIMEOUT if data else _TIMEOUT)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                status, body = response.status, response.read(_MAX_ANSWER)
        except (OSError, http.client.HTTPException) as error:
            why = getattr(error, "reason", error)
            hint = " If it signed its own certificate, name that file in ARENA_CA."
            hint *= isinstance(why, ssl.SSLCertVerificationError)
            raise _Away(f"cannot reach {self.url}: {why}.{hint}") from None
        try:
            answer = dict(json.loads(body))
            words = answer["error"] if status >= 400 else answer["name"]
        except (ValueError, TypeError, KeyError):
            raise _Away(f"{self.url} did not answer as a league does (status {status})") from None
        if status >= 500 or (status == 429 and not data):
            raise _Away(words)
        if status >= 400:
            raise (BadInput if status == 401 or path == "api/me" else NotAdmitted)(words)
        return answer


def is_held(version: dict[str, Any]) -> bool:
    """Whether the league has failed to build it for now, which may last until it is mended."""
    return version["status"] in _PENDING and bool(version["problem"])


def zipped(source: Path) -> bytes:
    """Only the bot's own files leave the machine. It says which others there are."""
    if not source.exists():
        raise BadInput(f"{source} is not there; name your bot's folder, or a zip of it")
    data, top = io.BytesIO(), source.resolve()
    ignored = Ignored(top) if top.is_dir() else None
    with TemporaryDirectory() as copy:
        try:
            with opened(str(top), leaves_out=ignored.leaves_out if ignored else _never) as contents:
                contents.version(lambda: None, Path(copy))
        except BadSource as error:
            raise NotAdmitted(f"{source} {error}") from None
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(Path(copy).rglob("*")):
                archive.write(path, path.relative_to(copy))
    if contents.remark:
        log.info("left_out", contents.remark)
    if ignored and ignored.left_out:
        log.info(
            "left_out", f"Left out, because git ignores them: {_listed(ignored.left_out, top)}"
        )
    if ignored and ignored.needed:
        needed = _listed(ignored.needed, top)
        log.info(
            "left_out", f"Sent although git ignores them, because the bot needs them: {needed}"
        )
    return data.getvalue()


def _never(path: Path) -> bool:
    return False


def _listed(paths: list[Path], top: Path) -> str:
    names = [f"{path.relative_to(top)}{'/' if path.is_dir() else ''}" for path in paths]
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more
