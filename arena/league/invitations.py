"""Entrants' names, and the secret links by which they sign in."""

import csv
import hmac
import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from arena.config.listing import read_names
from arena.config.schema import MAX_BOTS
from arena.errors import BadInput
from arena.league.register import Register
from arena.league.settings import Settings
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.reports.exports import cell
from arena.service.accounts import Person, PersonalLink, objection_to
from arena.storage import store as stores
from arena.storage.folder import writing_beside_a_run
from arena.text import appearance
from referee.games.interface import suggest

_MAX_MISTAKES = 20


class Invitee(NamedTuple):
    name: str
    columns: Mapping[str, str] = {}
    """Their other cells in the roster."""
    where: str = ""
    """The line that lists them, for messages."""


class Batch(NamedTuple):
    """The links that one form on the organiser's page makes.

    They follow from the organiser's token and the form's secret. The league stores neither, so it
    can show the links again to the organiser who has both, and still holds only their hashes.
    """

    organisers_token: str
    secret: str

    def token(self, register: Register, entrant: str) -> str:
        message = f"{register.secret} {self.secret} {entrant}".encode()
        return hmac.digest(self.organisers_token.encode(), message, "sha256")[:24].hex()


def read_roster(path: Path) -> list[Invitee]:
    """Raises BadInput."""
    return [Invitee(str(row.table["name"]), row.columns, row.where) for row in read_names(path)]


def invite(
    settings: Settings,
    register: Register,
    listed: Iterable[Invitee | tuple[str, Mapping[str, str]]],
    skip_known: bool = False,
    batch: Batch | None = None,
) -> list[PersonalLink]:
    """Invites all of them, or else raises BadInput, which names every line that is at fault."""
    amendments, made, mistakes = league_amendments(settings), list[PersonalLink](), list[str]()
    with register.changing():
        members = [member.name for member in register.members()]
        known = {*members, *map(amendments.present_name, members)}
        names = (*known, *settings.ladder.names, *amendments.first_names)
        taken = {appearance(name): Invitee(name) for name in names}
        for written, columns, where in (Invitee(*each) for each in listed):
            name = " ".join(written.split())
            if name in known and skip_known:
                continue
            if objection := _objection(name, name in known, taken.get(appearance(name))):
                mistakes.append(f"{where}: {objection}" if where else objection)
                continue
            if len(members) + len(made) >= MAX_BOTS:
                raise BadInput(f"a league takes up to {MAX_BOTS:,} entrants")
            taken[appearance(name)] = Invitee(name, columns, where)
            register.add_member(name, columns)
            made.append(register.link(settings.league.url, name, _issue(register, name, batch)))
        if len(mistakes) > _MAX_MISTAKES:
            mistakes[_MAX_MISTAKES:] = [f"and {len(mistakes) - _MAX_MISTAKES:,} more"]
        if mistakes:
            raise BadInput("\n".join(mistakes))
        enrol(settings, register)
    for each in made:
        settings.folder.log("invited", entrant=each.name)
    return made


def enrol(settings: Settings, register: Register) -> None:
    """Tells the ladder's store, by which amendments are checked, every name. Raises BadInput."""
    folder, names = settings.folder, [member.name for member in register.members()]
    if name := next((each for each in settings.ladder.names if each in names), None):
        raise BadInput(f"{folder.settings}: bots: {name} is an entrant; rename the house bot")
    if (folder.path / stores.NAME).exists():
        with writing_beside_a_run(folder.path) as store:
            store.entrants = names


def reissue(
    settings: Settings, register: Register, name: str, batch: Batch | None = None
) -> PersonalLink:
    """The earlier link stops working, as does every browser that was signed in by it."""
    token = _issue(register, entrant := first_name_of(settings, register, name), batch)
    settings.folder.log("link_reissued", entrant=entrant)
    return register.link(settings.league.url, name.strip(), token)


def links_of(settings: Settings, register: Register, batch: Batch) -> list[PersonalLink]:
    """Those that have been neither replaced nor revoked."""
    amendments = league_amendments(settings)
    tokens = {each.name: batch.token(register, each.name) for each in register.members()}
    return [
        register.link(settings.league.url, amendments.present_name(name), token)
        for name, token in tokens.items()
        if register.holder_of(token) == Person(name)
    ]


def as_csv(links: Iterable[PersonalLink]) -> str:
    text = io.StringIO()
    rows = [("name", "link"), *((cell(each.name), each.link) for each in links)]
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def revoke(settings: Settings, register: Register, name: str) -> None:
    register.revoke_token(entrant := first_name_of(settings, register, name))
    settings.folder.log("link_revoked", entrant=entrant)


def league_amendments(settings: Settings) -> Amendments:
    return stores.stored_amendments(settings.folder.path)


def first_name_of(settings: Settings, register: Register, name: str) -> str:
    amendments, names = league_amendments(settings), [m.name for m in register.members()]
    if (first := amendments.first_name(name.strip())) not in names:
        advice = suggest(name, [*map(amendments.present_name, names)])[:300] if names else ""
        raise BadInput(f"nobody is invited as {name[:100]!r}" + (f"; {advice}" if advice else ""))
    return first


def _issue(register: Register, entrant: str, batch: Batch | None) -> str:
    if entrant in register.erased:
        raise BadInput(f"{entrant} has been erased; invite the person again under their own name")
    return register.issue_token(entrant, batch and batch.token(register, entrant))


def _objection(name: str, is_invited: bool, alike: Invitee | None) -> str:
    """Why nobody can be invited under this name. `alike` has a name that looks the same."""
    if Version.named(appearance(name)):
        return f"{name!r} has the form of a version's name; leave out its end"
    return objection_to(
        name, is_invited, alike.name if alike else None, alike.where if alike else ""
    )
