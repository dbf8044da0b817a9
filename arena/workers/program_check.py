"""A worker's check that the bots of an order are still the programs that the event began with."""

from collections.abc import Sequence
from pathlib import Path

from arena.builds.cache import intact_seal
from arena.builds.hashes import file_hash, file_stamp
from arena.model.expected import Change, Expected, ExpectedFile, Stamp

_LOST = Change("lost its build, since the cache was emptied or changed", is_the_cache=True)


class ProgramCheck:
    """It looks only at files' stamps, until one of those changes."""

    def __init__(self) -> None:
        self._stamps: dict[ExpectedFile, Stamp] = {}
        """Of files that were written again with the same contents."""

    def change(
        self, expected: Expected, launches: Sequence[str | None] = (), thorough: bool = False
    ) -> Change | None:
        """`launches` has the version that each new process of the bot gave, if it gave one. A
        cached build may have many files, which are looked at only if `thorough`."""
        for path, stamp in expected.markers:
            if stamp is None or file_stamp(path) != stamp:
                return _LOST
        if thorough and expected.sealed and not intact_seal(Path(expected.sealed)):
            return _LOST
        for file in expected.files:
            stamp = file_stamp(file.path)
            if stamp is None or stamp != self._stamps.get(file, file.stamp):
                if file_hash(file.path) != file.hash:
                    return Change(
                        f"is no longer the same program: the file {file.name} has changed"
                    )
                self._stamps[file] = stamp
        for version in launches:
            if None not in (version, expected.version) and version != expected.version:
                words = f"its version was {expected.version!r} and is now {version!r}"
                return Change(f"is no longer the same program: {words}")
        return None

    @property
    def rewritten_count(self) -> int:
        """A file counts only the first time, since some bots write their own at every start."""
        return len(self._stamps)
