"""The event of `arena progress`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena import log
from arena.builds.build import check_out
from arena.builds.commit_range import commits_in, sampled
from arena.builds.git import Logged
from arena.config.arguments import Playing, among_commits
from arena.config.entrants import is_url, resolve
from arena.config.event import Event, GitSource
from arena.config.schema import GitTable
from arena.formats.plan import Plan
from arena.storage.store import has_event, reading
from arena.text import printable

_SUBJECT = 32
"""The most characters of a commit's subject that its bot's name has."""


def progress_event(
    span: str, most: int, keys: Mapping[str, Any], playing: Playing, out: Path
) -> Event:
    """`keys` are more of an event file's. Raises an ArenaError."""
    repo = os.fspath(playing.get("repo") or ".")
    repo = repo if is_url(repo) else resolve(Path(), repo)
    limit = playing.get("build_timeout") or GitTable.model_fields["build_timeout"].default
    commits, earlier = commits_in(GitSource(repo, span, (), limit)), _earlier_names(out)
    chosen = sampled(commits, most, earlier)
    if len(chosen) < len(commits):
        said = f"Rating {len(chosen):,} of the {len(commits):,} commits; --commits takes more."
        log.info("sampled", said)
    entries = [
        {"bot": earlier.get(each.commit) or _name(each), **each._asdict()} for each in chosen
    ]
    keys = {**keys, "format": "progress", "commits": entries, "on_broken": "skip"}
    keys["name"] = keys.get("name") or "Progress"
    return among_commits({each["bot"]: each["commit"] for each in entries}, keys, playing)


def with_failed_builds(event: Event) -> Event:
    """The event for a cluster, whose workers play only if they can build every bot that is not
    known to be broken. If nothing builds on this machine, the fault is taken to be the machine's.
    """
    failures = {}
    for entrant in event.entrants:
        built = check_out(entrant, None)
        if built.failure:
            failures[entrant.name] = built
    if len(failures) == len(event.entrants):
        return event
    return replace(event, entrants=tuple(failures.get(each.name, each) for each in event.entrants))


def _earlier_names(out: Path) -> dict[str, str]:
    """The bot of each commit that an earlier run chose."""
    if not has_event(out):
        return {}
    with reading(out) as store:
        entries = Plan.stored(store.event).keys.get("commits", ())
    return {each["commit"]: each["bot"] for each in entries}


def _name(commit: Logged) -> str:
    subject = printable(commit.subject)
    shown = subject if len(subject) <= _SUBJECT else f"{subject[: _SUBJECT - 3]}..."
    return f"{commit.commit[:8]} {shown}".strip()
