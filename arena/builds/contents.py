"""The files of a source: a folder, or a zip as people make one. Nothing in it is trusted."""

import codecs
import hashlib
import io
import os
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import accumulate, islice, takewhile
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from arena.builds import pieces
from arena.builds.largest import largest_parts
from arena.config.files import is_clutter
from arena.storage.folder import OWN_NAMES
from arena.storage.store import NAME as STORE
from arena.text import printable
from arena.waiting import Check

MANIFEST = "bot.toml"
MAX_MIB = 512
MAX_FILES = 50_000
_MAX_PATH = 1000
_MAX_NAME = 255
_MAX_INDEX = 32 << 20
_BLOCK = 1 << 20
_BINARY_DATE, _TEXT_DATE = 1_500_000_000, 1_600_000_000
"""Of the copies, so that make takes what was compiled on the author's machine for out of date."""
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta/history")
"""A folder that has one of these files is an environment, unless it also has the bot.toml."""
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    NotImplementedError,
    ValueError,
)


class BadSource(Exception):
    """Its words follow the bot's name. They go to its author, so they hold no path of ours."""

    def __init__(self, words: str, log: bytes = b"") -> None:
        super().__init__(words)
        self.log = log


class _Entry(NamedTuple):
    path: PurePosixPath
    kind: int
    """The type of file, as `stat.S_IFMT` gives it."""
    size: int
    open: Callable[[], IO[bytes]]


class Contents:
    def __init__(self, entries: list[_Entry], environments: Iterable[PurePosixPath] = ()) -> None:
        top = _top(entries).parts
        self.environments = sorted(
            PurePosixPath(*each.parts[len(top) :])
            for each in environments
            if each.parts[: len(top)] == top
        )
        """The Python and conda environments that are left out."""
        stores = {each.path.parts[:-1] for each in entries if each.path.name == STORE}
        self._files: dict[PurePosixPath, _Entry] = {}
        self._folders = {PurePosixPath()}
        for entry in entries:
            parts = entry.path.parts
            # Results change with every game, and a run must never open its store's files.
            is_result = any(p in OWN_NAMES and parts[:n] in stores for n, p in enumerate(parts))
            if parts[: len(top)] == top and not is_result:
                self._add(entry._replace(path=PurePosixPath(*parts[len(top) :])))
        if both := self._folders & self._files.keys():
            raise BadSource(f"has {_shown(min(both))} in its source as a file and as a folder")
        if sum(each.size for each in self._files.values()) > MAX_MIB << 20:
            raise _too_large((str(path), each.size) for path, each in self._files.items())

    @property
    def remark(self) -> str:
        """Tells the author what was left out. It is empty if nothing was."""
        names = ", ".join(_shown(f"{each}/") for each in self.environments[:10])
        return names and f"Left out, because an environment works only where it was made: {names}"

    def version(self, check: Check, copy_to: Path | None = None) -> str:
        """A hash of the files' names and bytes, whatever their dates, modes and order."""
        for folder in sorted(self._folders) if copy_to else ():
            Path(copy_to or "", folder).mkdir(exist_ok=True)
        whole = hashlib.sha256()
        for path, entry in sorted(self._files.items()):
            digest, date = hashlib.sha256(), _TEXT_DATE
            with open(copy_to / path if copy_to else os.devnull, "wb") as copy:
                for block in _blocks(entry):
                    check()
                    digest.update(block)
                    copy.write(block)
                    if b"\0" in block:
                        date = _BINARY_DATE
            if copy_to:
                (copy_to / path).chmod(0o755)  # many zips have no run bits
                os.utime(copy_to / path, (date, date))
            whole.update(os.fsencode(path) + b"\0" + digest.digest())
        return whole.hexdigest()

    def pack(self, path: Path, check: Check) -> None:
        """As a tar of the unmended files. A zip cannot hold every name that a folder can."""
        with tarfile.open(path, "w") as archive:
            for folder in sorted(self._folders - {PurePosixPath()}):
                info = tarfile.TarInfo(str(folder))
                info.type = tarfile.DIRTYPE
                archive.addfile(info)
            for name, entry in sorted(self._files.items()):
                check()
                info = tarfile.TarInfo(str(name))
                info.size = entry.size
                with entry.open() as file:
                    archive.addfile(info, file)

    def files(self) -> Iterator[tuple[PurePosixPath, bytes]]:
        return ((path, b"".join(_blocks(entry))) for path, entry in sorted(self._files.items()))

    def manifest(self) -> bytes:
        entry = next(each for path, each in self._files.items() if str(path).lower() == MANIFEST)
        if entry.size > _BLOCK:
            raise BadSource(f"has a {MANIFEST} of over 1 MiB")
        return b"".join(_blocks(entry))

    def _add(self, entry: _Entry) -> None:
        path = entry.path
        self._folders.update(takewhile(lambda each: each not in self._folders, path.parents))
        if entry.kind == stat.S_IFDIR:
            self._folders.add(path)
        elif entry.kind != stat.S_IFREG:
            kind = "link" if entry.kind == stat.S_IFLNK else "special file"
            raise BadSource(f"has a {kind} in its source, {_shown(path)}; only files are taken")
        elif self._files.setdefault(path, entry) is not entry:
            raise BadSource(f"has {_shown(path)} twice in its source")
        # A zip need not list its folders, so few entries can stand for very many.
        if len(self._files) + len(self._folders) - 1 > MAX_FILES:
            raise _too_many()


