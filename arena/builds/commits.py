"""Which commit a bot from git is, when an event begins and when it resumes."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from arena import log
from arena.builds.compiling import time_limit
from arena.builds.git import Git
from arena.config.event import Entrant, Event, GitSource
from arena.errors import BadInput, CannotRun
from arena.model.facts import Identity
from arena.waiting import Check


def with_commits(event: Event, recorded: Mapping[str, Identity], check: Check) -> list[Entrant]:
    """A tournament goes on with the commits that it began with. A test says something of the refs
    that it is given, so it raises BadInput if one has moved."""
    if not event.is_test:
        return [pinned(each, recorded.get(each.name), check) for each in event.entrants]
    entrants = [
        pinned(each, None if each.git else recorded.get(each.name), check)
        for each in event.entrants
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


def pinned(entrant: Entrant, recorded: Identity | None, check: Check) -> Entrant:
    """The bot, held to the source or the commit with which it has played, if it has."""
    if entrant.source and recorded and (version := recorded["source"]):
        return replace(entrant, source=replace(entrant.source, played_as=version))
    source = entrant.git
    if source is None:
        return entrant
    if recorded and recorded["ref"] == source.ref and (commit := recorded["commit"]):
        remark = ", as recorded with the stored games"
    else:
        git = git_for(f"cannot read the repository {source.repo}", source, check)
        with log.announced(f"Looking up {source.ref} in {source.repo}"):
            commit = git.resolve(source.repo, source.ref)
            changed = git.has_changes(source.repo, commit)
        remark = ", without the changes that are not committed" if changed else ""
    log.info("commit", f"{entrant.name} is commit {commit[:12]}{remark}", bot=entrant.name)
    return replace(entrant, git=replace(source, commit=commit))


def git_for(problem: str, source: GitSource, check: Check) -> Git:
    """Its errors begin with `problem`, and its time limit starts now."""
    late = git_limit(source, check)

    def watch() -> None:
        if words := late():
            raise CannotRun(f"{problem}: git {words}")

    return Git(problem, watch)


def git_limit(source: GitSource, check: Check) -> Callable[[], str]:
    return time_limit(source.build_timeout, "git.build_timeout, or --build-timeout", check)
