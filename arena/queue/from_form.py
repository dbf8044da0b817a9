"""A match from the site's form, under the settings of the arena.toml in its new commit."""

import io
import os
from collections.abc import Mapping
from pathlib import Path

from arena.config import arguments
from arena.config.arguments import Playing, Side
from arena.config.event import Event
from arena.config.project import FILE, Project, project_of
from arena.config.toml import parse_toml
from arena.errors import BadInput
from arena.queue.admission import store_book
from arena.queue.mirror import Mirror
from arena.queue.settings import Settings
from arena.queue.submission import Submission, check_game
from arena.text import decoded, numbers

FIELDS = ("repo", "new", "base", "name", "sprt", "pairs", "settings")
_TOP = Path("/")
"""It stands for the top of the commit, from which the paths of its arena.toml start."""


def submission_from(settings: Settings, typed: Mapping[str, str]) -> Submission:
    """Raises BadInput, or CannotRun if the repository cannot be read."""
    mirrors = settings.mirrors
    mirror = next((each for each in mirrors if each.key == typed["repo"]), mirrors[0])
    mirror.fetch()
    refs = [typed[side].removeprefix("git:") for side in ("new", "base")]
    commits = [*map(mirror.commit_of, refs)]
    usual = _project(decoded(mirror.file(commits[0], FILE) or b""), FILE)
    playing = usual.beneath(_project(typed["settings"], "Settings").beneath({}))
    playing["repo"] = mirror.name
    check_game(playing.get("game"))
    book, written = None, str(playing.get("openings") or "sample:")
    if not written.lower().startswith("sample:"):
        book = _book(settings, mirror, commits[0], written := os.path.relpath(written, _TOP))
        playing["openings"] = settings.folder.books / book
    event = _match(typed, refs, playing)
    submission = Submission.of(
        event, repo=mirror.key, commits=dict(zip(event.names, commits, strict=True)), book=book
    )
    return submission.model_copy(
        update={"keys": submission.keys | ({"openings": written} if book else {})}
    )


def _match(typed: Mapping[str, str], refs: list[str], playing: Playing) -> Event:
    if typed["pairs"] and not (typed["pairs"].isdecimal() and len(typed["pairs"]) < 10):
        raise BadInput("the most pairs must be a whole number")
    bounds = numbers("the bounds", typed["sprt"], 2) if typed["sprt"] else None
    return arguments.match_between(
        Side(f"git:{refs[0]}"),
        Side(f"git:{refs[1]}"),
        playing,
        typed["name"] or None,
        arguments.sprt_of(bounds, 0.05, 0.05, "logistic"),
        int(typed["pairs"]) if typed["pairs"] else None,
    )


def _project(text: str, name: str) -> Project:
    return project_of(parse_toml(text, Path(name)), Path(name), _TOP)


def _book(settings: Settings, mirror: Mirror, commit: str, path: str) -> str:
    """Stores the commit's file, or else the one of that name that the queue's owner provides."""
    folder, name = settings.folder, os.path.basename(path)
    data = mirror.file(commit, path)
    if data is not None and not data.startswith(b"version https://git-lfs"):
        return store_book(folder, name, io.BytesIO(data))
    if not (folder.books / name).is_file():
        raise BadInput(
            f"openings: the new commit does not hold {path}. Start this test from the command "
            f"line, which sends the book, or have {name} put in the queue's folder `books`."
        )
    with open(folder.books / name, "rb") as file:
        return store_book(folder, name, file)
