"""Which packages each version's Python has. The league's pythons/ folder keeps the lists.

A version keeps the exact packages with which it was checked, whatever `python_packages` says
later. One from before there were lists has none, and stays in the arena's own Python.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from arena import log
from arena.builds.pythons import resolve
from arena.league.folder import LeagueFolder
from arena.storage.replace import replacing
from arena.waiting import Check

FOLDER = "pythons"
_PRESENT = "present.json"


class Present(NamedTuple):
    """What new versions get."""

    asked: Sequence[str] = ()
    """The last `python_packages` that could be installed."""
    pins: Sequence[str] = ()
    trouble: str = ""
    """Why a later list could not be installed. It is for the organiser alone."""


def checked_packages(texts: list[str]) -> list[str]:
    """For `python_packages`. Raises ValueError."""
    return [_requirement(text) for text in texts]


def _requirement(text: str) -> str:
    try:
        wanted = Requirement(text[:300])
    except InvalidRequirement:
        wanted = None
    if wanted is None or wanted.url or re.search(r"\.(txt|whl|zip|gz)$", wanted.name):
        raise ValueError(f'{text[:60]!r} must be one package, such as "scipy" or "numba>=0.60"')
    if wanted.name.lower() == "quarena":
        raise ValueError("must leave out quarena, since entrants always have the league's own SDK")
    return str(wanted)


def present(folder: LeagueFolder) -> Present:
    path = folder.path / FOLDER / _PRESENT
    return Present(**json.loads(path.read_bytes())) if path.exists() else Present()


def install(folder: LeagueFolder, asked: Sequence[str], check: Check) -> bool:
    """Says whether new versions now get these packages. If not, they get the earlier ones."""
    before = present(folder)
    if sorted(asked) == sorted(before.asked):
        now = before._replace(trouble="")
    else:
        log.info("python_packages", "Installing python_packages for entrants. Builds wait for it.")
        try:
            now = Present(asked, resolve(asked, check))
            said = f"New versions get these packages: {', '.join(now.pins) or 'none'}."
            log.info("python_packages", said, packages=now.pins)
        except OSError as error:
            check()
            now = before._replace(trouble=str(error))
            log.warning("python_packages", f"new versions keep the earlier packages: {error}")
    if now != before:
        _write(folder.path / FOLDER / _PRESENT, json.dumps(now._asdict()))
    return not now.trouble


def pins_of(folder: LeagueFolder, upload: str) -> tuple[str, ...] | None:
    path = _list_of(folder, upload)
    return tuple(path.read_text("utf-8").split()) if path.exists() else None


def give_present(folder: LeagueFolder, upload: str) -> None:
    """Only for an upload that has not played."""
    _write(_list_of(folder, upload), "".join(f"{each}\n" for each in present(folder).pins))


def _list_of(folder: LeagueFolder, upload: str) -> Path:
    return folder.path / FOLDER / f"{Path(upload).stem}.txt"


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)
