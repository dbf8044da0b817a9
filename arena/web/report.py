"""Writes the site as static files, beside whatever else is in their folder."""

import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from rich.progress import track

from arena.errors import BadInput
from arena.reports.terminal import console
from arena.storage.replace import replacing
from arena.storage.store import reading
from arena.web.catalogue import Entry, Filter
from arena.web.follower import Follower
from arena.web.pages import PATH, Pages
from arena.web.templating import STATIC

MANIFEST = ".quarena-site"
"""Lists the files that a report wrote. No other file is ever replaced or removed."""
_OWN = re.compile(rf"{PATH.pattern}|static/[a-z-]+\.[a-z]+")


def write_site(folder: Path, out: Path, max_replays: int) -> tuple[int, int]:
    """Returns how many games there are, and how many of them got a replay."""
    with reading(folder) as store:
        snapshot = Follower().catch_up(store)
        games = snapshot.catalogue.entries(snapshot.catalogue.select(Filter()))
        replays = {g.id for g in games[:max_replays] if PATH.fullmatch(f"games/{g.id}.html")}
        pages = Pages(store, snapshot, replays=replays)
        files: dict[str, Callable[[], str]] = {
            f"static/{file.name}": partial(file.read_text, "utf-8") for file in STATIC.iterdir()
        }
        files["static/results.js"] = partial(_results, pages, games)
        for path in (
            *(f"games/{game_id}.html" for game_id in sorted(replays)),
            *(f"bots/{slug}.html" for slug in snapshot.slugs),
            *(f"{section}.html" for section in pages.sections),
        ):
            files[path] = partial(pages.page, path)
        _write(out, files)
    return len(games), len(replays)


def _results(pages: Pages, games: Iterable[Entry]) -> str:
    """A script, since a page in a folder may not fetch data. static/games.js reads it."""
    slug, codes = pages.snapshot.names.slug, dict[str, int]()
    rows = [
        [game.number, game.id if pages.has_replay(game.id) else ""]
        + [
            codes.setdefault(word, len(codes))
            for word in (slug(game.first), slug(game.second), game.result, game.reason)
        ]
        for game in games
    ]
    results = json.dumps({"words": list(codes), "rows": rows}, separators=(",", ":"))
    return f"const RESULTS = {results};\n"


def _write(out: Path, files: dict[str, Callable[[], str]]) -> None:
    for folder in sorted({(out / path).parent for path in files}):
        if os.path.lexists(folder) and not folder.is_dir():
            raise BadInput(f"{folder} is a file, where the site needs a folder")
    earlier = set[str]()
    with suppress(FileNotFoundError):
        listed = (out / MANIFEST).read_text("utf-8", "replace").split()
        earlier = set(filter(_OWN.fullmatch, listed))
    for path in files:
        if path not in earlier and os.path.lexists(out / path):
            raise BadInput(
                f"{out / path} is there already, and no report wrote it; "
                "move it, or choose another --out"
            )
    _list(out, earlier | files.keys())  # first, so that a report cut short can be run again
    screen = console(stderr=True)
    for path, content in track(
        files.items(), "Writing", console=screen, transient=True, disable=not screen.is_terminal
    ):
        (out / path).parent.mkdir(exist_ok=True)
        (out / path).write_text(content(), "utf-8")
    for path in earlier - files.keys():
        (out / path).unlink(missing_ok=True)
    _list(out, files)


def _list(out: Path, paths: Iterable[str]) -> None:
    with replacing(out / MANIFEST) as file:
        file.writelines(f"{path}\n" for path in sorted(paths))
