"""Which commit a bot from git is, when an event begins and when it resumes."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from tempfile import NamedTemporaryFile

from arena import log
from arena.builds import cache
from arena.builds.compiling import time_limit
from arena.builds.contents import MANIFEST, BadSource
from arena.builds.git import WORKING_TREE, Git
from arena.builds.manifest import read_manifest
from arena.config.entrants import engine_mistakes
from arena.config.event import Build, Entrant, Event, GitSource
from arena.errors import BadInput, CannotRun
from arena.model.facts import Identity
from arena.waiting import Check


def with_commits(event: Event, recorded: Mapping[str, Identity], check: Check) -> list[Entrant]:
    """A tournament goes on with the commits that it began with. A test says something of the refs
    that it is given, so it raises BadInput if one has moved."""
    if not event.is_test:
        return [pinned(each, recorded.get(each.name), check) for each in event.entrants]
    entrants = [
        pinned(each, recorded.get(each.name), check, follows_ref=True) for each in event.entrants
    ]
    moved, remedies = [], []
    for name, source in ((each.name, each.git) for each in entrants if each.git):
        was = recorded.get(name)
        if was and was["commit"] not in (None, source.commit):
            is_commit = (source.commit or "").startswith(source.ref)
            now = "is now given as" if is_commit else f"{source.ref} is now"
            moved.append(
                f"    {name} played them as commit {was['commit']}, "
                f"and {now} commit {source.commit}\n"
            )
            if not event.flags:
                remedies.append(f'give {name} ref = "{was["commit"]}"')
            elif is_commit:
                remedies.append(f"write {was['commit']} in place of {source.ref}")
            else:
                remedies.append(
                    f"write git:{source.ref}={was['commit']} in place of git:{source.ref}"
                )
    if moved:
        raise BadInput(
            f"the stored games were played by another commit:\n{''.join(moved)}"
            "To start a new test, give another --out.\n"
            f"To continue the old test, {', and '.join(dict.fromkeys(remedies))}."
        )
    return entrants


def pinned(
    entrant: Entrant, recorded: Identity | None, check: Check, follows_ref: bool = False
) -> Entrant:
    """The bot, held to the source or the commit with which it has played, if it has. With
    `follows_ref`, its ref is looked up all the same.

    A bot from git gets what its bot.toml says, or a build with a `failure` if that is unusable.
    """
    if entrant.source and recorded and (version := recorded["source"]):
        return replace(entrant, source=replace(entrant.source, played_as=version))
    source = entrant.git
    if source is None:
        return entrant
    played = recorded and recorded["ref"] == source.ref and not follows_ref and recorded["commit"]
    if commit := played or "":
        _say_commit(entrant.name, commit, ", as recorded with the stored games")
    else:
        commit = commit_of(entrant.name, source, check)
    files = recorded["files"]["command"] if recorded and recorded["commit"] == commit else {}
    source = replace(source, commit=commit, played_files=files)
    try:
        return _as_its_commit_says(replace(entrant, git=source), source, check)
    except BadSource as error:
        return replace(entrant, git=source, build=Build(failure=str(error)))


def commit_of(name: str, source: GitSource, check: Check) -> str:
    """Looks up the ref of that bot, and says what it found. Raises CannotRun."""
    git, remark = git_for(f"cannot read the repository {source.repo}", source, check), ""
    with log.announced(f"Looking up {source.ref} in {source.repo}"):
        commit = git.resolve(source.repo, source.ref)
        if source.ref == WORKING_TREE and (left_out := git.untracked(source.repo)):
            listed = ", ".join(left_out[:5]) + (", ..." if left_out[5:] else "")
            remark = f", without what git does not track: {listed}"
        elif git.has_changes(source.repo, commit):
            remark = ", without the changes that are not committed"
    _say_commit(name, commit, remark)
    return commit


def _say_commit(name: str, commit: str, remark: str) -> None:
    log.info("commit", f"{name} is commit {commit[:12]}{remark}", bot=name)


def _as_its_commit_says(entrant: Entrant, source: GitSource, check: Check) -> Entrant:
    """The bot with whatever the event leaves to its bot.toml. Raises BadSource."""
    if not (data := source.left_open and _manifest_of(source, entrant.cwd, check)):
        if "command" in source.left_open:
            raise BadSource(
                f"has no {os.path.normpath(f'{entrant.cwd}/{MANIFEST}')} in its commit; commit one "
                "that has its command, or give --run (in an event file, command)"
            )
        return entrant
    manifest, player = read_manifest(data), entrant.player
    if "command" in source.left_open:
        entrant = replace(entrant, command=tuple(manifest.command))
        player = replace(player, program=replace(player.program, command=entrant.command))
    if "transport" in source.left_open and manifest.transport:
        for key, words in engine_mistakes(manifest.transport, player.terms):
            raise BadSource(f"speaks {manifest.transport}, which does not fit its {key}: {words}")
        player = replace(player, program=replace(player.program, transport=manifest.transport))
    if "build" in source.left_open and manifest.build:
        in_its_folder = ("sh", "-c", 'cd "./$0" && exec "$@"', entrant.cwd)
        prefix = () if entrant.cwd == "." else in_its_folder
        source = replace(source, build=(*prefix, *manifest.build))
    return replace(entrant, player=player, git=source)


def _manifest_of(source: GitSource, folder: str, check: Check) -> bytes:
    """Empty if there is none. It is cached, so a cached build needs no repository."""
    assert source.commit
    if os.path.isabs(folder) or folder.split("/")[0] == "..":
        return b""
    path = cache.place_of(source.commit, [MANIFEST, folder]).with_suffix(".manifest")
    with suppress(FileNotFoundError):
        return path.read_bytes()
    git = git_for(f"cannot fetch commit {source.commit} from {source.repo}", source, check)
    with log.announced(f"Reading the {MANIFEST} of {source.ref}"):
        data = git.file(source.repo, source.commit, folder, MANIFEST) or b""
    with NamedTemporaryFile(dir=path.parent, delete=False) as draft:  # other runs may write it too
        draft.write(data)
    os.replace(draft.name, path)
    return data


def git_for(problem: str, source: GitSource, check: Check) -> Git:
    """Its errors begin with `problem`, and its time limit starts now."""
    late = git_limit(source, check)

    def watch() -> None:
        if words := late():
            raise CannotRun(f"{problem}: git {words}")

    return Git(problem, watch)


def git_limit(source: GitSource, check: Check) -> Callable[[], str]:
    return time_limit(source.build_timeout, "git.build_timeout, or --build-timeout", check)
