"""Which commits of OLD..NEW are rated by `arena progress`."""

from collections.abc import Container, Sequence

from arena import log
from arena.builds.commits import git_for
from arena.builds.git import Logged
from arena.config.event import GitSource
from arena.errors import BadInput
from arena.waiting import Check


def commits_in(source: GitSource, check: Check = lambda: None) -> list[Logged]:
    """The source's `ref` is OLD..NEW. Returns OLD, and then the commits by which NEW came after
    it, with each merged branch as its one merge. Raises an ArenaError."""
    old, dots, new = source.ref.partition("..")
    if not (old and dots) or old.startswith("-") or new.startswith((".", "-")):
        raise BadInput(f"give a range as OLD..NEW, such as v1.0..main, not {source.ref!r}")
    git = git_for(f"cannot read the repository {source.repo}", source, check)
    with log.announced(f"Reading the history of {source.repo}"):
        ends = [git.resolve(source.repo, ref) for ref in (old, new or "HEAD")]
        commits = git.history(source.repo, *ends)
    if len(commits) < 2:
        raise BadInput(f"{new or 'HEAD'} has no commit that {old} lacks; the older one comes first")
    return commits


def sampled(commits: Sequence[Logged], most: int, earlier: Container[str]) -> list[Logged]:
    """Both ends and evenly spaced commits between them, which are `most` or fewer, together with
    the `earlier` ones. The spacing only ever doubles, so as the range grows, no more of its older
    commits come to be chosen."""
    last, step = len(commits) - 1, 1
    while -(-last // step) + 1 > most:
        step *= 2
    return [
        each
        for place, each in enumerate(commits)
        if place % step == 0 or place == last or each.commit in earlier
    ]
