"""The files of a folder that `arena submit` keeps at home, because git ignores them.

A build has no network, so two kinds of ignored files are sent all the same: vendored packages, and
what bot.toml names.
"""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from arena.builds.contents import MANIFEST, BadSource
from arena.builds.git import environment
from arena.builds.manifest import read_manifest

_PACKAGES = ("vendor", "node_modules")
_END = "\0"
"""Ends each pattern and each path. Without it, pathspec applies a folder's pattern to all that is
in the folder, so that `!lib/` would bring back ignored files which git leaves out."""


class _Patterns(NamedTuple):
    folder: Path
    for_files: GitIgnoreSpec
    for_folders: GitIgnoreSpec


class Ignored:
    """Ask `leaves_out` about a folder before asking about anything in it."""

    def __init__(self, top: Path) -> None:
        self.left_out: list[Path] = []
        self.needed: list[Path] = []
        """The paths that git ignores, and that are sent."""
        self._tracked = _tracked(top)
        self._named: set[Path] = set()
        self._packages: set[Path] = set()
        self._ignored: set[Path] = set()
        self._patterns = {top.parent: _above(top)}
        self._enter(top)

    def leaves_out(self, path: Path) -> bool:
        if not self._packages.isdisjoint(path.parents):
            # Cargo checks that every file of a package is there. npm's .bin holds only links.
            return path.parts[-2:] == ("node_modules", ".bin")
        is_folder = path.is_dir() and not path.is_symlink()
        is_packages = is_folder and path.name in _PACKAGES
        if path.parent in self._ignored or _matches(self._patterns[path.parent], path, is_folder):
            self._ignored.add(path)
            in_needed_folder = any(each in self.needed for each in path.parents)
            if is_packages or path in self._named:
                self.needed += [] if in_needed_folder else [path]
            elif path not in self._tracked and (path.name.startswith(".") or not in_needed_folder):
                self.left_out.append(path)
                return True
        if is_packages:
            self._packages.add(path)
        elif is_folder:
            self._enter(path)
        return False

    def _enter(self, folder: Path) -> None:
        self._patterns[folder] = self._patterns[folder.parent] + _read(folder, ".gitignore")
        for path in folder.iterdir():
            if path.name.lower() == MANIFEST and path.is_file():
                self._named |= _with_parents(_named_by(path))


def _named_by(manifest: Path) -> list[Path]:
    """If there is a build, it makes the program, and any folder that it names is its output."""
    named = [manifest]
    with suppress(BadSource):  # the league says what is wrong with it
        table = read_manifest(manifest.read_bytes())

        def paths(words: list[str]) -> list[Path]:
            parts = [*words, *re.findall(r"[\w./@+-]+", " ".join(words))]
            return [Path(os.path.normpath(manifest.parent / part)) for part in parts]

        program, *arguments = table.command
        for_the_build = filter(os.path.isfile, paths([*table.build]))
        named += paths(arguments)
        named += {*for_the_build} - {*paths([program])} if table.build else paths([program])
    return [*filter(os.path.exists, named)]


def _with_parents(paths: list[Path]) -> set[Path]:
    return {each for path in paths for each in (path, *path.parents)}


def _tracked(top: Path) -> set[Path]:
    """git ignores no file that it tracks, whatever the patterns say."""
    try:
        listed = subprocess.run(
            ["git", "ls-files", "-z"], cwd=top, env=environment(), capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):  # there is no git, or no repository
        return set()
    return _with_parents([top / os.fsdecode(name) for name in listed.stdout.split(b"\0")])


def _above(top: Path) -> list[_Patterns]:
    """The patterns of the repository around `top`, unless they ignore `top` as a whole."""
    root = next((each for each in (top, *top.parents) if os.path.exists(each / ".git")), None)
    if root is None:
        return []
    patterns = _read(root, ".git/info/exclude")
    for inner in reversed([top, *top.parents]):
        if root in inner.parents:
            patterns += _read(inner.parent, ".gitignore")
            if _matches(patterns, inner, is_folder=True):
                return []
    return patterns


def _read(folder: Path, name: str) -> list[_Patterns]:
    if not os.path.isfile(folder / name):
        return []
    for_files, for_folders = [], []
    for line in (folder / name).read_text("utf-8-sig", "surrogateescape").splitlines():
        if pattern := (line := line.rstrip(" ")).removesuffix("/"):
            pattern += ("/*" if pattern.endswith("/**") else "") + _END
            with suppress(ValueError):  # git passes over a malformed pattern too
                GitIgnoreSpec.from_lines([pattern])
                for_folders.append(pattern)
                if not line.endswith("/"):
                    for_files.append(pattern)
    return [_Patterns(folder, *map(GitIgnoreSpec.from_lines, (for_files, for_folders)))]


def _matches(patterns: list[_Patterns], path: Path, is_folder: bool) -> bool:
    """The innermost file that has a pattern for the path itself decides."""
    for folder, for_files, for_folders in reversed(patterns):
        spec = for_folders if is_folder else for_files
        found = spec.check_file(path.relative_to(folder).as_posix() + _END)
        if found.include is not None:
            return found.include
    return False
