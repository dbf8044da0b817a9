"""Writes the site as static files, beside whatever else is in their folder."""

import dataclasses
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from rich.progress import track

from arena.errors import BadInput
from arena.reports.terminal import console
from arena.standings.of_event import stored_standings
from arena.storage.folder import FINAL, SEASONS, earlier_seasons
from arena.storage.store import NAME, Store, has_event, reading
from arena.web.catalogue import Entry, Filter
from arena.web.follower import Follower, Snapshot
from arena.web.found_tests import FoundTests, is_list
from arena.web.list_of_tests import list_page
from arena.web.pages import PATH, Pages
from arena.web.season import event_folders, front_page
from arena.web.templating import STATIC
from arena.web.written_files import WrittenEvent, WrittenFiles, distinct_events
from arena.workers.machine import secure_descriptors

Files = dict[str, Callable[[], str]]
"""The function that gives each file's text, by the file's path."""


def write_site(
    folders: Sequence[Path],
    out: Path,
    max_replays: int,
    title: str = "",
    replace: bool = False,
    front: object = None,
) -> list[tuple[int, int]]:
    """Returns, for each event, how many games it has, and how many of them got a replay.

    `front` is what a league's front page says. A league's earlier seasons are written below it.
    """
    found = FoundTests(folders, _standings_in) if is_list(folders) else None
    if found:
        if not found.folders:
            raise BadInput(f"{folders[0]} holds no {NAME}, and no folder in it does")
        folders = list(found.folders.values())
        secure_descriptors(len(folders))  # each open store takes three, as each game does
    with ExitStack() as stack:
        stores = [stack.enter_context(reading(folder)) for folder in folders]
        events, in_season = distinct_events(stores), len(stores) > 1 or bool(found)
        earlier_ladders = [] if in_season else earlier_seasons(folders[0])
        sites = [*stores, *(stack.enter_context(reading(each)) for each in earlier_ladders)]
        snapshots = [_with_final(store, Follower().catch_up(store)) for store in sites]
        snapshots[0].event["front"] = front
        below = event_folders(snapshots) if in_season else {"": title}
        if found:
            below = dict.fromkeys(found.folders, "")
        below |= {f"{SEASONS}/{each.name}/": "" for each in earlier_ladders}
        files, counts = _static(), []
        for folder, store, snapshot in zip(below, sites, snapshots, strict=True):
            games = snapshot.catalogue.entries(snapshot.catalogue.select(Filter()))
            replays = {g.id for g in games[:max_replays] if PATH.fullmatch(f"games/{g.id}.html")}
            pages = Pages(store, snapshot, replays=replays, in_season=in_season)
            files |= {folder + path: make for path, make in _files(pages, games).items()}
            counts.append((len(games), len(replays)))
        if found:
            files["index.html"] = partial(list_page, title, found.tests, None)
        elif in_season:
            files["index.html"] = partial(front_page, title, below, snapshots, served=False)
        _check_folders(out, files)
        earlier = WrittenFiles.read(out)
        if not replace and (others := earlier.others(stores)):
            raise BadInput(
                f"{out} holds the site of {', '.join(map(repr, others))}, which this report would "
                "remove. Give every event's folder to have them on one site, choose another "
                "--out, or add --replace."
            )
        _write(out, files, earlier.files, events)
    return counts


def _standings_in(folder: Path) -> Mapping[str, Any]:
    with reading(folder) as store:
        return stored_standings(store).document()


def _with_final(store: Store, snapshot: Snapshot) -> Snapshot:
    """A league is decided by its final, so the ladder's front page begins with the final."""
    final = store.path.with_name(FINAL)
    if store.versions is None or not has_event(final):
        return snapshot
    with reading(final) as other:
        return dataclasses.replace(
            snapshot, event=snapshot.event | {"final": stored_standings(other)}
        )


def _static() -> Files:
    return {f"static/{file.name}": partial(file.read_text, "utf-8") for file in STATIC.iterdir()}


def _files(pages: Pages, games: Iterable[Entry]) -> Files:
    """One event's whole site."""
    files = _static() | {"static/results.js": partial(_results, pages, games)}
    for path in (
        *(f"games/{game_id}.html" for game_id in sorted(pages.replays or ())),
        *(f"bots/{slug}.html" for slug in pages.snapshot.slugs),
        *(f"{section}.html" for section in pages.sections),
    ):
        files[path] = partial(pages.page, path)
    return files


def _results(pages: Pages, games: Iterable[Entry]) -> str:
    """The results for static/games.js, as a script, since a page on disk may not fetch data."""
    slug, codes = pages.snapshot.names.slug, dict[str, int]()
    rows = [
        [game.number, game.id if pages.has_replay(game.id) else ""]
        + [
            codes.setdefault(word, len(codes))
            for word in (slug(game.first), slug(game.second), game.result, game.reason)
        ]
        + ([game.faulty_seat] if game.result == "draw" and game.faulty_seat is not None else [])
        for game in games
    ]
    results = json.dumps({"words": list(codes), "rows": rows}, separators=(",", ":"))
    return f"const RESULTS = {results};\n"


def _check_folders(out: Path, files: Files) -> None:
    for folder in _folders(out, files):
        if os.path.lexists(folder) and not folder.is_dir():
            raise BadInput(f"{folder} is a file, where the site needs a folder")


def _write(
    out: Path, files: Files, earlier: Collection[str], events: Sequence[WrittenEvent]
) -> None:
    for path in files:
        if path not in earlier and os.path.lexists(out / path):
            raise BadInput(
                f"{out / path} is there already, and no report wrote it; "
                "move it, or choose another --out"
            )
    # The list is written first, so that an interrupted report can be run again.
    WrittenFiles(out, {*earlier, *files}, events).write()
    screen = console(stderr=True)
    for path, content in track(
        files.items(), "Writing", console=screen, transient=True, disable=not screen.is_terminal
    ):
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        (out / path).write_text(content(), "utf-8")
    outdated = [path for path in earlier if path not in files]
    for path in outdated:
        (out / path).unlink(missing_ok=True)
    for folder in reversed(_folders(out, outdated)):
        with suppress(OSError):  # it is not empty
            folder.rmdir()
    WrittenFiles(out, files, events).write()


def _folders(out: Path, paths: Iterable[str]) -> list[Path]:
    """The folders that hold the paths, each listed before its subfolders."""
    return sorted({out / folder for path in paths for folder in Path(path).parents})
