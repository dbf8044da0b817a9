"""A source as one file in the cache, named by its hash: the form in which a cluster gets it."""

import secrets
from pathlib import Path

from arena.builds.cache import make_sources_folder, sources_folder
from arena.builds.contents import BadSource, opened
from arena.config.event import Source
from arena.errors import CannotRun
from arena.waiting import Check


def packed_path(version: str) -> Path:
    return sources_folder() / f"{version}.tar"


def is_packed(version: str, check: Check) -> bool:
    """A damaged copy counts as none, and so is replaced."""
    try:
        with opened(str(packed_path(version)), packed=True) as contents:
            return contents.version(check) == version
    except BadSource:
        return False


def pack(source: Source, name: str, check: Check) -> None:
    """Keeps it as it was built, for workers that join after its author has changed it."""
    assert source.version
    if is_packed(source.version, check):
        return
    part = _part(source.version, secrets.token_hex(8))
    try:
        with opened(source.path, played_as=source.version) as contents:
            contents.pack(part, check)
        part.replace(packed_path(source.version))
    except BadSource as error:
        raise CannotRun(f"{name} {error}") from None
    finally:
        part.unlink(missing_ok=True)
    if not is_packed(source.version, check):
        raise CannotRun(f"the source of {name} changed while it was read; run this again")


def read_piece(version: str, offset: int, size: int) -> bytes:
    with open(packed_path(version), "rb") as file:
        file.seek(offset)
        return file.read(size)


def write_piece(version: str, sender: str, offset: int, piece: bytes, is_last: bool) -> None:
    """A sender that was cut off begins again at offset 0."""
    part = _part(version, sender)
    with open(part, "r+b" if offset else "wb") as file:
        file.seek(offset)
        file.write(piece)
    if is_last:
        part.replace(packed_path(version))


def _part(version: str, writer: str) -> Path:
    return make_sources_folder() / f"{version}.{writer}.part"
