"""Removes a person from all that a league keeps. Their games stay, under a pseudonym."""

import json
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from arena.errors import BadInput
from arena.league import uploads
from arena.league.final import is_decided
from arena.league.invitations import first_name_of
from arena.league.pruning import remove_builds
from arena.league.register import Finalist, Register, Task
from arena.league.rulings import carry_to_final
from arena.league.settings import Settings
from arena.model.versions import owner_of
from arena.runner.recorder import rewrite_derived_files
from arena.standings.of_event import stored_schedule
from arena.storage import store as stores
from arena.storage.folder import FINAL, GAMES, STANDINGS, earlier_seasons, locked
from arena.storage.pseudonyms import Pseudonym, apply_to_store, remove_logs
from arena.storage.replace import replacing


def erasure_of(settings: Settings, register: Register, name: str) -> Task:
    """Raises BadInput."""
    folder, entrant = settings.folder, first_name_of(settings, register, name)
    if entrant in register.erased:
        raise BadInput(f"{entrant} is erased already")
    if stores.has_event(folder.final) and not is_decided(folder, register):
        out = stores.stored_amendments(folder.final).disqualified
        if any(e.entrant == entrant and e.name not in out for e in register.finalists or ()):
            raise BadInput(
                f"{name} is playing in the final. Wait until it is finished, or disqualify them "
                "first."
            )
    own, others = _names(settings, register, entrant)
    taken = {each.casefold() for each in (*own, *others)}
    numbered = (f"Former entrant {number}" for number in count(1))
    pseudonym = next(each for each in numbered if each.casefold() not in taken)
    return Task(entrant=entrant, names=sorted(own), pseudonym=pseudonym)


def erase(settings: Settings, register: Register, task: Task) -> None:
    """Nobody may be serving the league. After a kill at any point, calling it again finishes it."""
    folder, others = settings.folder, _names(settings, register, task.entrant)[1]
    pseudonym = Pseudonym(task.names, task.pseudonym, others - {*task.names})
    carry_to_final(folder, register)
    own = register.submissions_of(task.entrant)
    for match in register.practice_matches(task.entrant):
        if folder.practice(match.number).exists():
            shutil.rmtree(folder.practice(match.number))
    matches = (folder.practice(each.number) for each in register.practice_matches())
    for results in dict.fromkeys([*folder.events(), folder.path, *matches]):
        if (results / stores.NAME).exists():
            _in_results(results, pseudonym, [each.version.name for each in own])
        _in_log(results, pseudonym)
    remove_builds(settings, own)
    uploads.remove(folder, [each.upload for each in own])
    register.db.execute("PRAGMA secure_delete = ON")
    with register.changing():
        _in_register(settings, register, task, pseudonym)
    register.db.execute("VACUUM")
    register.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    folder.log("erased", entrant=task.pseudonym)


def _names(settings: Settings, register: Register, entrant: str) -> tuple[set[str], set[str]]:
    """Every name that the entrant has had in any event, and every name of anyone else."""
    own, everyone = {entrant}, {*settings.ladder.names, *(m.name for m in register.members())}
    for results, first_name in _entries(settings, register, entrant):
        first_names = stores.stored_amendments(results).first_names
        own |= {first_name, *(name for name, first in first_names.items() if first == first_name)}
        everyone |= first_names.keys()
    return own, everyone - own


def _entries(settings: Settings, register: Register, entrant: str) -> Iterator[tuple[Path, str]]:
    """Each ladder and final, with the name under which the entrant entered it."""
    for ladder in (*earlier_seasons(settings.folder.path), settings.folder.path):
        yield ladder, entrant
        finalists = register.finalists_of(settings.folder, ladder) or ()
        yield from ((ladder / FINAL, each.name) for each in finalists if each.entrant == entrant)


def _in_results(results: Path, pseudonym: Pseudonym, versions: list[str]) -> None:
    with locked(results), stores.writing(results) as store:
        names = (*store.names(), *store.entrants, *store.amendments().first_names)
        theirs = [*filter(pseudonym.covers, names)]
        if theirs:
            remove_logs(results, [*theirs, *versions])
            for name in (GAMES, STANDINGS):  # after a kill, they would seem to hold lost games
                (results / name).unlink(missing_ok=True)
            if store.event:  # names break ties in a Swiss draw, which must stand
                store.settled = stored_schedule(store).settled()
            apply_to_store(store, pseudonym)
        if store.event and not (results / STANDINGS).exists():
            rewrite_derived_files(store)


def _in_log(results: Path, pseudonym: Pseudonym) -> None:
    """Drops the events that concern the person, and takes their name out of the others."""
    for path in results.glob("logs/arena.jsonl*"):
        with open(path, "rb") as lines, replacing(path) as file:
            for line in lines:
                try:
                    event = json.loads(line)
                except ValueError:  # it was cut short, so there is no telling whom it concerns
                    continue
                texts = {key: each for key, each in event.items() if isinstance(each, str)}
                if not any(pseudonym.covers(texts.get(key, "")) for key in ("entrant", "bot")):
                    for key in texts.keys() - {"event", "level", "timestamp", "result", "reason"}:
                        event[key] = pseudonym.in_text(texts[key])
                    print(json.dumps(event), file=file)


def _in_register(settings: Settings, register: Register, task: Task, pseudonym: Pseudonym) -> None:
    def shown(field: list[Finalist] | None) -> list[Finalist] | None:
        of = pseudonym.of
        return field and [Finalist(of(name), of(entrant), n) for name, entrant, n in field]

    register.erase(task.entrant, task.pseudonym, pseudonym.in_text)
    register.erased = [*register.erased, task.pseudonym]
    register.finalists = shown(register.finalists)
    if not stores.has_event(settings.folder.final):  # the finalists are chosen again
        register.finalists = None
    register.rulings_taken = len(stores.stored_amendments(settings.folder.path).made)
    register.seasons = {
        number: season._replace(finalists=shown(season.finalists))
        for number, season in register.seasons.items()
    }
    register.held = {n: why for n, why in register.held.items() if owner_of(n) != task.entrant}
    register.went_back = {n: at for n, at in register.went_back.items() if n != task.entrant}
    register.announcements = [
        each._replace(text=pseudonym.in_text(each.text)) for each in register.announcements
    ]
    register.joining, register.trouble, register.task = [], "", None
