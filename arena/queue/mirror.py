"""The queue's copy of a repository. It keeps every commit that a test needs, pushed or not."""

import fcntl
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Self

from arena.builds.compiling import time_limit
from arena.builds.git import Git
from arena.builds.hashes import hash_of
from arena.errors import BadInput, CannotRun
from arena.queue.folder import QueueFolder

_GIT_SECONDS = 800
_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


def check_reachable(repo: str) -> None:
    """Raises CannotRun."""
    _git(f"cannot read the repository {without_password(repo)}").run("/", "ls-remote", "--", repo)


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


@dataclass(frozen=True)
class Mirror:
    repo: str
    """The URL or the path that it copies."""
    path: Path

    @classmethod
    def of(cls, folder: QueueFolder, repo: str) -> Self:
        return cls(repo, folder.repos / f"{hash_of(_place_of(repo))[:16]}.git")

    @property
    def key(self) -> str:
        return self.path.stem

    @property
    def name(self) -> str:
        return without_password(self.repo)

    def is_of(self, repo: str) -> bool:
        return _place_of(repo) == _place_of(self.repo)

    def fetch(self) -> None:
        """Raises CannotRun."""
        git = _git(f"the queue cannot read {self.name}")
        with self._locked():
            if self.path.exists():
                git.run(self.path, "remote", "set-url", "--", "origin", self.repo)
                git.run(self.path, "fetch", "-q", "--prune", "origin", *_BRANCHES_AND_TAGS)
                return
            with TemporaryDirectory(dir=self.path.parent, prefix=".") as scratch:
                git.run(scratch, "clone", "-q", "--bare", "--no-local", "--", self.repo, "copy")
                os.rename(Path(scratch, "copy"), self.path)

    def first_known(self, commits: Sequence[str]) -> str | None:
        if not self.path.exists():
            return None
        asked = "".join(f"{commit}\n" for commit in commits).encode()
        known = self._git.run(self.path, "cat-file", "--batch-check", stdin=asked)
        return next(iter(re.findall(r"^(\w+) commit ", known, re.M)), None)

    def commit_of(self, ref: str) -> str:
        """Raises BadInput."""
        if ref.startswith("-") or not (commit := self._git.commit(str(self.path), ref)):
            raise BadInput(f"{self.name} has no branch, tag or commit {ref[:100]!r}")
        return commit

    def subject(self, commit: str) -> str:
        return self._git.subject(str(self.path), commit)

    def file(self, commit: str, path: str) -> bytes | None:
        folder, name = os.path.split(path)
        return self._git.file(str(self.path), commit, folder or ".", name.lower())

    def receive(self, pack: IO[bytes]) -> None:
        """Takes in a member's commits. They count for nothing until `keep` has checked them."""
        with self._locked():
            _git("the commits did not arrive whole").run(
                self.path, "index-pack", "--stdin", "--strict", stdin=pack
            )

    def keep(self, commit: str) -> None:
        """Keeps the commit for good, whatever becomes of its branch.

        Raises BadInput unless it is the repository's own, or builds on one that is.
        """
        git, path = self._git, self.path
        if not self.first_known([commit]):
            raise BadInput(f"the queue does not have commit {commit} of {self.name}")
        with self._locked():
            count = ("rev-list", "--count", commit)
            if git.run(path, *count) == git.run(path, *count, "--not", "--branches", "--tags"):
                raise BadInput(f"commit {commit} shares no history with {self.name}")
            git.run(path, "update-ref", f"refs/tests/{commit}", commit)

    def copy_to(self, folder: Path) -> None:
        with self._locked():
            words = ("clone", "-q", "--mirror", "--no-local", "--", str(self.path))
            self._git.run(folder, *words, self.path.name)
        origin = self._git.run(self.path, "config", "remote.origin.url")
        self._git.run(folder / self.path.name, "remote", "set-url", "--", "origin", origin)

    @property
    def _git(self) -> Git:
        return _git(f"the queue cannot use its copy of {self.name}")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.path.parent.mkdir(exist_ok=True)
        with open(self.path.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def _place_of(repo: str) -> str:
    """The same for a repository's SSH and HTTPS addresses."""
    bare = re.sub(r"^([a-z+]+://)?([^/]*@)?", "", repo.strip()).rstrip("/").removesuffix(".git")
    return re.sub(r"^([^/:]+):(?!\d+/)/?", r"\1/", bare).rstrip("/")


def _git(problem: str) -> Git:
    late = time_limit(_GIT_SECONDS, "the queue's limit", lambda: None)

    def check() -> None:
        if words := late():
            raise CannotRun(f"{problem}: git {words}")

    # What has been acknowledged must survive a power cut, and git does not sync refs by default.
    return Git(problem, check, ("core.fsync=all",))
