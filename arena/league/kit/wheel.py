"""The running Quarena as a wheel, however it was installed. It needs no network and no build."""

import base64
import csv
import hashlib
import io
import os
import re
import subprocess
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from arena.config.files import is_clutter
from arena.tools.starters import LANGUAGES, starter_files

_PACKAGES = ("arena", "referee", "sample_bots")
_WHEEL = b"Wheel-Version: 1.0\nGenerator: quarena\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


class Wheel(NamedTuple):
    version: str
    """The release, and after a + a hash of the files, so that pip replaces any other copy."""
    data: bytes

    @property
    def name(self) -> str:
        return f"quarena-{self.version}-py3-none-any.whl"


@cache
def own_wheel() -> Wheel:
    installed, files = metadata.distribution("quarena"), dict(own_files())
    version = f"{installed.version.partition('+')[0]}+{_hash(zip_of(files))[:4].hex()}x"
    described = installed.read_text("METADATA") or installed.read_text("PKG-INFO") or ""
    described = re.sub(r"(?m)^Version: .*", f"Version: {version}", described, count=1)
    about = {"METADATA": described.encode(), "WHEEL": _WHEEL}
    for name in ("entry_points.txt", "licenses/LICENSE"):
        about[name] = (installed.read_text(name) or "").encode()
    folder = f"quarena-{version}.dist-info"
    files |= {f"{folder}/{name}": data for name, data in about.items()}
    record = io.StringIO()
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(_hash(data)).rstrip(b"=").decode()
        csv.writer(record).writerow([name, f"sha256={digest}", len(data)])
    files[f"{folder}/RECORD"] = f"{record.getvalue()}{folder}/RECORD,,\r\n".encode()
    return Wheel(version, zip_of(files))


@cache
def own_files() -> Mapping[str, bytes]:
    """The files of Quarena's packages, by their paths in a wheel."""
    recorded = {str(each) for each in metadata.files("quarena") or ()}
    files = {}
    for package in _PACKAGES:
        spec = find_spec(package)
        assert spec and spec.origin
        root = Path(spec.origin).parents[1]
        names = {str(path.relative_to(root)) for path in _files_in(root / package)}
        is_copied = f"{package}/__init__.py" in recorded
        for name in sorted(names & recorded if is_copied else _of_a_checkout(root, package, names)):
            files[name] = (root / name).read_bytes()
    return files


def zip_of(files: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, contents in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o100644 << 16
            archive.writestr(info, contents, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _files_in(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if not is_clutter(path.name):
            yield from _files_in(path) if path.is_dir() else [path] if path.is_file() else []


def _of_a_checkout(root: Path, package: str, names: set[str]) -> set[str]:
    """A checkout may also hold what a build left, and the organiser's own bots and leagues."""
    if package == "sample_bots":
        starters = {f"{package}/{k}/{name}" for k in LANGUAGES for name in starter_files(k, False)}
        names = {n for n in names if n in starters or PurePosixPath(n).parts[1] not in LANGUAGES}
    tracked = names
    with suppress(OSError):
        git = ["git", "-c", "safe.directory=*", "ls-files", "-z", "--", package]
        listed = subprocess.run(git, cwd=root, capture_output=True, check=False).stdout
        tracked = set(os.fsdecode(listed).split("\0")) if listed else names
    # A new module of the arena or the referee is part of what the league runs.
    return {n for n in names if n in tracked or (package != "sample_bots" and n.endswith(".py"))}


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
