"""Holds what a source requires against the packages that its Python has."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from arena.builds.pythons import packages_of
from arena.config.event import Python
from arena.text import decoded

_MAX_READ = 1 << 16
_MAX_LINE = 300
"""Characters. The parser of requirements recurses on brackets."""


class Unmet(NamedTuple):
    missing: list[str]
    """The names of the packages that are not there."""
    other_versions: list[str]
    """Words about each package that is there in another version."""


def unmet_requirements(built: Path, python: Python) -> Unmet:
    """`built` is the folder of the source's build. A package that it holds is not missing."""
    unmet, has = Unmet([], []), packages_of(python)
    own = list(built.iterdir())
    own += [path for each in own if not each.is_symlink() for path in each.glob("*")]
    brought = {canonicalize_name(path.name.partition("-")[0].removesuffix(".py")) for path in own}
    for wanted in _requirements(built):
        if (name := canonicalize_name(wanted.name)) in has:
            if not wanted.specifier.contains(has[name], prereleases=True):
                unmet.other_versions.append(f"it asks for {wanted}, and gets {name} {has[name]}")
        elif name not in brought and wanted.name not in unmet.missing:
            unmet.missing.append(wanted.name)
    return unmet


def _requirements(folder: Path) -> Iterator[Requirement]:
    """Lines that name no package, such as pip's options, are passed over."""
    lines = _text(folder, "requirements.txt").splitlines()
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        lines += map(str, tomllib.loads(_text(folder, "pyproject.toml"))["project"]["dependencies"])
    for line in lines:
        with suppress(InvalidRequirement, ValueError, LookupError, RecursionError):
            text = line[:_MAX_LINE].partition("#")[0].partition(" --")[0].strip().removesuffix("\\")
            wanted = Requirement(text)
            if not wanted.marker or wanted.marker.evaluate({"extra": ""}):
                yield wanted


def _text(folder: Path, name: str) -> str:
    """A build may have left a link in the file's place, which could lead to any file of ours."""
    for path in folder.iterdir():
        if path.name.lower() == name and path.is_file() and not path.is_symlink():
            with open(path, "rb") as file:
                return decoded(file.read(_MAX_READ))
    return ""
