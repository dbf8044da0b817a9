"""Finds a commit, and writes out its files. The user's working tree and index are never touched."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple

from arena.errors import CannotRun
from arena.text import last_lines
from arena.waiting import Check
from referee.processes import tree

WORKING_TREE = "."
"""The ref that stands for the tracked files as they are now. Git allows no ref of this name."""

Input = bytes | IO[bytes]

# A hook sets these, and they would turn our commands on the user's own repository.
_REPOSITORY_VARIABLES = re.compile(
    "GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|.*OBJECT_DIRECTOR.*)"
)
_WHOLE_TREE = ("core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=")
_LFS = (
    "filter.lfs.process=git-lfs filter-process",
    "filter.lfs.required=true",
    "lfs.skipDownloadErrors=false",
)


def environment() -> dict[str, str]:
    kept = {k: text for k, text in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(k)}
    return kept | {"GIT_TERMINAL_PROMPT": "0"}


def wants_lfs() -> bool:
    return os.environ.get("GIT_LFS_SKIP_SMUDGE", "").lower() not in ("1", "true", "yes", "on")


class Logged(NamedTuple):
    commit: str
    date: str
    """When it was committed, in ISO 8601."""
    subject: str


@dataclass(frozen=True)
class Git:
    problem: str
    """How its errors begin."""
    check: Check
    settings: Sequence[str] = ()
    """Git's own, each as `name=value`."""

    def resolve(self, repo: str, ref: str) -> str:
        if os.path.isdir(repo):
            self.run(repo, "rev-parse", "--git-dir")
            if ref == WORKING_TREE:
                return self._commit_working_tree(repo)
            # A checkout made by CI has its other branches only as the remote's.
            if commit := self.commit(repo, ref) or self.commit(repo, f"origin/{ref}"):
                return commit
            raise CannotRun(f"{repo} has no commit {ref!r}; a shallow clone may lack it")
        if re.fullmatch("[0-9a-f]{40}", ref):
            return ref
        listed = self.run("/", "ls-remote", "--", repo)
        commits = {line.split()[-1]: line.split()[0] for line in listed.splitlines()}
        for prefix in ("", "refs/", "refs/tags/", "refs/heads/"):
            if commit := commits.get(f"{prefix}{ref}^{{}}") or commits.get(prefix + ref, ""):
                return commit
        raise CannotRun(f"{repo} has no branch or tag {ref!r}")

    def has_changes(self, repo: str, commit: str) -> bool:
        """Whether the repository is at this commit, with changes that are not committed."""
        at_commit = os.path.isdir(repo) and self.commit(repo, "HEAD") == commit
        return at_commit and bool(self._ask(repo, "--no-optional-locks", "status", "-s", "-uno"))

    def untracked(self, repo: str) -> list[str]:
        """The files and folders that git neither tracks nor ignores."""
        others = ("ls-files", "-z", "--others", "--exclude-standard", "--directory")
        return self._ask(repo, *others, "--no-empty-directory", ":/").split("\0")[:-1]

    def _commit_working_tree(self, repo: str) -> str:
        """A commit of the tracked files as they are now, on no branch. It has the date of HEAD and
        no person's name, so the same changes always give the same commit."""
        head = self.run(repo, "rev-parse", "--verify", "HEAD")
        with TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
            theirs = os.path.join(repo, self.run(repo, "rev-parse", "--git-path", "index"))
            shutil.copy2(theirs, index["GIT_INDEX_FILE"])
            self.run(repo, "-c", "core.splitIndex=false", "add", "--update", env=index)
            tree = self.run(repo, "write-tree", env=index)
        if tree == self.run(repo, "rev-parse", "HEAD^{tree}"):
            return head
        person = {"NAME": "Quarena", "EMAIL": "", "DATE": f"@{self.commit_time(Path(repo))} +0000"}
        env = {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in person.items()}
        words = ("commit-tree", "--no-gpg-sign", "-p", head, "-m", "Work that is not committed")
        return self.run(repo, *words, tree, env=env)

    def subject(self, repo: str, commit: str) -> str:
        """The first line of the commit's message. Empty unless the repository is a local one."""
        words = ("log", "-1", "--no-show-signature", "--format=%s", commit, "--")
        return self._ask(repo, *words)[:200] if os.path.isdir(repo) else ""

    def user_name(self, repo: str) -> str:
        return self._ask(repo if os.path.isdir(repo) else "/", "config", "user.name")

    def history(self, repo: str, old: str, new: str) -> list[Logged]:
        """The commit `old`, and then the line of first parents that ends at `new`, as far as `old`
        lacks them."""
        with self._holding(repo, [old, new], "--filter=tree:0") as local:
            log = ("log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %cI %s")
            listed = self.output(local, *log, "-1", old, "--")
            listed += self.output(local, *log, "--first-parent", "--reverse", f"{old}..{new}", "--")
        lines = listed.decode(errors="replace").split("\0")[:-1]
        return [Logged(*line.split(" ", 2)) for line in lines]

    def commit_time(self, checkout: Path) -> str:
        """In seconds since 1970."""
        return self.run(checkout, "log", "-1", "--no-show-signature", "--format=%ct")

    def file(self, repo: str, commit: str, folder: str, name: str) -> bytes | None:
        """The commit's file of that name in any case, or None if the folder has none."""
        with self._holding(repo, [commit], "--depth=1", "--filter=blob:none") as local:
            listed = self.run(local, "ls-tree", "-z", "--full-tree", commit, "--", f"{folder}/")
            for blob, path in re.findall(r"[0-7]+ blob (\w+)\t([^\0]*)", listed):
                if os.path.basename(path).lower() == name:
                    return self.output(local, "cat-file", "blob", blob)
        return None

    def write_out(self, repo: str, commit: str, folder: Path) -> None:
        """Makes the empty folder a checkout of the commit, without its history.

        A local repository writes the files itself, since only it has its filters, its LFS store,
        its credentials and the way to what a partial clone lacks.
        """
        ours, local = folder / ".git", os.path.isdir(repo)
        theirs = self.run(repo, "rev-parse", "--absolute-git-dir") if local else str(ours)
        # A submodule's relative address starts from where the repository itself came from.
        origin = self._ask(repo, "config", "remote.origin.url") if local else ""
        self._start(folder, commit, origin or repo)
        fetch = ("fetch", "-q", "--depth=1", "--", theirs if local else repo, commit)
        if not local:
            self.run(folder, *fetch)
        self.run(
            folder,
            *_settings(*_WHOLE_TREE, f"core.hooksPath={ours}/hooks"),  # LFS installs hooks
            *(f"--git-dir={theirs}", f"--work-tree={folder}"),
            *("read-tree", "--reset", "-u", "--no-recurse-submodules", commit),
            env={"GIT_INDEX_FILE": str(ours / "index")},
        )
        if local:  # only now is a partial clone sure to have the objects
            self.run(folder, *fetch)
        self.run(folder, "update-ref", "--no-deref", "HEAD", commit)
        self._write_submodules(repo if local else str(folder), Path(theirs), folder)

    @contextmanager
    def _holding(self, repo: str, commits: Sequence[str], *how_much: str) -> Iterator[str]:
        """A folder whose repository has the commits: `repo` itself, unless that is a URL."""
        if os.path.isdir(repo):
            yield repo
            return
        with TemporaryDirectory() as scratch:
            self._start(scratch, commits[0], repo)
            self.run(scratch, "fetch", "-q", *how_much, "origin", *commits)
            yield scratch

    def _start(self, folder: str | Path, commit: str, origin: str) -> None:
        """Makes an empty repository that can hold the commit."""
        self.run(folder, "init", "-q", *(["--object-format=sha256"] if len(commit) == 64 else []))
        self.run(folder, "remote", "add", "--", "origin", origin)

    def _write_submodules(self, repo: str, git_dir: Path, folder: Path) -> None:
        """Each from the user's own copy if that has the commit, which may not be pushed yet."""
        paths = ("config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        for name, path in re.findall(r"submodule\.(.*)\.path\n([^\0]*)", self._ask(folder, *paths)):
            entry = self._ask(folder, "ls-tree", "HEAD", "--", path).split()
            if entry[1:2] != ["commit"] or ".." in name.split("/"):  # git ignores these too
                continue
            top = self._ask(repo, "rev-parse", "--show-toplevel") or repo
            for copy in (Path(top, path, ".git"), git_dir / "modules" / name):
                if self._ask("/", f"--git-dir={copy}", "rev-parse", "--git-dir"):
                    place = str(copy.parent if copy.is_file() else copy)
                    if self.commit(place, entry[2]):
                        self.write_out(place, entry[2], folder / path)
                        self.run(folder, "submodule", "-q", "init", "--", path)
                        break
            else:
                if url := self._ask(repo, "config", f"submodule.{name}.url"):
                    self.run(folder, "config", f"submodule.{name}.url", url)
                update = ("submodule", "-q", "update", "--init", "--recursive", "--", path)
                self.run(folder, *_settings(), *update)

    def commit(self, repo: str, ref: str) -> str:
        found = self._ask(repo, "rev-parse", "-q", "--verify", f"{ref}^{{commit}}")
        return found.rpartition("\n")[2]

    def _ask(self, cwd: str | Path, *words: str) -> str:
        """Returns git's output, or an empty text if git fails."""
        try:
            return self.run(cwd, *words)
        except _Failed:
            return ""

    def run(
        self, cwd: str | Path, *words: str, stdin: Input = b"", env: Mapping[str, str] = {}
    ) -> str:
        return os.fsdecode(self.output(cwd, *words, stdin=stdin, env=env)).removesuffix("\n")

    def output(
        self, cwd: str | Path, *words: str, stdin: Input = b"", env: Mapping[str, str] = {}
    ) -> bytes:
        """Not under a keeper: that has no terminal, on which ssh may ask for a passphrase."""
        settings = [word for each in self.settings for word in ("-c", each)]
        try:
            with _as_file(stdin) as file:
                git = subprocess.Popen(
                    ["git", *settings, *words],
                    cwd=cwd,
                    env=environment() | dict(env),
                    stdin=file,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                )
        except OSError as error:
            raise CannotRun(f"cannot run git: {error.strerror}") from None
        with git:
            try:
                while git.returncode is None:
                    self.check()
                    with suppress(subprocess.TimeoutExpired):
                        output, errors = git.communicate(timeout=0.1)
            except BaseException:
                for pid in (git.pid, *tree.descendants(git.pid)):
                    with suppress(OSError):
                        os.kill(pid, signal.SIGTERM)  # so that git clears up its lock files
                raise
        if git.returncode:
            raise _Failed(f"{self.problem}:\n{last_lines(errors)}")
        return output


class _Failed(CannotRun):
    """Git ran, and exited with an error."""


@contextmanager
def _as_file(given: Input) -> Iterator[IO[bytes] | int]:
    if not isinstance(given, bytes):
        yield given
    elif not given:
        yield subprocess.DEVNULL
    else:
        with TemporaryFile() as file:
            file.write(given)
            file.seek(0)
            yield file


def _settings(*settings: str) -> list[str]:
    """With LFS on, whatever is set up: a pointer must never stand in for a bot's file."""
    return [word for each in (*settings, *_LFS * wants_lfs()) for word in ("-c", each)]
