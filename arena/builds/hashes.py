"""SHA-256 of files and of plain values."""

import hashlib
import json
import os
import time
from collections.abc import Mapping
from pathlib import Path

from arena.model.expected import Stamp
from arena.waiting import Check

_SETTLED_NS = 2_000_000_000
"""A file that was written more recently could be written again without getting another stamp."""
_known: dict[str, tuple[Stamp, str]] = {}


def hash_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_stamp(path: str | Path) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def file_hash(path: str | Path, check: Check = lambda: None) -> str | None:
    """None if there is no file to read. A file is read again only if its stamp has changed."""
    path, stamp, digest = os.path.abspath(path), file_stamp(path), hashlib.sha256()
    if not (stamp and os.path.isfile(path)):
        return None
    if (known := _known.get(path)) and known[0] == stamp:
        return known[1]
    is_settled = time.time_ns() - stamp[2] > _SETTLED_NS
    try:
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                check()
                digest.update(block)
    except (FileNotFoundError, PermissionError):
        return None
    if is_settled:
        _known[path] = stamp, digest.hexdigest()
    return digest.hexdigest()


def changed_keys(was: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted(key for key in was.keys() | now.keys() if was.get(key) != now.get(key))
