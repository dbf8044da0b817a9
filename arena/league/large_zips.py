"""Tells an entrant what makes their zip too large."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from arena.builds.largest import in_mib, largest_parts
from arena.text import printable


def too_large(archive: IO[bytes], size: int, max_mib: int) -> str:
    """`archive` need be only the end of the zip, which lists its files. `size` is in bytes."""
    words = f"That zip is {in_mib(size)}, and a zip may have up to {max_mib} MiB."
    if largest := largest_parts(_files(archive)):
        words += f" Its largest parts are {printable(largest)}."
    return f"{words} Leave out environments, results and what a build made."


def _files(archive: IO[bytes]) -> Iterator[tuple[str, int]]:
    damage = zipfile.BadZipFile, OSError, ValueError, NotImplementedError, OverflowError
    with suppress(*damage), zipfile.ZipFile(archive) as opened:
        for each in opened.infolist():
            name = each.filename.replace("\\", "/")
            if not (name.endswith("/") or name.startswith("__MACOSX/")):
                yield name, each.compress_size
