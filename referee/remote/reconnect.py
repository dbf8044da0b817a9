"""One process of a remote bot, as one session that outlasts its streams.

The game sees a single unbroken stream. Behind it, each new stream is brought up to date: `start`
again, and then any open turn with every move. So a lost connection costs a bot only its own time.
"""

from collections.abc import Callable

from referee.session import Session, now
from referee.trace import Noted, TracedSession
from referee.v1.referee_pb2 import BotMessage, Hello, Ready, RefereeMessage, Turn


class RemoteProcess:
    def __init__(self, hello: Hello, on_close: Callable[["RemoteProcess"], None]) -> None:
        self.wire: Session | None = None
        """The present stream; None while the connection is down."""
        self.drops = 0
        """How many times the connection was lost in the present game."""
        self.spent: Callable[[], int] = lambda: 0
        """What the open turn has been charged so far."""
        self._on_close = on_close
        self._start: RefereeMessage | None = None
        self._moves: list[str] = []
        self._turn: Turn | None = None
        self._trace: list[Noted] = []
        # What the present stream has been sent: `start`, the open turn, and how many moves.
        self._started = self._asked = False
        self._told = 0
        self.session = Session()
        self.session.connect(self)
        self.session.deliver(BotMessage(hello=hello), now())

    @property
    def hello(self) -> Hello:
        return self.session.stream.hello

    def attach(self, wire: Session) -> None:
        """Takes a stream that is past its `hello`. Call `catch_up` when it has sent `ready`."""
        self.wire, wire.on_reply = wire, self._on_reply
        self._started = self._asked = False
        self.catch_up()

    def detach(self) -> None:
        if self.wire:
            self._trace = self.take_trace()
            self.wire.on_reply = None
            self.wire = None
            self.drops += 1

    def take_trace(self) -> list[Noted]:
        trace, self._trace = self._trace, []
        return trace + (self.wire.take_trace() if isinstance(self.wire, TracedSession) else [])

    def send(self, message: RefereeMessage) -> int:
        kind = message.WhichOneof("kind")
        if kind == "start":
            self._start, self._moves, self._turn = message, [], None
            self._started, self.drops = False, 0
        elif kind == "turn":
            self._moves += message.turn.moves
            self._turn, self._asked = message.turn, False
        else:
            self._start = self._turn = None
            if self.wire and self._started:
                message.end.moves[:] = [*self._moves[self._told :], *message.end.moves]
                self.wire.link.send(message)
        self.catch_up(late=False)
        return now()

    def close(self) -> None:
        self._on_close(self)

    def catch_up(self, late: bool = True) -> None:
        wire = self.wire
        if wire is None or wire.stream.awaited == "ready" or self._start is None:
            return
        if not self._started:
            self._started, self._told = True, 0
            wire.stream.open_game()
            wire.link.send(self._start)
        elif self.session.stream.awaited == "ready":
            self.session.deliver(BotMessage(ready=Ready()), now())
        elif self._turn and not self._asked:
            message = RefereeMessage(turn=self._turn)
            message.turn.id = wire.stream.open_turn()
            message.turn.moves[:] = self._moves[self._told :]
            if late:
                _wind_down(message.turn, self.spent() // 1000)
            self._asked, self._told = True, len(self._moves)
            wire.link.send(message)

    def _on_reply(self, kind: str, message: BotMessage, arrived: int) -> None:
        if self._turn and self._asked:
            reply = BotMessage()
            reply.CopyFrom(message)
            (reply.move if kind == "move" else reply.resign).id = self._turn.id
            self._turn = None
            self.session.deliver(reply, arrived)


def _wind_down(turn: Turn, spent_ms: int) -> None:
    if turn.budget_ms:
        turn.budget_ms = max(1, turn.budget_ms - spent_ms)
        turn.clock_ms = max(0, turn.clock_ms - max(0, spent_ms - turn.delay_ms))
        turn.delay_ms = max(0, turn.delay_ms - spent_ms)
