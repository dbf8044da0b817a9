"""Finds a commit, and writes out its files. The user's working tree and index are never touched."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.errors import CannotRun
from arena.text import last_lines
from arena.waiting import Check
from referee.processes import tree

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


@dataclass(frozen=True)
class Git:
    problem: str
    """How its errors begin."""
    check: Check

    def resolve(self, repo: str, ref: str) -> str:
        if os.path.isdir(repo):
            self._run(repo, "rev-parse", "--git-dir")
            # A checkout made by CI has its other branches only as the remote's.
            if commit := self._commit(repo, ref) or self._commit(repo, f"origin/{ref}"):
                return commit
            raise CannotRun(f"{repo} has no commit {ref!r}; a shallow clone may lack it")
        if re.fullmatch("[0-9a-f]{40}", ref):
            return ref
        listed = self._run("/", "ls-remote", "--", repo)
        commits = {line.split()[-1]: line.split()[0] for line in listed.splitlines()}
        for prefix in ("", "refs/", "refs/tags/", "refs/heads/"):
            if commit := commits.get(f"{prefix}{ref}^{{}}") or commits.get(prefix + ref, ""):
                return commit
        raise CannotRun(f"{repo} has no branch or tag {ref!r}")

    def has_changes(self, repo: str, commit: str) -> bool:
        """Whether the repository is at this commit, with changes that are not committed."""
        at_commit = os.path.isdir(repo) and self._commit(repo, "HEAD") == commit
        return at_commit and bool(self._ask(repo, "--no-optional-locks", "status", "-s", "-uno"))

    def commit_time(self, checkout: Path) -> str:
        """In seconds since 1970."""
        return self._run(checkout, "log", "-1", "--no-show-signature", "--format=%ct")

    def file(self, repo: str, commit: str, folder: str, name: str) -> bytes | None:
        """The commit's file of that name in any case, or None if the folder has none."""
        with TemporaryDirectory() as scratch:
            if not os.path.isdir(repo):
                self._start(scratch, commit, repo)
                self._run(
                    scratch, "fetch", "-q", "--depth=1", "--filter=blob:none", "origin", commit
                )
                repo = scratch
            listed = self._run(repo, "ls-tree", "-z", "--full-tree", commit, "--", f"{folder}/")
            for blob, path in re.findall(r"[0-7]+ blob (\w+)\t([^\0]*)", listed):
                if os.path.basename(path).lower() == name:
                    return self._output(repo, "cat-file", "blob", blob)
        return None

    def write_out(self, repo: str, commit: str, folder: Path) -> None:
        """Makes the empty folder a checkout of the commit, without its history.

        A local repository writes the files itself, since only it has its filters, its LFS store,
        its credentials and the way to what a partial clone lacks.
        """
        ours, local = folder / ".git", os.path.isdir(repo)
        theirs = self._run(repo, "rev-parse", "--absolute-git-dir") if local else str(ours)
        # A submodule's relative address starts from where the repository itself came from.
        origin = self._ask(repo, "config", "remote.origin.url") if local else ""
        self._start(folder, commit, origin or repo)
        fetch = ("fetch", "-q", "--depth=1", "--", theirs if local else repo, commit)
        if not local:
            self._run(folder, *fetch)
        self._run(
            folder,
            *_settings(*_WHOLE_TREE, f"core.hooksPath={ours}/hooks"),  # LFS installs hooks
            *(f"--git-dir={theirs}", f"--work-tree={folder}"),
            *("read-tree", "--reset", "-u", "--no-recurse-submodules", commit),
            GIT_INDEX_FILE=str(ours / "index"),
        )
        if local:  # only now is a partial clone sure to have the objects
            self._run(folder, *fetch)
        self._run(folder, "update-ref", "--no-deref", "HEAD", commit)
        self._write_submodules(repo if local else str(folder), Path(theirs), folder)

    def _start(self, folder: str | Path, commit: str, origin: str) -> None:
        """Makes an empty repository that can hold the commit."""
        self._run(folder, "init", "-q", *(["--object-format=sha256"] if len(commit) == 64 else []))
        self._run(folder, "remote", "add", "--", "origin", origin)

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
                    if self._commit(place, entry[2]):
                        self.write_out(place, entry[2], folder / path)
                        self._run(folder, "submodule", "-q", "init", "--", path)
                        break
            else:
                if url := self._ask(repo, "config", f"submodule.{name}.url"):
                    self._run(folder, "config", f"submodule.{name}.url", url)
                update = ("submodule", "-q", "update", "--init", "--recursive", "--", path)
                self._run(folder, *_settings(), *update)

    def _commit(self, repo: str, ref: str) -> str:
        found = self._ask(repo, "rev-parse", "-q", "--verify", f"{ref}^{{commit}}")
        return found.rpartition("\n")[2]

    def _ask(self, cwd: str | Path, *words: str) -> str:
        """Returns git's output, or an empty text if git fails."""
        try:
            return self._run(cwd, *words)
        except _Failed:
            return ""

    def _run(self, cwd: str | Path, *words: str, **variables: str) -> str:
        return os.fsdecode(self._output(cwd, *words, **variables)).removesuffix("\n")

    def _output(self, cwd: str | Path, *words: str, **variables: str) -> bytes:
        """Not under a keeper: that has no terminal, on which ssh may ask for a passphrase."""
        pipe, env = subprocess.PIPE, environment() | variables
        try:
            git = subprocess.Popen(
                ["git", *words],
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=pipe,
                stderr=pipe,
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


def _settings(*settings: str) -> list[str]:
    """With LFS on, whatever is set up: a pointer must never stand in for a bot's file."""
    return [word for each in (*settings, *_LFS * wants_lfs()) for word in ("-c", each)]
