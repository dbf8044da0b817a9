"""`arena submit`: hands in a bot, and waits for the league's verdict."""

import io
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arena import log
from arena.builds.contents import BadSource, opened
from arena.errors import ArenaError, BadInput
from arena.league.ignored import Ignored
from arena.league.large_zips import too_large
from arena.service.client import Away, BaseClient, Refusal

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


class Client(BaseClient):
    noun = "league"

    def submit(self, source: Path) -> dict[str, Any]:
        """Returns the version once it is stored. Raises an ArenaError."""
        data, entrant = zipped(source), self.ask("api/me")
        if entrant["refusal"]:
            raise NotAdmitted(entrant["refusal"])
        if len(data) > (most := entrant["max_upload_mb"]) << 20:
            raise NotAdmitted(too_large(io.BytesIO(data), len(data), most))
        try:
            version = self.ask("api/versions", data)
        except Refusal as refusal:
            raise refusal if refusal.http_status == 401 else NotAdmitted(str(refusal)) from None
        log.info("submitted", f"Handed in {version['name']}.")
        return version

    def verdict(self, version: dict[str, Any]) -> dict[str, Any]:
        said, heard_at, pause = "", time.monotonic(), 0.2
        while (words := _PENDING.get(version["status"])) and not is_held(version):
            if words != said:
                log.info("waiting", said := words)
            time.sleep(pause := min(1.5 * pause, 10 if version["ahead"] > 2 else 1))
            try:
                version, heard_at = self.ask(f"api/versions/{version['number']}"), time.monotonic()
            except Away as error:
                if time.monotonic() > heard_at + _PATIENCE:
                    error.add_note(f"{version['name']} is stored, and will be built.")
                    raise
        return version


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