@contextmanager
def opened(
    source: str,
    packed: bool = False,
    played_as: str | None = None,
    leaves_out: Callable[[Path], bool] = lambda _: False,
) -> Iterator[Contents]:
    """Raises BadSource, as do the methods of what it gives.

    `packed` is for what `pack` wrote. `leaves_out` is asked about each path of a folder.
    `played_as` is the version under which the source has stored games. Earlier releases took
    environments in, and a source that played with one keeps it, so that it stays the same bot.
    """
    if not source:
        raise BadSource("has no source: nothing was handed in")
    with ExitStack() as exits:

        def read(environments: set[PurePosixPath] | None) -> Contents:
            """Environments are left out and added to the set, if there is one."""
            with _reading(source):
                if (path := _zip_within(Path(source))).is_dir():
                    found = _in_folder(path, leaves_out, environments)
                else:
                    found = _in_tar(path, exits) if packed else _in_zip(path, exits, environments)
                entries = list(islice(found, MAX_FILES + 1))
            if len(entries) > MAX_FILES:
                raise _too_many()
            return Contents(entries, environments or ())

        contents = read(set())
        if contents.environments and played_as and contents.version(lambda: None) != played_as:
            with suppress(BadSource):
                if (whole := read(None)).version(lambda: None) == played_as:
                    contents = whole
        yield contents


def _zip_within(path: Path) -> Path:
    """A course's site may give each student a folder, with nothing but the upload in it."""
    inside = [each for each in path.iterdir() if not is_clutter(each.name)] if path.is_dir() else []
    if len(inside) == 1 and inside[0].suffix.lower() == ".zip" and not inside[0].is_symlink():
        return inside[0]
    return path


def _in_folder(
    top: Path, leaves_out: Callable[[Path], bool], environments: set[PurePosixPath] | None
) -> Iterator[_Entry]:
    folders = [top]
    for folder in folders:
        for path in sorted(folder.iterdir()):
            if is_clutter(path.name):
                continue
            status, name = path.lstat(), _checked(str(path.relative_to(top)))
            kind = stat.S_IFMT(status.st_mode)
            if environments is not None and kind != stat.S_IFREG and _is_environment(path):
                environments.add(name)
            elif not leaves_out(path):
                yield _Entry(name, kind, status.st_size, partial(_open_file, path))
                if kind == stat.S_IFDIR:
                    folders.append(path)


def _is_environment(folder: Path) -> bool:
    is_marked = any(os.path.isfile(folder / mark) for mark in _ENVIRONMENT_MARKS)
    return is_marked and MANIFEST not in map(str.lower, os.listdir(folder))


def _open_file(path: Path) -> IO[bytes]:
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")


def _in_tar(path: Path, exits: ExitStack) -> Iterator[_Entry]:
    archive = exits.enter_context(tarfile.TarFile(path))
    for info in archive:
        kind = stat.S_IFDIR if info.isdir() else stat.S_IFREG if info.isreg() else stat.S_IFLNK
        read = cast(Callable[[], IO[bytes]], partial(archive.extractfile, info))
        yield _Entry(_checked(info.name), kind, info.size, read)


