"""Who has been invited, and the secret links by which they sign in."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar, NamedTuple, Self

from arena.service.folder import ServiceFolder
from arena.storage.database import Database, Fact, Format, open_to_write
from arena.text import appearance, printable
from referee.remote.admission import digest_of

DEFAULT_PORT = 8000
ORGANISER = "organiser"
_MAX_NAME = 60


class Person(NamedTuple):
    """Whom a token stands for."""

    name: str | None
    """None for the organiser."""


class PersonalLink(NamedTuple):
    name: str
    link: str
    token: str


class Accounts(Database):
    """The part of a register that every service has. It holds only the hashes of tokens."""

    format: ClassVar[Format]
    people: ClassVar[str]
    """The table that has the columns `name` and `token_sha256`."""

    organiser = Fact[str | None](None)
    """The hash of the organiser's token."""
    secret = Fact[str]("")
    """It signs cookies."""
    address = Fact[str]("")
    """Where the site was last served."""

    @classmethod
    @contextmanager
    def of(cls, folder: ServiceFolder, create: bool = False) -> Iterator[Self]:
        """Raises an ArenaError."""
        with open_to_write(folder.register, cls.format, create) as db:
            yield cls(db, folder.register)

    @classmethod
    def create(cls, folder: ServiceFolder) -> str:
        """Returns the organiser's token."""
        with cls.of(folder, create=True) as accounts:
            accounts.secret = secrets.token_hex(32)
            return accounts.issue_token(None)

    def issue_token(self, name: str | None, token: str | None = None) -> str:
        """For a person, or the organiser. It ends their earlier token, and is kept nowhere."""
        token = token or secrets.token_hex(24)
        if name is None:
            self.organiser = digest_of(token)
        else:
            query = f"UPDATE {self.people} SET token_sha256 = ? WHERE name = ?"
            self.db.execute(query, (digest_of(token), name))
        return token

    def revoke_token(self, name: str) -> None:
        self.db.execute(f"UPDATE {self.people} SET token_sha256 = NULL WHERE name = ?", (name,))

    def holder_of(self, token: str) -> Person | None:
        if not token.isascii():
            return None
        if (digest := digest_of(token)) == self.organiser:
            return Person(None)
        query = f"SELECT name FROM {self.people} WHERE token_sha256 = ?"
        row = self.db.execute(query, (digest,)).fetchone()
        return Person(row[0]) if row else None

    def link(self, public_url: str, name: str, token: str) -> PersonalLink:
        """A browser sends nobody what follows the `#`, so no log and no referrer can hold it."""
        address = public_url or self.address or f"http://127.0.0.1:{DEFAULT_PORT}/"
        return PersonalLink(name, f"{address}join#{token}", token)


def objection_to(name: str, is_invited: bool, alike: str | None, where: str = "") -> str:
    """Why nobody can be invited under this name, or an empty text.

    `alike` is a name that is taken and looks the same, and `where` is the line that lists it.
    """
    if not appearance(name) or len(name) > _MAX_NAME or printable(name) != name:
        return f"{name[:100]!r}: a name is 1 to {_MAX_NAME} printable characters"
    if is_invited:
        return f"{name} is invited already; reissue the link if it is lost"
    if alike is None:
        return ""
    where = f" ({where})" if where else ""
    if alike != name:
        return (
            f"{name!r} looks too much like {alike!r}{where}. Names must differ by more than "
            "case or invisible characters."
        )
    if where:
        return f"{name} is given twice{where}"
    return f"{name} is given twice, or is or was the name of another bot"
