"""Closes a league's ladder, keeps it as an earlier season, and makes way for the next."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from arena.errors import BadInput
from arena.league.entry_rules import change_terms, is_closed, take_from_file, terms_of
from arena.league.final import is_decided
from arena.league.folder import LeagueFolder
from arena.league.register import Register, Season, Task
from arena.league.settings import Settings, load_settings
from arena.model.record import timestamp
from arena.runner.recorder import rewrite_derived_files
from arena.runner.resume import event_facts
from arena.storage import store as stores
from arena.storage.folder import FINAL, OWN_NAMES, SEASONS, earlier_seasons, locked


def closing_of(settings: Settings, register: Register) -> Task:
    """Raises BadInput."""
    if register.finalists is None:
        take_from_file(register, settings)
    if is_closed(register) and not is_decided(settings.folder, register):
        way_out = ", or move the deadline in league.toml" if register.finalists is None else ""
        raise BadInput(
            "the deadline has passed, and the final is not finished. Serve the league until it "
            f"is{way_out}."
        )
    return Task(season=settings.folder.season)


def close_season(settings: Settings, register: Register, number: int) -> None:
    """Nobody may be serving the league. After a kill at any point, calling it again finishes it.

    A ladder without games is not kept, since it can go on under any settings.
    """
    ladder, kept = settings.folder.path, settings.folder.path / SEASONS / str(number)
    with locked(ladder):
        if not kept.exists() and _has_games(ladder):
            _keep_store(ladder, kept, number)
        if kept.exists():
            for name in (FINAL, "logs/bots", "logs/history"):
                if (ladder / name).exists():
                    (kept / name).parent.mkdir(exist_ok=True)
                    (ladder / name).rename(kept / name)
            _begin_store(load_settings(settings.folder), kept)
    with register.changing():
        if kept.exists():
            register.seasons |= {str(number): Season(timestamp(), register.finalists)}
        open_entries(register)
        register.task = None
    settings.folder.log("season_begun", season=settings.folder.season)


def open_entries(register: Register) -> None:
    register.finalists = register.rulings_taken = None
    if terms_of(register).deadline <= timestamp():
        change_terms(register, {"deadline": ""})


def refuse_store_of_an_earlier_season(folder: LeagueFolder) -> None:
    """Its games would count in two seasons. Each season has a seed of its own. Raises BadInput."""
    if not stores.has_event(folder.path):
        return
    for kept in earlier_seasons(folder.path):
        if _seed_of(kept) == _seed_of(folder.path):
            raise BadInput(
                f"{folder.path / stores.NAME} is a copy from season {kept.name}, which is closed "
                f"and kept in {kept}. Put back a copy from this season, or a whole backup."
            )


def _seed_of(ladder: Path) -> int:
    with stores.reading(ladder) as store:
        return store.event["seed"]


def _has_games(ladder: Path) -> bool:
    if not stores.has_event(ladder):
        return False
    with stores.reading(ladder) as store:
        return bool(store.count_after(0)) or stores.has_event(ladder / FINAL)


def _keep_store(ladder: Path, kept: Path, number: int) -> None:
    """The copy is whole before it gets its name, and the original stays until then."""
    draft = kept.with_name(f".{number}.new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    with stores.reading(ladder) as store:
        store.copy_to(draft)
    with stores.writing(draft) as store:
        store.event |= {"name": f"{store.event['name'][:85]}, season {number}"}
        rewrite_derived_files(store)
    os.sync()
    draft.rename(kept)
    os.sync()


def _begin_store(settings: Settings, kept: Path) -> None:
    """A store without games, in which the entrants keep their names and their disqualifications."""
    ladder = settings.folder.path
    for name in OWN_NAMES - {"logs"}:
        (ladder / name).unlink(missing_ok=True)
    with stores.reading(kept) as before, stores.writing(ladder) as store:
        store.entrants, store.versions = before.entrants, {}
        store.event = event_facts(settings.ladder)
        rulings = [each for each in before.amendments().made if each.action != "annul"]
        for number, each in enumerate(rulings, 1):
            versions = None if each.versions is None else ()
            store.amend(replace(each, number=number, versions=versions))
        rewrite_derived_files(store)
