"""Entrants' names, and the secret links by which they sign in."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from arena.config.schema import MAX_BOTS
from arena.errors import BadInput
from arena.league.register import Register
from arena.league.settings import Settings
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.storage import store as stores
from arena.storage.folder import writing_beside_a_run
from arena.text import look_alikes, printable
from referee.games.interface import suggest

DEFAULT_PORT = 8000
_MAX_NAME = 60


class PersonalLink(NamedTuple):
    name: str
    link: str
    token: str


def invitation(settings: Settings, register: Register, name: str, token: str) -> PersonalLink:
    """A browser sends nobody what follows the `#`, so no log and no referrer can hold it."""
    address = settings.league.url or register.address or f"http://127.0.0.1:{DEFAULT_PORT}/"
    return PersonalLink(name, f"{address}join#{token}", token)


def invite(
    settings: Settings,
    register: Register,
    listed: Iterable[tuple[str, Mapping[str, str]]],
    skip_known: bool = False,
) -> list[PersonalLink]:
    """Each name comes with its cells in the roster. Invites all of them, or raises BadInput."""
    amendments, made = league_amendments(settings), list[PersonalLink]()
    with register.changing():
        members = [member.name for member in register.members()]
        known = {*members, *map(amendments.present_name, members)}
        taken = [*known, *settings.ladder.names, *amendments.first_names]
        for written, columns in listed:
            name = _checked(written)
            if name in known and skip_known:
                continue
            if name in known:
                raise BadInput(f"{name} is invited already; reissue the link if it is lost")
            if name in taken:
                raise BadInput(f"{name} is given twice, or is or was the name of another bot")
            if len(members) + len(made) >= MAX_BOTS:
                raise BadInput(f"a league takes up to {MAX_BOTS:,} entrants")
            taken.append(name)
            register.add_member(name, columns)
            made.append(invitation(settings, register, name, register.issue_token(name)))
        for other, name in look_alikes(taken):
            if any(name == each.name for each in made):
                raise BadInput(f"{name} looks too much like {other}; choose another name")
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


def reissue(settings: Settings, register: Register, name: str) -> PersonalLink:
    """The earlier link stops working, as does every browser that was signed in by it."""
    token = register.issue_token(entrant := _first_name(settings, register, name))
    settings.folder.log("link_reissued", entrant=entrant)
    return invitation(settings, register, name.strip(), token)


def revoke(settings: Settings, register: Register, name: str) -> None:
    register.revoke_token(entrant := _first_name(settings, register, name))
    settings.folder.log("link_revoked", entrant=entrant)


def league_amendments(settings: Settings) -> Amendments:
    return stores.stored_amendments(settings.folder.path)


def _first_name(settings: Settings, register: Register, name: str) -> str:
    amendments, names = league_amendments(settings), [m.name for m in register.members()]
    if (first := amendments.first_name(name.strip())) not in names:
        advice = suggest(name, [*map(amendments.present_name, names)])[:300] if names else ""
        raise BadInput(f"nobody is invited as {name[:100]!r}" + (f"; {advice}" if advice else ""))
    return first


def _checked(written: str) -> str:
    name = " ".join(written.split())
    if not 1 <= len(name) <= _MAX_NAME or printable(name) != name:
        raise BadInput(f"{name[:100]!r}: a name is 1 to {_MAX_NAME} printable characters")
    if Version.named(name):
        raise BadInput(f"{name!r} has the form of a version's name; leave out its end")
    return name
