"""A source or a commit as one file in the cache: the form in which a cluster gets it.

A source's file is named by its hash, and a commit's by the commit.
"""

import secrets
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.builds.cache import make_sources_folder, sources_folder
from arena.builds.commits import git_for
from arena.builds.contents import BadSource, opened
from arena.builds.git import wants_lfs
from arena.config.event import GitSource, Source
from arena.errors import CannotRun
from arena.text import last_lines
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


def pack_commit(source: GitSource, check: Check) -> GitSource:
    """Packs its checkout, so that no worker needs the repository. Raises CannotRun."""
    assert source.commit
    source = replace(source, packed=source.commit + ("" if wants_lfs() else "-without-lfs"))
    if not packed_path(source.packed).exists():
        git = git_for(f"cannot fetch commit {source.commit} from {source.repo}", source, check)
        with TemporaryDirectory(dir=make_sources_folder(), prefix=".") as scratch:
            (checkout := Path(scratch, "checkout")).mkdir()
            git.write_out(source.repo, source.commit or "", checkout)
            _tar("-cf", Path(scratch, "packed"), "-C", checkout, ".")
            Path(scratch, "packed").replace(packed_path(source.packed))
    return source


def unpack_commit(source: GitSource, folder: Path) -> None:
    """Raises OSError. A file that is damaged is deleted, so that it is sent again."""
    try:
        _tar("-xf", packed_path(source.packed), "--no-same-owner", "-C", folder)
    except OSError:
        packed_path(source.packed).unlink(missing_ok=True)
        raise


def _tar(*words: str | Path) -> None:
    done = subprocess.run(["tar", *words], capture_output=True, check=False)
    if done.returncode:
        raise OSError(f"cannot pack or unpack a commit:\n{last_lines(done.stderr)}")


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
