"""Which remote bots may come in, which are here, and which have stayed away too long.

Waits are counted in calls of `tick`, so time in which the referee did not run counts against
nobody.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from referee.core.protocol import Fault, version_in
from referee.core.reasons import Reason
from referee.remote.reconnect import RemoteProcess
from referee.session import Session
from referee.trace import TracedSession

MAX_CONNECTIONS = 512
HELLO_WAIT = 10
"""Seconds."""
_WRONG_TOKEN = "send the metadata 'authorization: Bearer TOKEN' with a token that is in force"
_NOT_NOW = "UNAVAILABLE", "this bot is not in the event at present"


@dataclass(frozen=True, slots=True)
class Invitation:
    """The terms on which a remote bot is let in."""

    max_instances: int
    wait: float
    """The seconds that it may stay away."""
    version: str | None = None
    """What its `hello` must say, once it has played."""


class Presence(NamedTuple):
    processes: dict[str, int]
    """For each bot that is here, how many games it can play at once."""
    overdue: frozenset[str]
    """The bots that have been away for longer than their wait."""


class Goodbye(Exception):
    """How a call ends. `status` names one of gRPC's; only UNAVAILABLE invites another call."""

    def __init__(self, status: str, words: str) -> None:
        super().__init__(status, words)
        self.status = status
        self.words = words


class Away(Exception):
    """A bot has no process free. It has gone since the game was set, which is no fault."""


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
        self, game: str, tokens: Callable[[], Mapping[str, str]], trace: bool = False
    ) -> None:
        """`tokens` gives the bot for each digest that is in force."""
        self.invitations: dict[str, Invitation] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._game = game
        self._tokens = tokens
        self._trace = trace
        self._calls: set[Call] = set()
        self._processes: dict[RemoteProcess, str] = {}
        self._playing: dict[RemoteProcess, float] = {}
        """Each with the seconds since it was last connected."""
        self._away: dict[str, float] = {}
        self._versions: dict[str, str] = {}
        """Of the bots that have finished a game here."""

    def invite(self, invitations: Mapping[str, Invitation]) -> None:
        """Replaces the list. A version that a game has settled stays."""
        self.invitations = {
            name: replace(invitation, version=self._versions.get(name, invitation.version))
            for name, invitation in invitations.items()
        }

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
            raise Goodbye(*_NOT_NOW)
        # Each process may have a stream that is dead without our knowing, and a new one.
        if (
            sum(call.name == name for call in self._calls)
            > 2 * self.invitations[name].max_instances
        ):
            raise self._too_many(name)
        call = Call(name, digest, TracedSession() if self._trace else Session())
        call.session.on_change = lambda: self._changed(call)
        self._calls.add(call)
        return call

    @contextmanager
    def borrow(self, names: Sequence[str]) -> Iterator[list[RemoteProcess]]:
        """A free process for each name, for one game, which settles its version. Raises Away."""
        remotes: dict[RemoteProcess, str] = {}
        for name in names:
            own = [each for each, its in self._processes.items() if its == name]
            free = [each for each in own if each not in self._playing and each not in remotes]
            if not free or name not in self.invitations:
                raise Away
            remotes[free[-1]] = name
        self._playing |= dict.fromkeys(remotes, 0)
        first_games = {
            r: name for r, name in remotes.items() if self.invitations[name].version is None
        }
        if first_games:
            self.tick(0)  # turns away their other versions, for now
        try:
            yield list(remotes)
            self._versions |= {name: version_in(each.hello) for each, name in first_games.items()}
            self.invite(self.invitations)
        finally:
            for remote in remotes:
                del self._playing[remote]
                if remote.wire is None or remote.session.fault:
                    self._let_go(remote)

    def tick(self, seconds: float) -> None:
        tokens = self._tokens()
        for call in list(self._calls):
            call.age += seconds
            if tokens.get(call.digest) != call.name:
                self._end(call, Goodbye("UNAUTHENTICATED", "the token is no longer in force"))
            elif call.remote in self._playing and call.name not in self.invitations:
                continue  # it has left a ladder, and finishes its game
            elif call.remote is None and call.age > HELLO_WAIT:
                self._end(call, Goodbye("DEADLINE_EXCEEDED", f"send hello in {HELLO_WAIT} seconds"))
            elif call.remote and (refusal := self._refusal(call)):
                self._end(call, refusal)
        for remote, away in self._playing.items():
            self._playing[remote] = away = 0 if remote.wire else away + seconds
            invitation = self.invitations.get(self._processes.get(remote, ""))
            if away > (wait := invitation.wait if invitation else 0):
                words = f"lost its connection, and was not back within {wait:g} seconds"
                remote.session.fail(Fault(Reason.DISCONNECT, words))
        here = set(self._processes.values())
        self._away = {
            name: self._away.get(name, 0) + seconds for name in self.invitations if name not in here
        }
        self.on_change()

    def close(self, goodbye: Goodbye) -> None:
        self.invitations, self.on_change = {}, lambda: None
        for call in list(self._calls):
            self._end(call, goodbye)

    def _changed(self, call: Call) -> None:
        if fault := call.session.fault:
            if call.remote and fault.reason != Reason.DISCONNECT:
                call.remote.session.fail(fault)
            # Before `hello` the mistake would only come again; later, the next game may go well.
            status = "UNAVAILABLE" if call.remote else "INVALID_ARGUMENT"
            self._end(call, Goodbye(status, f"the bot {fault.words}"))
        elif call.remote:
            call.remote.catch_up()
        elif refusal := self._refusal(call):
            self._end(call, refusal)
        else:
            self._session(call)

    def _refusal(self, call: Call) -> Goodbye | None:
        hello, invitation = call.session.stream.hello, self.invitations.get(call.name)
        if invitation is None:
            return Goodbye(*_NOT_NOW)
        if hello.games and self._game not in hello.games:
            return Goodbye("FAILED_PRECONDITION", f"the game is {self._game}; hello lists others")
        if invitation.version not in (None, version_in(hello)):
            return Goodbye(
                "FAILED_PRECONDITION",
                f"this bot has played here as version {invitation.version!r}; "
                "for another, the organiser must use `arena run --update`",
            )
        if invitation.version is None and any(
            self._processes.get(each) == call.name and each.hello.version != hello.version
            for each in self._playing
        ):
            return Goodbye("UNAVAILABLE", "another version of this bot is in its first game")
        return None

    def _session(self, call: Call) -> None:
        hello = call.session.stream.hello
        own = [remote for remote, name in self._processes.items() if name == call.name]
        # Without an instance, only a process that is known to have dropped can be meant.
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

    def _let_go(self, remote: RemoteProcess) -> None:
        fault = remote.session.fault
        for call in [each for each in self._calls if each.remote is remote]:
            self._end(call, Goodbye("UNAVAILABLE", f"the bot {fault.words}" if fault else ""))
        self._processes.pop(remote, None)
        self.on_change()

    def _end(self, call: Call, goodbye: Goodbye) -> None:
        self._calls.discard(call)
        call.goodbye, call.session.on_change = goodbye, None
        call.session.link.close()
        if remote := call.remote:
            remote.detach()
            if remote not in self._playing and goodbye.status != "ABORTED":
                self._let_go(remote)
