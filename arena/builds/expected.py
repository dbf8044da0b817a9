"""What a worker must find unchanged, before and after a game, for that game to count."""

from pathlib import Path

from arena.builds.cache import seal_path
from arena.builds.hashes import file_hash, file_stamp
from arena.builds.program_files import program_files
from arena.config.event import Entrant
from arena.model.expected import Expected, ExpectedFile
from arena.model.facts import Identity


def expected_of(entrant: Entrant, identity: Identity, folder: Path) -> Expected:
    """`identity` is the one that was just read from these files, and `folder` the event file's."""
    files, hashes = [], identity["files"]
    for paths, known in zip(
        program_files(entrant, folder), (hashes["command"], hashes["files"]), strict=True
    ):
        for name in known.keys() & paths.keys():
            stamp = file_stamp(path := paths[name])
            is_same = file_hash(path) == known[name]
            files.append(ExpectedFile(name, str(path), known[name], stamp if is_same else None))
    if not (made := entrant.build) or made.failure:
        return Expected(tuple(files))
    marks = [seal_path(made.cached), *([made.copy.lock_path] if made.copy else [])]
    markers = tuple((str(each), file_stamp(each)) for each in marks)
    return Expected(tuple(files), markers=markers, sealed="" if made.copy else str(made.cached))
