"""The Go Text Protocol, version 2. Commands go out together, and are answered in order."""

from collections import deque

from referee.core.clock import TimeControl
from referee.core.protocol import protocol_error
from referee.games.interface import suggest
from referee.transports.codec import MAX_MESSAGE
from referee.transports.engine import Engine, refusal
from referee.v1.referee_pb2 import BotMessage, Hello, Move, Ready, Resign, Start, Turn

_MAY_FAIL = ("name", "version", "time_left", "set_random_seed")


class Gtp(Engine):
    game = "go"
    greeting = b"name\nversion\nlist_commands\n"

    def __init__(self) -> None:
        super().__init__()
        self._asked = deque(self.greeting.decode().split())
        self._response = bytearray()
        self._names: list[str] = []
        self._known: list[str] = []
        self._moves = 0
        """Those of this game that it has been sent, or has made."""
        self._has_moved = False
        self._turn_id = 0

    def _start(self, start: Start) -> str:
        for name in {name.partition(" ")[0] for name in start.params}.difference(self._known):
            raise refusal(f"has no command {name!r}; {suggest(name, self._known)[:600]}")
        self._moves, self._has_moved, self._turn_id = 0, False, 0
        time = TimeControl.parse(start.time_control)
        seconds, stones = time.base // 1_000_000, 1 if time.per_move else time.period
        # Overtime without stones is how GTP says that there is no clock.
        clock = f"0 {seconds} {stones}" if stones else f"{seconds} 0 0" if time.base else "0 1 0"
        return self._ask(
            *self._if_known(f"set_random_seed {start.seed}"),
            f"boardsize {start.options['size']}",
            "clear_board",
            f"komi {start.options['komi']}",
            *self._if_known(f"time_settings {clock}"),
            *(f"{name} {value}" for name, value in sorted(start.params.items())),
        )

    def _turn(self, turn: Turn) -> str:
        commands = []
        for move in turn.moves[self._has_moved :]:  # genmove has played its own already
            commands.append(f"play {'bw'[self._moves % 2]} {move}")
            self._moves += 1
        colour = "bw"[self._moves % 2]
        self._moves, self._has_moved, self._turn_id = self._moves + 1, True, turn.id
        if turn.budget_ms:
            seconds = turn.budget_ms // 1000
            commands += self._if_known(f"time_left {colour} {seconds} {turn.moves_to_go}")
        return self._ask(*commands, f"genmove {colour}")

    def _if_known(self, command: str) -> list[str]:
        return [command] * (command.split()[0] in self._known)

    def _ask(self, *commands: str) -> str:
        self._asked += commands
        return "".join(f"{command}\n" for command in commands)

    def _read(self, line: bytes) -> BotMessage | None:
        if line.strip():
            if not self._response and not (self._asked and line.startswith((b"=", b"?"))):
                raise protocol_error(
                    f"sent {line[:60]!r}, which is no answer in GTP; "
                    "anything else belongs on standard error"
                )
            self._response += line + b"\n"
            if len(self._response) > MAX_MESSAGE:
                raise protocol_error("sent an answer of over 1 MiB")
            return None
        if not self._response:
            return BotMessage()
        response, self._response = self._response.decode(errors="replace"), bytearray()
        return self._answered(self._asked.popleft(), response[0] == "=", response[1:].strip())

    def _answered(self, command: str, succeeded: bool, text: str) -> BotMessage | None:
        word = command.split()[0]
        if not succeeded and word not in _MAY_FAIL:
            words = f"refused `{command}` with {text[:200]!r}"
            raise protocol_error(words) if self._turn_id else refusal(words)
        if word in ("name", "version") and succeeded:
            self._names.append(text)
        if self._asked:
            return None
        if self._turn_id:
            if text.lower() == "resign":
                return BotMessage(resign=Resign(id=self._turn_id))
            return BotMessage(move=Move(id=self._turn_id, text=text))
        if self._known:
            return BotMessage(ready=Ready())
        self._known = text.split() or ["list_commands"]
        return BotMessage(hello=Hello(version=" ".join(self._names), games=[self.game], lean=True))