class _ZipBytes(io.BufferedReader):
    """zipfile reads a whole index at once, and takes many times its size in memory for it."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _MAX_INDEX:
            raise _too_many()
        return super().read(size)


def _in_zip(
    path: Path, exits: ExitStack, environments: set[PurePosixPath] | None
) -> Iterator[_Entry]:
    status = path.stat()
    if status.st_size > MAX_MIB << 20:
        raise _too_large()
    file = (
        exits.enter_context(_ZipBytes(pieces.opened(path)))
        if stat.S_ISREG(status.st_mode)
        else None
    )
    if file is None or not zipfile.is_zipfile(file):
        raise BadSource(f"has a source, {_shown(path.name)}, that is not a zip, or is cut short")
    archive = exits.enter_context(zipfile.ZipFile(file))
    named = [(_name_of(info).replace("\\", "/"), info) for info in archive.infolist()]
    named = [(name, info) for name, info in named if not any(map(is_clutter, name.split("/")))]
    marked = set() if environments is None else _environments_among([name for name, _ in named])
    for name, info in named:
        if not name.strip("/"):
            continue
        if environments is not None and marked:
            folders = accumulate(f"{part}/" for part in name[:_MAX_PATH].split("/"))
            if around := next(filter(marked.__contains__, folders), None):
                environments.add(_checked(around))
                continue
        if info.flag_bits & _ENCRYPTED:
            raise BadSource("has a zip that needs a password")
        # zipfile puts no bound on what a block of the other methods unpacks to.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadSource("has a zip with an unusual compression; use the ordinary one, Deflate")
        kind = stat.S_IFDIR if name.endswith("/") else stat.S_IFMT(info.external_attr >> 16)
        yield _Entry(
            _checked(name), kind or stat.S_IFREG, info.file_size, partial(archive.open, info)
        )


def _environments_among(names: list[str]) -> set[str]:
    """The folders of a zip that are environments. Each name ends in a slash."""
    marked = {
        name.removesuffix(mark)
        for name in names
        for mark in _ENVIRONMENT_MARKS
        if name.endswith(f"/{mark}")
    }
    return marked - {n[: -len(MANIFEST)] for n in names if n.lower().endswith(f"/{MANIFEST}")}


def _name_of(info: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so. Windows writes the format's own code page."""
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeDecodeError):
            return info.orig_filename.encode("cp437").decode()
    return info.filename


def _checked(name: str) -> PurePosixPath:
    path = PurePosixPath(unicodedata.normalize("NFC", name))
    if path.is_absolute() or ".." in path.parts or re.match("[A-Za-z]:/", name) or "\0" in name:
        raise BadSource(f"has a path that leads out of its source, {_shown(name)}")
    encoded = os.fsencode(path)
    if len(encoded) > _MAX_PATH or max(map(len, encoded.split(b"/"))) > _MAX_NAME:
        raise BadSource(f"has a path in its source that is too long, {_shown(name)}")
    return path


def _top(entries: list[_Entry]) -> PurePosixPath:
    """The folder of the outermost bot.toml, since people zip a folder as often as its files."""
    paths = [each.path for each in entries if each.kind != stat.S_IFDIR]
    found = sorted(path for path in paths if path.name.lower() == MANIFEST)
    if not found:
        near = [p for p in paths if p.name.lower().startswith(MANIFEST) or p.suffix == ".zip"]
        hint = f", only {_shown(near[0])}" if near else ""
        raise BadSource(f"has no {MANIFEST} in its source{hint}")
    depth = min(len(path.parts) for path in found)
    first, *others = (path for path in found if len(path.parts) == depth)
    if others:
        raise BadSource(f"has two bots in its source, {_shown(first)} and {_shown(others[0])}")
    return first.parent


def _blocks(entry: _Entry) -> Iterator[bytes]:
    with _reading(entry.path), entry.open() as file:
        if entry.size <= _BLOCK:
            yield _with_unix_lines(entry.path, file.read(_BLOCK))
        else:
            yield from islice(iter(partial(file.read, _BLOCK), b""), entry.size // _BLOCK + 1)


def _with_unix_lines(path: PurePosixPath, data: bytes) -> bytes:
    """A script that was saved on Windows would not start. Any other file stays as it is."""
    text = data.removeprefix(codecs.BOM_UTF8)
    if (text.startswith(b"#!") or path.suffix == ".sh") and b"\0" not in text:
        return text.replace(b"\r\n", b"\n")
    return data


@contextmanager
def _reading(path: str | PurePosixPath) -> Iterator[None]:
    name = _shown(os.path.basename(path))
    try:
        yield
    except FileNotFoundError:
        raise BadSource(f"has no source: {name} is not there") from None
    except OSError as error:
        raise BadSource(f"has a source that cannot be read, at {name}: {error.strerror}") from None
    except _DAMAGE as error:
        raise BadSource(f"has a damaged zip: {str(error)[:200] or 'it is cut short'}") from None


def _too_large(files: Iterable[tuple[str, int]] = ()) -> BadSource:
    largest = (parts := largest_parts(files)) and f"; its largest parts are {printable(parts)}"
    return BadSource(f"has a source of over {MAX_MIB} MiB, which is the limit{largest}")


def _too_many() -> BadSource:
    return BadSource(f"has a source of over {MAX_FILES:,} files and folders, which is the limit")


def _shown(path: object) -> str:
    return repr(str(path)[:120])
