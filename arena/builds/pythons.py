"""A Python of their own for a league's entrants, with the SDK, NumPy and the listed packages.

It has two parts in the cache. pip installs one exact list of packages into a folder, once. A small
virtual environment then joins that folder to links to the arena's own SDK and NumPy, so a league
that lists no packages needs no network.
"""

import os
import shutil
import sys
import venv
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache as cached
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import referee
from arena.builds import cache
from arena.builds.compiling import time_limit
from arena.builds.hashes import hash_of
from arena.config.event import Entrant, Python
from arena.text import last_lines
from arena.waiting import Check
from referee.processes.process import Limits
from referee.processes.task import run_task

OF_THE_SDK = ("grpcio", "protobuf")
_INSTALL_SECONDS = 1800
_PIP_SETTINGS = "[global]\nno-index = true\ndisable-pip-version-check = true\n"
"""So that `pip install` in a build says at once what is there, and what is not."""


def resolve(requirements: Sequence[str], check: Check) -> tuple[str, ...]:
    """Installs them, and returns the exact version of every package that this took.

    Raises OSError.
    """
    if not requirements:
        return ()
    with TemporaryDirectory(dir=_home()) as scratch:
        folder, constraints = Path(scratch, "packages"), Path(scratch, "constraints.txt")
        needed = [each for each in _needed_by("quarena") if each.name in OF_THE_SDK]
        constraints.write_text("".join(f"{each}\n" for each in needed))
        folder.mkdir()
        _install(["--constraint", str(constraints), *requirements], folder, check)
        pins = tuple(f"{name}=={version}" for name, version in versions_in([folder]).items())
        _once(_packages_folder(pins), folder.rename, check)
    return pins


def in_python(entrant: Entrant, check: Check) -> Entrant:
    """The bot in its source's own Python, which is made if need be. Raises OSError."""
    program, python = entrant.player.program, entrant.python
    if not (python and program.sandbox):
        return entrant
    packages, home = _packages_folder(python.pins), _environment_folder(python)
    _once(packages, lambda folder: _install_exactly(python.pins, folder, check), check)
    _once(home, lambda folder: _make_environment(folder, packages, _links(python)), check)
    walls = replace(program.sandbox, python=(str(home), str(packages)))
    return replace(entrant, player=replace(entrant.player, program=replace(program, sandbox=walls)))


def packages_of(python: Python) -> dict[str, str]:
    """The version of each package that a bot can import, by the package's normalised name."""
    borrowed = {_name(each): each.version for each in _borrowed(python)}
    pinned = (each.split("==") for each in python.pins)
    return dict(sorted((borrowed | dict(pinned)).items()))


def versions_in(folders: Iterable[Path]) -> dict[str, str]:
    found = metadata.distributions(path=[*map(str, folders)])
    return dict(sorted((_name(each), each.version) for each in found))


def _home() -> Path:
    (home := Path(os.path.realpath(cache.cache_folder() / "pythons"))).mkdir(0o700, True, True)
    return home


def _packages_folder(pins: Sequence[str]) -> Path:
    return _home() / f"packages-{hash_of([sys.implementation.cache_tag, pins])[:16]}"


def _environment_folder(python: Python) -> Path:
    return _home() / f"python-{hash_of([sys.executable, python.pins, _links(python)])[:16]}"


def _once(folder: Path, make: Callable[[Path], object], check: Check) -> None:
    """A folder that has changed, or that a kill left unfinished, is made again."""
    with cache.locked(folder, "the entrants' Python", check):
        if not cache.intact_seal(folder):
            cache.remove(folder)
            make(folder)
            cache.write_seal(folder, {}, [])


def _install_exactly(pins: Sequence[str], folder: Path, check: Check) -> None:
    folder.mkdir()
    if pins:
        _install(["--no-deps", *pins], folder, check)


def _install(arguments: Sequence[str], folder: Path, check: Check) -> None:
    """Bots cannot write bytecode, so without --compile each would start slowly."""
    pip = [sys.executable, "-P", "-m", "pip", "--no-input", "--disable-pip-version-check"]
    command = [*pip, "install", "--quiet", "--compile", "--target", str(folder), *arguments]
    late = time_limit(_INSTALL_SECONDS, "the limit for pip", check)
    finished = run_task(
        command, os.getcwd(), os.environ, lambda: not late(), Limits(), lambda _: None, bytes
    )
    if finished.status != 0:
        raise OSError(f"pip could not install the packages:\n{last_lines(finished.output, 6)}")


def _make_environment(home: Path, packages: Path, links: Sequence[tuple[str, str]]) -> None:
    venv.create(home, symlinks=True)
    (borrowed := home / "borrowed").mkdir()
    for name, target in links:
        (borrowed / name).parent.mkdir(exist_ok=True)
        (borrowed / name).symlink_to(target)
    added = (f"site.addsitedir({str(each)!a})" for each in (packages, borrowed))
    (own,) = home.glob("lib/python*/site-packages")
    (own / "entrants.pth").write_text(f"import site; {'; '.join(added)}\n")
    (home / "pip.conf").write_text(_PIP_SETTINGS)
    (pip := home / "bin/pip").write_text('#!/bin/sh\nexec "${0%/*}/python3" -m pip "$@"\n')
    pip.chmod(0o755)
    shutil.copy(pip, home / "bin/pip3")


@cached
def _links(python: Python) -> list[tuple[str, str]]:
    """What is borrowed from the arena's Python: each link's name, with its target."""
    links = {"referee": os.path.dirname(referee.__file__)}
    for each in _borrowed(python):
        for path in each.files or ():
            # Other packages have folders in `google` too.
            name = "/".join(path.parts[: 2 if path.parts[0] == "google" else 1])
            is_wanted = _name(each) != "quarena" or name.endswith(".dist-info")
            if is_wanted and name not in ("..", "__pycache__"):
                links[name] = str(each.locate_file(name))
    return sorted(links.items())


@cached
def _borrowed(python: Python) -> list[metadata.Distribution]:
    """The packages that the rules and the SDK need, NumPy, and any that `python` names."""
    games = metadata.entry_points(group="quarena.games")
    wanted = [*OF_THE_SDK, "numpy", "pip", *python.borrowed]
    wanted += [each.dist.name for each in games if each.dist]
    pinned = {each.partition("==")[0] for each in python.pins}
    found: dict[str, metadata.Distribution] = {}
    with suppress(metadata.PackageNotFoundError):  # its rules need none of its own requirements
        found["open-spiel"] = metadata.distribution("open-spiel")
    for name in map(canonicalize_name, wanted):  # the list grows as it is read
        if name not in found:
            with suppress(metadata.PackageNotFoundError):
                found[name] = metadata.distribution(name)
                wanted += [each.name for each in _needed_by(name) if name != "quarena"]
    return [each for name, each in found.items() if name not in pinned]


def _needed_by(name: str) -> list[Requirement]:
    listed = map(Requirement, metadata.requires(name) or ())
    return [each for each in listed if not each.marker or each.marker.evaluate({"extra": ""})]


def _name(distribution: metadata.Distribution) -> str:
    return canonicalize_name(distribution.name)
