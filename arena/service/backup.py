"""The steps by which a running service is copied to a folder that can be served as it is."""

import os
import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.errors import BadInput
from arena.runner.recorder import rewrite_derived_files
from arena.service.folder import ServiceFolder
from arena.storage import store as stores
from arena.storage.folder import OWN_NAMES


@contextmanager
def whole_copy(folder: ServiceFolder, out: Path) -> Iterator[Path]:
    """Gives an empty folder to fill. It then becomes `out`, which is whole or else not there."""
    if os.path.lexists(out):
        raise BadInput(f"{out} is there already; name a new folder")
    if out.resolve().is_relative_to(folder.path.resolve()):
        raise BadInput(f"{out} is within the {folder.noun}; name a folder outside it")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        (copy := Path(scratch, folder.noun).absolute()).mkdir(0o700)
        yield copy
        os.sync()
        copy.rename(out)


def copy_store(results: Path, to: Path) -> int:
    """Copies the store, writes the files that derive from it, and returns its number of games."""
    if not stores.has_event(results):
        return 0
    to.mkdir(parents=True, exist_ok=True)
    with stores.reading(results) as store:
        store.copy_to(to)
    with stores.writing(to) as store:
        rewrite_derived_files(store)
        return store.count_after(0)


def copy_files(
    source: Path, to: Path, events: Container[Path] = (), copied: Iterable[str] = ()
) -> None:
    """The settings, the logs, and whatever else is kept there.

    At the top, and in the folders of `events`, it leaves out stores and the patterns in `copied`.
    """
    is_no_file = shutil.ignore_patterns(*(OWN_NAMES - {"logs"}), *copied)

    def copy_file(path: str, target: str) -> None:
        with suppress(FileNotFoundError):  # an annulment has moved this log
            shutil.copy2(path, target)

    def left_out(parent: str, names: list[str]) -> set[str]:
        is_ours = Path(parent) == source or Path(parent) in events
        return is_no_file(parent, names) if is_ours else set()

    shutil.copytree(source, to, True, left_out, copy_file, dirs_exist_ok=True)
