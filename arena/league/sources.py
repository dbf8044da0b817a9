"""The entrants' playing sources: writing them out, and finding files that several of them share."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib import resources
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from arena.builds.contents import BadSource, opened
from arena.errors import BadInput
from arena.league.kit.project import is_from_kit
from arena.league.register import Register
from arena.league.settings import Settings
from arena.storage.store import stored_amendments
from arena.tools.starters import LANGUAGES

_SMALLEST = 200
"""Two people may well write the same file of fewer bytes."""
_FEW = 5
"""A file that more entrants have than this, and more than half of them, was handed out."""
_NOT_CODE = re.compile(r"(?i)(.*\.(toml|md|lock|sum|whl)|.*-lock\.json|licen[cs]e.*|\..*)")


class Shared(NamedTuple):
    entrants: list[str]
    files: list[str]
    """The names that the first of these entrants gave them."""


def playing_sources(settings: Settings, register: Register) -> dict[str, Path]:
    """Each entrant's chosen upload, by their present name."""
    named = stored_amendments(settings.folder.path).present_name
    return {named(e.entrant): settings.folder.uploads / e.upload for e in register.chosen()}


def write_sources(sources: Mapping[str, Path], out: Path) -> None:
    """A folder for each entrant, as MOSS and JPlag take them, without the kit's files.

    Raises BadInput.
    """
    if os.path.lexists(out) and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out} is there already; name a new or an empty folder")
    out.mkdir(0o700, parents=True, exist_ok=True)
    for name, path in sorted(sources.items()):
        folder = out / re.sub(r'[\\/:*?"<>|]|^[-.]', "_", name)
        while folder.exists():
            folder = folder.with_name(f"{folder.name}_")
        folder.mkdir()
        try:
            with opened(str(path)) as contents:
                contents.version(lambda: None, folder)
        except BadSource as error:
            raise BadInput(f"{name} {error}") from None
        for file in [each for each in folder.rglob("*") if each.is_file()]:
            if is_from_kit(str(file.relative_to(folder))):
                file.unlink()


def shared_files(sources: Mapping[str, Path]) -> list[Shared]:
    """The groups of entrants who have a file in common, or the file of a sample bot."""
    holders: defaultdict[str, dict[str, PurePosixPath]] = defaultdict(dict)
    for name, path in sorted(sources.items()):
        with suppress(BadSource):  # the upload has just been removed
            for file, digest in _own_files(path).items():
                holders[digest].setdefault(name, file)
    groups: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for digest, files in holders.items():
        first = str(next(iter(files.values())))
        if digest in _given("."):
            groups[*files, "a sample bot"].append(first)
        elif 2 <= len(files) <= max(_FEW, len(sources) / 2):
            groups[tuple(files)].append(first)
    return [Shared(list(names), sorted(files)) for names, files in sorted(groups.items())]


@lru_cache(2048)
def _own_files(upload: Path) -> dict[PurePosixPath, str]:
    """An upload never changes, so it is read once."""
    with opened(str(upload)) as contents:
        digests = {
            path: _digest(data)
            for path, data in contents.files()
            if len(data) >= _SMALLEST
            and not (_NOT_CODE.fullmatch(path.name) or is_from_kit(str(path)))
        }
    return {path: digest for path, digest in digests.items() if digest not in _given(*LANGUAGES)}


@cache
def _given(*folders: str) -> set[str]:
    """The files in these folders of `sample_bots`, which every entrant's kit holds."""
    root = Path(str(resources.files("sample_bots")))
    paths = (path for folder in folders for path in (root / folder).rglob("*"))
    return {_digest(path.read_bytes()) for path in paths if path.is_file()}


def _digest(data: bytes) -> str:
    """Editors change line endings and white space, so those make no difference."""
    return hashlib.sha256(data.translate(None, b" \t\r\n")).hexdigest()
