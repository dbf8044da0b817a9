"""When one of a league's databases is older than the rest of its folder, the others make it up."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from arena import log
from arena.config.event import Entrant
from arena.errors import BadInput
from arena.league import uploads
from arena.league.folder import LeagueFolder
from arena.league.lookup import bot_named
from arena.league.register import Finalist, Register, Season
from arena.league.seasons import open_entries, refuse_store_of_an_earlier_season
from arena.league.settings import Settings, load_settings
from arena.league.try_out import try_out
from arena.model.record import timestamp
from arena.model.versions import Version
from arena.runner.commands import Commands
from arena.storage import store as stores
from arena.storage.folder import FINAL, earlier_seasons, locked
from arena.storage.lost_games import refuse_if_lost
from arena.text import counted
from arena.tools.restore import restore_games


def restore(results: Path) -> int:
    """`arena verify --restore`, for any folder of results. Returns how many games came back."""
    folder = LeagueFolder.of_ladder(results)
    if folder is None:
        return restore_games(results)
    return restore_games(results, partial(_joined, load_settings(folder, runs_game=False)))


def refuse_older_stores(folder: LeagueFolder) -> None:
    """Raises BadInput if the ladder's store or the final's lacks what the files beside it show."""
    refuse_store_of_an_earlier_season(folder)
    for results in filter(stores.has_event, (folder.path, folder.final)):
        with locked(results), stores.reading(results) as store:
            refuse_if_lost(store)


def _joined(settings: Settings, store: stores.Store, names: Sequence[str]) -> None:
    """A bot that the store does not know is built and started, as it was when it joined."""
    bots, columns = store.bots, store.columns
    versions = [*filter(None, map(Version.named, names))]
    with Register.of(settings.folder) as register:
        unknown = [_entrant(settings, register, name) for name in names if name not in bots]
        members = {member.name: member.columns for member in register.members()}
    if unknown:
        lineup, found = try_out(settings, unknown, Commands())
        if found.broken:
            complaints = found.complaints(lineup.entrants[name] for name in found.broken)
            raise BadInput(f"nothing was restored, because a bot does not start:\n{complaints}")
        for name, version in found.versions.items():
            bots[name] = lineup.identities[name] | {"version": version}
    store.bots = bots
    store.versions = {**(store.versions or {}), **dict(versions)}
    store.columns = {each.name: members.get(each.entrant, {}) for each in versions} | columns
    store.entrants = list(dict.fromkeys([*store.entrants, *members]))


def _entrant(settings: Settings, register: Register, name: str) -> Entrant:
    if bot := bot_named(settings, register, name):
        return bot
    raise BadInput(
        f"nothing was restored, because the log has games of {name}, which is neither a version "
        "in the league's register nor a house bot"
    )


def catch_up_register(folder: LeagueFolder, register: Register) -> None:
    """Puts back the entrants, versions and finalists that the results have and the register lacks.

    Otherwise older versions would play, and a new upload would take a played version's number.
    """
    with register.changing():
        ladders = (*earlier_seasons(folder.path), folder.path)
        found = [name for ladder in ladders for name in _from_ladder(folder, register, ladder)]
        found += _from_finals(folder, register)
    if found:
        more = f" and {len(found) - 20:,} more" if len(found) > 20 else ""
        log.warning(
            "register_restored",
            f"{folder.register.name} was older than the league's results. These are put back from "
            f"the results: {', '.join(found[:20])}{more}. Links are as they were in that older "
            "register, so reissue or revoke any that were made or ended since.",
        )
    known = {*(each.upload for each in register.submissions()), *register.dropped}
    if unlisted := [name for name in uploads.listed(folder) if name not in known]:
        log.warning(
            "unlisted_upload",
            f"{folder.uploads} has {counted(len(unlisted), 'zip')} that {folder.register.name} "
            f"does not list, such as {unlisted[0]}. Such a zip is kept, but does not play.",
        )


def _from_ladder(folder: LeagueFolder, register: Register, ladder: Path) -> Iterator[str]:
    if not stores.has_event(ladder):
        return
    with stores.reading(ladder) as store:
        bots, playing, house = store.bots, store.versions or {}, store.house
        invited, columns = store.entrants, store.columns
    versions = sorted(e for e in map(Version.named, bots) if e and e.entrant not in house)
    cells = {each.entrant: columns.get(each.name, {}) for each in versions}
    members = {member.name for member in register.members()}
    for name in dict.fromkeys([*invited, *cells]):
        if name not in members:
            register.add_member(name, cells.get(name, {}))
            yield f"{name} (without a link)"
    for version in versions:
        if register.submission(version) is None:
            upload = folder.uploads / Path(bots[version.name]["source_path"] or "").name
            register.put_back(version, upload)
            if number := playing.get(version.entrant):
                register.choose(Version(version.entrant, number))
            yield version.name


def _from_finals(folder: LeagueFolder, register: Register) -> Iterator[str]:
    for ladder in earlier_seasons(folder.path):
        if ladder.name not in register.seasons:
            field = _finalists_in(ladder / FINAL, register)
            register.seasons |= {ladder.name: Season(timestamp(), field)}
            open_entries(register)
            yield f"the end of season {ladder.name}"
    if not register.finalists and stores.has_event(folder.final):
        register.finalists = _finalists_in(folder.final, register)
        yield "the finalists"


def _finalists_in(final: Path, register: Register) -> list[Finalist] | None:
    if not stores.has_event(final):
        return None
    with stores.reading(final) as store:
        bots = store.bots
    by_upload = {each.upload: each.version for each in register.submissions()}
    uploads = {name: Path(bot["source_path"] or "").name for name, bot in bots.items()}
    return [Finalist(name, *by_upload[each]) for name, each in uploads.items() if each in by_upload]
