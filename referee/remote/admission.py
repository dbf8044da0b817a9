"""Which remote bots may come in, which are here, and which have stayed away too long.

Waits are counted in calls of `tick`, so time in which the referee did not run counts against
nobody.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from referee.core.protocol import Fault, version_in
from referee.core.reasons import Code, Reason
from referee.remote.reconnect import RemoteProcess
from referee.session import Session
from referee.trace import TracedSession

MAX_CONNECTIONS = 512
HELLO_WAIT = 10
"""The seconds that a caller gets to send `hello`."""
_REDIAL = 3.5
"""Seconds within which a bot on the SDK calls again."""
_WRONG_TOKEN = (
    "the token is wrong, revoked or missing: set ARENA_TOKEN to the one that the organiser gave "
    "you; it is sent as the metadata 'authorization: Bearer TOKEN'"
)
_NOT_NOW = "UNAVAILABLE", "this bot is not in the event at present"


@dataclass(frozen=True, slots=True)
class Invitation:
    """The limits on one remote bot that may connect."""

    max_instances: int
    wait: float
    """The seconds that it may stay away."""


class Presence(NamedTuple):
    processes: dict[str, int]
    """For each bot that is here, how many games it can play at once."""
    overdue: frozenset[str]
    """The bots that have been away for longer than their wait."""


class WrongTokens(NamedTuple):
    calls: int
    address: str
    """The address from which the last of these calls came."""


class Goodbye(Exception):
    """How a call ends. `status` names one of gRPC's; only UNAVAILABLE invites another call."""

    def __init__(self, status: str, words: str) -> None:
        super().__init__(status, words)
        self.status = status
        self.words = words


class Away(Exception):
    """A bot has no free process, since it left after the game was scheduled. That is no fault."""


@dataclass(eq=False)
class Call:
    name: str
    digest: str
    session: Session
    remote: RemoteProcess | None = None
    age: float = 0
    goodbye: Goodbye = field(default_factory=lambda: Goodbye("UNAVAILABLE", "the stream was lost"))


