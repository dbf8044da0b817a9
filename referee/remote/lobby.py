"""Which remote bots may come in, which are here, and which have stayed away too long.

Waits are counted in calls of `tick`, so time in which the referee did not run counts against
nobody.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from referee.remote.visitor import Visitor
from referee.seat import Seat
from referee.stream import Fault, version_in
from referee.trace import TracedSeat

MAX_CONNECTIONS = 512
HELLO_WAIT = 10
"""Seconds."""
_WRONG_TOKEN = "send the metadata 'authorization: Bearer TOKEN' with a token that is in force"
_NOT_NOW = "UNAVAILABLE", "this bot is not in the event at present"


@dataclass(frozen=True, slots=True)
class Guest:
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
    seat: Seat
    visitor: Visitor | None = None
    age: float = 0
    goodbye: Goodbye = field(default_factory=lambda: Goodbye("UNAVAILABLE", "the stream was lost"))


def digest_of(token: str) -> str:
    """A token is random and long, so a quick hash is as safe as a slow one."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Lobby:
    def __init__(
        self, game: str, tokens: Callable[[], Mapping[str, str]], trace: bool = False
    ) -> None:
        """`tokens` gives the bot for each digest that is in force."""
        self.guests: dict[str, Guest] = {}
        self.on_change: Callable[[], None] = lambda: None
        self._game = game
        self._tokens = tokens
        self._trace = trace
        self._calls: set[Call] = set()
        self._visitors: dict[Visitor, str] = {}
        self._playing: dict[Visitor, float] = {}
        """Each with the seconds since it was last connected."""
        self._away: dict[str, float] = {}
        self._versions: dict[str, str] = {}
        """Of the bots that have finished a game here."""

    def invite(self, guests: Mapping[str, Guest]) -> None:
        """Replaces the list. A version that a game has settled stays."""
        self.guests = {
            name: replace(guest, version=self._versions.get(name, guest.version))
            for name, guest in guests.items()
        }

    def presence(self) -> Presence:
        here = dict(Counter(self._visitors.values()))
        overdue = frozenset(
            name
            for name, guest in self.guests.items()
            if name not in here and self._away.get(name, 0) >= guest.wait
        )
        return Presence(here, overdue)

    def admit(self, token: str) -> Call:
        """A new call, whose seat the transport is to connect at once. Raises Goodbye."""
        digest = digest_of(token)
        name = self._tokens().get(digest)
        if name is None:
            raise Goodbye("UNAUTHENTICATED", _WRONG_TOKEN)
        if name not in self.guests:
            raise Goodbye(*_NOT_NOW)
        # Each process may have a stream that is dead without our knowing, and a new one.
        if sum(call.name == name for call in self._calls) > 2 * self.guests[name].max_instances:
            raise self._too_many(name)
        call = Call(name, digest, TracedSeat() if self._trace else Seat())
        call.seat.on_change = lambda: self._changed(call)
        self._calls.add(call)
        return call

    @contextmanager
    def borrow(self, names: Collection[str]) -> Iterator[dict[str, Visitor]]:
        """A free process of each bot, for one game, which settles its version. Raises Away."""
        free = {name: each for each, name in self._visitors.items() if each not in self._playing}
        if any(name not in free or name not in self.guests for name in names):
            raise Away
        visitors = {name: free[name] for name in names}
        self._playing |= dict.fromkeys(visitors.values(), 0)
        if first_games := [name for name in names if self.guests[name].version is None]:
            self.tick(0)  # turns away their other versions, for now
        try:
            yield visitors
            self._versions |= {name: version_in(visitors[name].hello) for name in first_games}
            self.invite(self.guests)
        finally:
            for visitor in visitors.values():
                del self._playing[visitor]
                if visitor.wire is None or visitor.seat.fault:
                    self._let_go(visitor)

    def tick(self, seconds: float) -> None:
        tokens = self._tokens()
        for call in list(self._calls):
            call.age += seconds
            if tokens.get(call.digest) != call.name:
                self._end(call, Goodbye("UNAUTHENTICATED", "the token is no longer in force"))
            elif call.visitor in self._playing and call.name not in self.guests:
                continue  # it has left a ladder, and finishes its game
            elif call.visitor is None and call.age > HELLO_WAIT:
                self._end(call, Goodbye("DEADLINE_EXCEEDED", f"send hello in {HELLO_WAIT} seconds"))
            elif call.visitor and (refusal := self._refusal(call)):
                self._end(call, refusal)
        for visitor, away in self._playing.items():
            self._playing[visitor] = away = 0 if visitor.wire else away + seconds
            guest = self.guests.get(self._visitors.get(visitor, ""))
            if away > (wait := guest.wait if guest else 0):
                words = f"lost its connection, and was not back within {wait:g} seconds"
                visitor.seat.fail(Fault("disconnect", words))
        here = set(self._visitors.values())
        self._away = {
            name: self._away.get(name, 0) + seconds for name in self.guests if name not in here
        }
        self.on_change()

    def close(self, goodbye: Goodbye) -> None:
        self.guests, self.on_change = {}, lambda: None
        for call in list(self._calls):
            self._end(call, goodbye)

    def _changed(self, call: Call) -> None:
        if fault := call.seat.fault:
            if call.visitor and fault.reason != "disconnect":
                call.visitor.seat.fail(fault)
            # Before `hello` the mistake would only come again; later, the next game may go well.
            status = "UNAVAILABLE" if call.visitor else "INVALID_ARGUMENT"
            self._end(call, Goodbye(status, f"the bot {fault.words}"))
        elif call.visitor:
            call.visitor.catch_up()
        elif refusal := self._refusal(call):
            self._end(call, refusal)
        else:
            self._seat(call)

    def _refusal(self, call: Call) -> Goodbye | None:
        hello, guest = call.seat.stream.hello, self.guests.get(call.name)
        if guest is None:
            return Goodbye(*_NOT_NOW)
        if hello.games and self._game not in hello.games:
            return Goodbye("FAILED_PRECONDITION", f"the game is {self._game}; hello lists others")
        if guest.version not in (None, version_in(hello)):
            return Goodbye(
                "FAILED_PRECONDITION",
                f"this bot has played here as version {guest.version!r}; "
                "for another, the organiser must use `arena run --update`",
            )
        if guest.version is None and any(
            self._visitors.get(each) == call.name and each.hello.version != hello.version
            for each in self._playing
        ):
            return Goodbye("UNAVAILABLE", "another version of this bot is in its first game")
        return None

    def _seat(self, call: Call) -> None:
        hello = call.seat.stream.hello
        own = [visitor for visitor, name in self._visitors.items() if name == call.name]
        # Without an instance, only a process that is known to have dropped can be meant.
        visitor = next(
            (
                each
                for each in own
                if (each.hello.instance, each.hello.version) == (hello.instance, hello.version)
                and (hello.instance or not each.wire)
                and not each.seat.fault
            ),
            None,
        )
        if visitor is None:
            if sum(bool(each.wire) for each in own) >= self.guests[call.name].max_instances:
                self._end(call, self._too_many(call.name))
                return
            visitor = Visitor(hello, self._let_go)
        for old in [each for each in self._calls if each.visitor is visitor]:
            self._end(old, Goodbye("ABORTED", "a newer stream gave the same hello.instance"))
        call.visitor, self._visitors[visitor] = visitor, call.name
        self._away.pop(call.name, None)
        visitor.attach(call.seat)
        self.on_change()

    def _too_many(self, name: str) -> Goodbye:
        most = self.guests[name].max_instances
        return Goodbye("RESOURCE_EXHAUSTED", f"this bot's limit of processes is {most}")

    def _let_go(self, visitor: Visitor) -> None:
        fault = visitor.seat.fault
        for call in [each for each in self._calls if each.visitor is visitor]:
            self._end(call, Goodbye("UNAVAILABLE", f"the bot {fault.words}" if fault else ""))
        self._visitors.pop(visitor, None)
        self.on_change()

    def _end(self, call: Call, goodbye: Goodbye) -> None:
        self._calls.discard(call)
        call.goodbye, call.seat.on_change = goodbye, None
        call.seat.link.close()
        if visitor := call.visitor:
            visitor.detach()
            if visitor not in self._playing and goodbye.status != "ABORTED":
                self._let_go(visitor)
