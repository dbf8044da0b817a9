"""Bots from git: each commit is fetched and built once, in a cache. No working tree is touched."""

import fcntl
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from arena.errors import CannotRun
from arena.event.identity import Identity
from arena.event.model import Entrant, Event, GitSource
from arena.text import last_lines
from referee.processes.task import run_task

# A hook sets these, and they would turn our commands on the user's own repository.
_REPOSITORY_VARIABLES = re.compile(
    "GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|.*OBJECT_DIRECTOR.*)"
)

Note = Callable[[str], None]


def checked_out(event: Event, recorded: Mapping[str, Identity], note: Note) -> Event:
    """The event with each git bot built, unless a cluster's workers are to do that.

    One that has played keeps its recorded commit.
    """
    prepare = _pin if event.cluster else check_out
    return replace(
        event,
        entrants=tuple(
            prepare(entrant, recorded.get(entrant.name, {}), note) for entrant in event.entrants
        ),
    )


def check_out(entrant: Entrant, recorded: Identity, note: Note) -> Entrant:
    return build(_pin(entrant, recorded, note), note)


def _pin(entrant: Entrant, recorded: Identity, note: Note) -> Entrant:
    source = entrant.git
    if source is None:
        return entrant
    if recorded.get("ref") == source.ref:
        commit: str = recorded["commit"]
        note(f"{entrant.name} is commit {commit[:12]}, as recorded with the stored games")
    else:
        commit = _resolve(source)
        note(f"{entrant.name} is commit {commit[:12]}" + _uncommitted(source, commit))
    return replace(entrant, git=replace(source, commit=commit))


def build(entrant: Entrant, note: Note) -> Entrant:
    """With the paths of its checkout, if it is a git bot. Its commit must be known."""
    if entrant.git is None:
        return entrant
    folder = _built(entrant.git, entrant.name, note)
    program = entrant.player.program
    cwd = os.path.normpath(folder / entrant.cwd)
    word, *arguments = program.command
    command = (os.path.normpath(os.path.join(cwd, word)) if "/" in word else word, *arguments)
    if sandbox := program.sandbox:
        sandbox = replace(sandbox, readable=(*sandbox.readable, str(folder)))
    program = replace(program, command=command, cwd=cwd, sandbox=sandbox)
    return replace(entrant, player=replace(entrant.player, program=program))


def _resolve(source: GitSource) -> str:
    if os.path.isdir(source.repo):
        # A checkout made by CI has its other branches only as the remote's.
        for ref in (source.ref, f"origin/{source.ref}"):
            asked = _run(["rev-parse", "-q", "--verify", f"{ref}^{{commit}}"], source.repo)
            if asked.returncode == 0:
                return asked.stdout.decode().split()[-1]
        _git(["rev-parse", "--git-dir"], source.repo, f"cannot read the repository {source.repo}")
        raise CannotRun(f"{source.repo} has no commit {source.ref!r}; a shallow clone may lack it")
    if re.fullmatch("[0-9a-f]{40}", source.ref):
        return source.ref
    listed = _git(
        ["ls-remote", "--", source.repo], "/", f"cannot read the repository {source.repo}"
    )
    commits = {line.split()[-1]: line.split()[0] for line in listed.splitlines()}
    for prefix in ("", "refs/", "refs/tags/", "refs/heads/"):
        if commit := commits.get(f"{prefix}{source.ref}^{{}}") or commits.get(prefix + source.ref):
            return commit
    raise CannotRun(f"{source.repo} has no branch or tag {source.ref!r}")


def _uncommitted(source: GitSource, commit: str) -> str:
    if (
        os.path.isdir(source.repo)
        and _run(["rev-parse", "HEAD"], source.repo).stdout.strip() == commit.encode()
    ):
        status = _run(["--no-optional-locks", "status", "--porcelain", "-uno"], source.repo)
        if status.returncode == 0 and status.stdout:
            return ", without the changes that are not committed"
    return ""


def _built(source: GitSource, name: str, note: Note) -> Path:
    """Builds in the final place, since builds record their paths. A marker says it is whole."""
    recipe = hashlib.sha256(json.dumps(source.build).encode()).hexdigest()[:8]
    folder = _cache() / f"{source.commit}-{recipe}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    done = folder.with_suffix(".done")
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if done.exists() and folder.exists():
            return folder
        done.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        _fetch(source, folder)
        if source.build:
            shown = (
                source.build[2] if source.build[:2] == ("sh", "-c") else shlex.join(source.build)
            )
            note(f"Building {name}: {shown}")
            failure, output = run_task(source.build, str(folder), _environment())
            if failure:
                raise CannotRun(
                    f"the build of {name} (commit {source.commit}) {failure}: {shown}\n"
                    f"    in {folder}\n{last_lines(output, 40)}"
                )
        done.touch()
    return folder


def _fetch(source: GitSource, folder: Path) -> None:
    assert source.commit
    problem = f"cannot fetch commit {source.commit} from {source.repo}"
    repo = origin = source.repo
    if os.path.isdir(repo):
        repo = _git(["rev-parse", "--absolute-git-dir"], repo, problem).strip()
        # A submodule's relative address starts from where the repository itself came from.
        remote = _run(["config", "remote.origin.url"], source.repo)
        origin = os.fsdecode(remote.stdout).strip() or source.repo
    _git(["init", "-q", *["--object-format=sha256"] * (len(source.commit) == 64)], folder, problem)
    _git(["fetch", "-q", "--depth=1", "--", repo, source.commit], folder, problem)
    _git(["checkout", "-q", "--detach", source.commit], folder, problem)
    if (folder / ".gitmodules").exists():
        _git(["remote", "add", "--", "origin", origin], folder, problem)
        _git(["submodule", "-q", "update", "--init", "--recursive"], folder, problem)


def _cache() -> Path:
    if chosen := os.environ.get("ARENA_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "quarena").absolute()


def _git(arguments: list[str], cwd: str | Path, problem: str) -> str:
    done = _run(arguments, cwd)
    if done.returncode:
        raise CannotRun(f"{problem}:\n{last_lines(done.stderr)}")
    return os.fsdecode(done.stdout)


def _run(arguments: list[str], cwd: str | Path) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=cwd,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError as error:
        raise CannotRun(f"cannot run git: {error.strerror}") from None


def _environment() -> dict[str, str]:
    kept = {k: text for k, text in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(k)}
    return kept | {"GIT_TERMINAL_PROMPT": "0"}