def digest_of(token: str) -> str:
    """A token is random and long, so a quick hash is as safe as a slow one."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Admission:
    def __init__(
        self,
        game: str,
        tokens: Callable[[], Mapping[str, str]],
        trace: bool = False,
        versions: Mapping[str, str] = {},
    ) -> None:
        """`tokens` gives the bot for each digest that is in force."""
        self.invitations: Mapping[str, Invitation] = {}
        self.versions = dict(versions)
        """What `hello` must say, for each bot that has finished a game."""
        self.redial_within = 0.0
        """For this many seconds more, a bot that was turned away may be about to call again."""
        self._closed: Goodbye | None = None
        self.on_change: Callable[[], None] = lambda: None
        self._game = game
        self._tokens = tokens
        self._trace = trace
        self._calls: set[Call] = set()
        self._processes: dict[RemoteProcess, str] = {}
        self._playing: dict[RemoteProcess, float] = {}
        """The processes that are in a game, each with the seconds since it was last connected."""
        self._away: dict[str, float] = {}

    def invite(self, invitations: Mapping[str, Invitation]) -> None:
        self.invitations = invitations

    def presence(self) -> Presence:
        here = dict(Counter(self._processes.values()))
        overdue = frozenset(
            name
            for name, invitation in self.invitations.items()
            if name not in here and self._away.get(name, 0) >= invitation.wait
        )
        return Presence(here, overdue)

    def admit(self, token: str) -> Call:
        """A new call, whose session the transport is to connect at once. Raises Goodbye."""
        digest = digest_of(token)
        name = self._tokens().get(digest)
        if name is None:
            raise Goodbye("UNAUTHENTICATED", _WRONG_TOKEN)
        if name not in self.invitations:
            raise self._noted(self._closed or Goodbye(*_NOT_NOW))
        # Allow two calls for each process, which may call again before its lost stream is noticed.
        calls = sum(call.name == name for call in self._calls)
        if calls > 2 * self.invitations[name].max_instances:
            raise self._noted(self._too_many(name))
        call = Call(name, digest, TracedSession() if self._trace else Session())
        call.session.on_change = lambda: self._changed(call)
        self._calls.add(call)
        return call

    @contextmanager
    def borrow(self, names: Sequence[str]) -> Iterator[list[RemoteProcess]]:
        """Lends a process of each bot for one game, which fixes its version. Raises Away."""
        remotes: dict[RemoteProcess, str] = {}
        for name in names:
            own = [each for each, its in self._processes.items() if its == name]
            free = [each for each in own if each not in self._playing and each not in remotes]
            if not free or name not in self.invitations:
                raise Away
            remotes[free[-1]] = name
        self._playing |= dict.fromkeys(remotes, 0)
        if any(name not in self.versions for name in names):
            self.tick(0)  # turns away their other versions until this game is over
        try:
            yield list(remotes)
            self.versions |= {name: version_in(each.hello) for each, name in remotes.items()}
        finally:
            for remote in remotes:
                del self._playing[remote]
                if remote.wire is None or remote.session.fault:
                    self._let_go(remote)

    def tick(self, seconds: float) -> None:
        tokens = self._tokens()
        self.redial_within = max(0, self.redial_within - seconds)
        for call in list(self._calls):
            call.age += seconds
            if tokens.get(call.digest) != call.name:
                self._end(call, Goodbye("UNAUTHENTICATED", _WRONG_TOKEN))
            elif call.remote in self._playing and call.name not in self.invitations:
                continue  # it is no longer invited, but may finish its game
            elif call.remote is None and call.age > HELLO_WAIT:
                self._end(call, Goodbye("DEADLINE_EXCEEDED", f"send hello in {HELLO_WAIT} seconds"))
            elif call.remote and (refusal := self._refusal(call)):
                self._end(call, refusal)
        for remote, away in self._playing.items():
            self._playing[remote] = away = 0 if remote.wire else away + seconds
            invitation = self.invitations.get(self._processes.get(remote, ""))
            if away > (wait := invitation.wait if invitation else 0):
                words = f"lost its connection, and was not back within {wait:g} seconds"
                remote.session.fail(Fault(Reason.DISCONNECT, words, Code.CLOSED))
        here = set(self._processes.values())
        self._away = {
            name: self._away.get(name, 0) + seconds for name in self.invitations if name not in here
        }
        self.on_change()

    def close(self, goodbye: Goodbye) -> None:
        self.invitations, self.on_change, self._closed = {}, lambda: None, goodbye
        for call in list(self._calls):
            self._end(call, goodbye)

    def _changed(self, call: Call) -> None:
        if fault := call.session.fault:
            if call.remote and fault.reason != Reason.DISCONNECT:
                call.remote.session.fail(fault)
            # A mistake before `hello` would recur on each call. After it, the bot may call again.
            status = "UNAVAILABLE" if call.remote else "INVALID_ARGUMENT"
            self._end(call, Goodbye(status, f"the bot {fault.words}"))
        elif call.remote:
            call.remote.catch_up()
        elif refusal := self._refusal(call):
            self._end(call, refusal)
        else:
            self._attach(call)

    def _refusal(self, call: Call) -> Goodbye | None:
        hello, version = call.session.stream.hello, self.versions.get(call.name)
        if call.name not in self.invitations:
            return Goodbye(*_NOT_NOW)
        if hello.games and self._game not in hello.games:
            return Goodbye("FAILED_PRECONDITION", f"the game is {self._game}; hello lists others")
        if version not in (None, version_in(hello)):
            return Goodbye(
                "FAILED_PRECONDITION",
                f"this bot has played here as version {version!r}; "
                "for another, the organiser must use `arena run --update`",
            )
        if version is None and any(
            self._processes.get(each) == call.name and each.hello.version != hello.version
            for each in self._playing
        ):
            return Goodbye("UNAVAILABLE", "another version of this bot is in its first game")
        return None

    def _attach(self, call: Call) -> None:
        hello = call.session.stream.hello
        own = [remote for remote, name in self._processes.items() if name == call.name]
        # A `hello` with no instance can only resume a process whose stream is known to be lost.
        remote = next(
            (
                each
                for each in own
                if (each.hello.instance, each.hello.version) == (hello.instance, hello.version)
                and (hello.instance or not each.wire)
                and not each.session.fault
            ),
            None,
        )
        if remote is None:
            if sum(bool(each.wire) for each in own) >= self.invitations[call.name].max_instances:
                self._end(call, self._too_many(call.name))
                return
            remote = RemoteProcess(hello, self._let_go)
        for old in [each for each in self._calls if each.remote is remote]:
            self._end(old, Goodbye("ABORTED", "a newer stream gave the same hello.instance"))
        call.remote, self._processes[remote] = remote, call.name
        self._away.pop(call.name, None)
        remote.attach(call.session)
        self.on_change()

    def _too_many(self, name: str) -> Goodbye:
        most = self.invitations[name].max_instances
        return Goodbye("RESOURCE_EXHAUSTED", f"this bot's limit of processes is {most}")

    def _noted(self, goodbye: Goodbye) -> Goodbye:
        if goodbye.status in ("UNAVAILABLE", "RESOURCE_EXHAUSTED"):
            self.redial_within = _REDIAL
        return goodbye

    def _let_go(self, remote: RemoteProcess) -> None:
        fault = remote.session.fault
        for call in [each for each in self._calls if each.remote is remote]:
            self._end(call, Goodbye("UNAVAILABLE", f"the bot {fault.words}" if fault else ""))
        self._processes.pop(remote, None)
        self.on_change()

    def _end(self, call: Call, goodbye: Goodbye) -> None:
        self._calls.discard(call)
        call.goodbye, call.session.on_change = self._noted(goodbye), None
        call.session.link.close()
        if remote := call.remote:
            remote.detach()
            if remote not in self._playing and goodbye.status != "ABORTED":
                self._let_go(remote)
