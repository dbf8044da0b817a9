"""The gateway, from the coordinator's side: the worker process that remote bots connect to."""

import socket
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from arena.config.address import Address
from arena.config.event import Event
from arena.errors import CannotRun
from arena.remote.tokens import TokenFile
from arena.workers.local import LocalSlot, LocalWorkers, WorkerProcess, send
from arena.workers.messages import Report, Setup
from arena.workers.slots import Reports
from referee.remote.admission import Invitation, Presence, WrongTokens

_NOBODY = Presence({}, frozenset())


@dataclass(frozen=True)
class GatewaySetup:
    games: Setup
    address: Address
    identity: tuple[bytes, bytes] | None
    """The key and the certificate, for TLS."""
    tokens: TokenFile
    versions: Mapping[str, str] = field(default_factory=dict)
    """The version of each bot that has played. The gateway reports a new bot's version."""

    @classmethod
    def of(cls, event: Event) -> "GatewaySetup":
        """Raises an ArenaError for whatever would keep every bot out."""
        from arena.remote.certificates import read_pair  # slow to load

        tokens = TokenFile(event.path)
        tokens.read()
        identity = event.tls and read_pair(*event.tls)
        _try_address(event.listen)
        games = Setup(
            event.game,
            event.rules.options,
            event.adjudication,
            event.trace,
            game_file=event.rules.file,
        )
        return cls(games, event.listen, identity, tokens)


class Invited(NamedTuple):
    invitations: Mapping[str, Invitation] = {}
    first_names: Mapping[str, str] = {}
    """A token under any name of a renamed bot admits that bot."""


class EventOver:
    """The event is over, so the bots need not call again."""


class _GatewaySlot(LocalSlot):
    remote = True
    batch_seconds = 0  # a remote bot may leave, so its games go out one at a time


class Gateway(WorkerProcess):
    """The gateway's process times each bot's absence, so no bot is overdue while it is down."""

    def __init__(self, setup: GatewaySetup, count: int, workers: LocalWorkers) -> None:
        slots = [_GatewaySlot() for _ in range(count)]
        super().__init__("arena.workers.gateway_process", slots, 1, workers.selector)
        self.presence = _NOBODY
        self.address: Address | None = None
        """Where the gateway listens, or None while it does not."""
        self.wrong_tokens: list[WrongTokens] = []
        self._setup = setup
        self._invited = Invited()

    @property
    def overdue(self) -> frozenset[str]:
        """Empty while a message from the gateway is unread, since a bot may just have come."""
        return frozenset() if self.channels[-1].poll() else self.presence.overdue

    def invite(self, invited: Invited) -> None:
        if invited != self._invited:
            self._invited = invited
            if self.channels:
                send(self.channels[-1], invited)

    def close_for_good(self) -> None:
        """Ends the process. Do not ask for reports afterwards, since that would restart it."""
        send(self.channels[-1], EventOver())
        self.wait(10)  # it stays a moment for a bot that is between two calls

    def start(self) -> None:
        super().start()
        send(self.channels[-1], self._setup)
        send(self.channels[-1], self._invited)

    def take(self, channel: "Connection[Any, Any]", message: Any) -> Reports:
        if isinstance(message, Presence):
            self.presence = message
        elif isinstance(message, Address):  # a restart must listen on the same port
            self.address, self._setup = message, replace(self._setup, address=message)
        elif isinstance(message, WrongTokens):
            self.wrong_tokens.append(message)
        else:
            if isinstance(message, Report) and message.versions:  # a restart must know them
                versions = {**self._setup.versions, **message.versions}
                self._setup = replace(self._setup, versions=versions)
            return super().take(channel, message)
        return []

    def restart(self, last_words: str) -> None:
        if self.address is None:
            raise CannotRun(f"cannot listen on {self._setup.address}: {last_words}")
        self.presence, self.address = _NOBODY, None
        self.start()


def _try_address(address: Address) -> None:
    """Binds the address once, because gRPC does not say why it cannot listen."""
    try:
        family, *_, place = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind(place)
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", None) or error
        raise CannotRun(f"cannot listen on {address}: {why}; choose another `listen`") from None
