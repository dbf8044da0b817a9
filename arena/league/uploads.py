"""The entrants' zips, in uploads/. A large file that several of them hold is stored once."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.builds import pieces
from arena.league.folder import LeagueFolder

_UNFINISHED = ".part"


class NewUpload:
    def __init__(self, folder: LeagueFolder, data: bytes) -> None:
        self._folder, cut = folder, pieces.cut(data)
        self.name = secrets.token_hex(12) + (pieces.SUFFIX if cut[1:] else ".zip")
        self._files = {folder.uploads / self.name: data}
        if cut[1:]:  # the list comes last, so that it never names a piece that is not there
            self._files = {folder.uploads / pieces.FOLDER / name: piece for name, piece in cut}
            self._files[folder.uploads / self.name] = "".join(f"{n}\n" for n, _ in cut).encode()

    def size_with(self, uploads: Iterable[str]) -> int:
        """The bytes that this upload and those take together."""
        sizes = {path: len(data) for path, data in self._files.items()}
        return sum((_sizes(self._folder, uploads) | sizes).values())

    @contextmanager
    def stored(self) -> Iterator[None]:
        """The upload is on disk within this, and is taken away again if an error comes out."""
        with _locked(self._folder, fcntl.LOCK_SH):
            try:
                for path, data in self._files.items():
                    if not path.exists():
                        _write(path, data)
                for parent in {path.parent for path in self._files}:
                    with _opened(parent) as listing:
                        os.fsync(listing)
                yield
            except Exception:
                (self._folder.uploads / self.name).unlink(missing_ok=True)
                raise


def listed(folder: LeagueFolder) -> list[str]:
    paths = (path for path in folder.uploads.glob("*") if path.suffix in (".zip", pieces.SUFFIX))
    return sorted(path.name for path in paths)


def read(folder: LeagueFolder, upload: str) -> bytes:
    """The zip as it was handed in. Raises OSError."""
    with pieces.opened(folder.uploads / upload) as file:
        return file.read()


def size_of(folder: LeagueFolder, uploads: Iterable[str]) -> int:
    """In bytes. A piece that several of them hold counts once."""
    return sum(_sizes(folder, uploads).values())


def remove(folder: LeagueFolder, uploads: Collection[str]) -> None:
    """Also removes the pieces that no upload holds, and whatever a kill cut short."""
    with _locked(folder, fcntl.LOCK_EX):
        for name in filter(None, uploads):
            (folder.uploads / name).unlink(missing_ok=True)
        used = {path for name in listed(folder) for path in pieces.files_of(folder.uploads / name)}
        unused = set(folder.uploads.glob(f"{pieces.FOLDER}/*")) - used
        for path in (*unused, *folder.uploads.glob(f"*{_UNFINISHED}")):
            path.unlink()


def copy_all(folder: LeagueFolder, copy: LeagueFolder) -> None:
    """Of a league that may be served. An upload that comes meanwhile may be left out."""
    with _locked(folder, fcntl.LOCK_SH):
        (copy.uploads / pieces.FOLDER).mkdir(parents=True)
        for name in listed(folder):
            with suppress(FileNotFoundError):  # it was refused while it was being stored
                for path in {*pieces.files_of(folder.uploads / name), folder.uploads / name}:
                    if not (target := copy.uploads / path.relative_to(folder.uploads)).exists():
                        shutil.copy2(path, target)


def _sizes(folder: LeagueFolder, uploads: Iterable[str]) -> dict[Path, int]:
    sizes: dict[Path, int] = {}
    for name in filter(None, uploads):
        with suppress(FileNotFoundError):
            sizes |= {path: path.stat().st_size for path in pieces.files_of(folder.uploads / name)}
    return sizes


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(secrets.token_hex(12) + _UNFINISHED)
    try:
        with open(draft, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _locked(folder: LeagueFolder, kind: int) -> Iterator[None]:
    """Storing and copying share the lock, and removing needs it alone."""
    folder.uploads.mkdir(exist_ok=True)
    with _opened(folder.uploads) as descriptor:
        fcntl.flock(descriptor, kind)
        yield


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
