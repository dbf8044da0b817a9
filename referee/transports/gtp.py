"""The Go Text Protocol, version 2. Commands go out together, and are answered in order.

The rules count every stone as alive, but most engines pass with dead stones on the board. So an
engine that passes is asked for the dead stones. If it names any, its pass is taken back, and for
the rest of the game its moves are asked for with the command that has it capture them.
"""

import math
from collections import deque

from referee.core.clock import TimeControl
from referee.core.protocol import protocol_error
from referee.games.interface import suggest
from referee.transports.codec import MAX_MESSAGE
from referee.transports.engine import Engine, refusal
from referee.v1.referee_pb2 import BotMessage, Hello, Move, Ready, Resign, Start, Turn

_MAY_FAIL = ("name", "version", "time_left", "set_random_seed", "final_status_list", "undo")
_LIST_DEAD = "final_status_list dead"
_CLEAN_UP = "kgs-genmove_cleanup"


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
        """How many of this game's moves the engine has been sent, or has made."""
        self._has_moved = False
        self._turn_id = 0
        self._colour = "b"
        self._time_left: list[str] = []
        """The command that told the engine its time for this turn, if one was sent."""
        self._genmove = "genmove"

    def _start(self, start: Start) -> str:
        for name in {name.partition(" ")[0] for name in start.params}.difference(self._known):
            raise refusal(f"has no command {name!r}; {suggest(name, self._known)[:600]}")
        self._moves, self._has_moved, self._turn_id = 0, False, 0
        self._genmove = "genmove"
        time = TimeControl.parse(start.time_control)
        seconds, stones = _in_seconds(time.base // 1000, 1 if time.per_move else time.period)
        # Overtime without stones is how GTP says that there is no clock.
        clock = f"0 {seconds} {stones}" if stones else f"{seconds} 0 0" if time.base else "0 1 0"
        return self._ask(
            f"boardsize {start.options['size']}",
            "clear_board",
            *self._if_known(f"set_random_seed {start.seed}"),  # last, as a new board reseeds
            f"komi {start.options['komi']}",
            *self._if_known(f"time_settings {clock}"),
            *(f"{name} {value}" for name, value in sorted(start.params.items())),
        )

    def _turn(self, turn: Turn) -> str:
        commands, self._time_left = [], []
        for move in turn.moves[self._has_moved :]:  # genmove has played its own already
            commands.append(f"play {'bw'[self._moves % 2]} {move}")
            self._moves += 1
        self._colour = colour = "bw"[self._moves % 2]
        self._moves, self._has_moved, self._turn_id = self._moves + 1, True, turn.id
        if turn.budget_ms:
            seconds, stones = _in_seconds(turn.budget_ms, turn.moves_to_go)
            self._time_left = self._if_known(f"time_left {colour} {seconds} {stones}")
        return self._ask(*commands, *self._time_left, f"{self._genmove} {colour}")

    def _if_known(self, command: str) -> list[str]:
        return [command] if command.split()[0] in self._known else []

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
        if command == _LIST_DEAD and self._turn_id:
            return self._after_pass(text if succeeded else None)
        if self._turn_id:
            return self._moved(text)
        if self._known:
            return BotMessage(ready=Ready())
        self._known = text.split() or ["list_commands"]
        return BotMessage(hello=Hello(version=" ".join(self._names), games=[self.game], lean=True))

    def _moved(self, text: str) -> BotMessage | None:
        if text.lower() == "resign":
            return BotMessage(resign=Resign(id=self._turn_id))
        if text.lower() != "pass" or self._genmove == _CLEAN_UP:
            return BotMessage(move=Move(id=self._turn_id, text=text))
        if "final_status_list" not in self._known:
            return self._after_pass(None)
        self.follow_up = self._ask(_LIST_DEAD).encode()
        return None

    def _after_pass(self, dead: str | None) -> BotMessage | None:
        """`dead` is the engine's list of dead stones, or None if it cannot give one."""
        if dead == "" or _CLEAN_UP not in self._known:
            left = dead and f"passed, though it holds these stones dead: {' '.join(dead.split())}"
            return BotMessage(move=Move(id=self._turn_id, text="pass", comment=left or None))
        self._genmove = _CLEAN_UP
        again = *self._if_known("undo"), *self._time_left, f"{_CLEAN_UP} {self._colour}"
        self.follow_up = self._ask(*again).encode()
        return None


def _in_seconds(milliseconds: int, stones: int) -> tuple[int, int]:
    """A time for so many stones, in GTP's whole seconds. It is never 0, which starts overtime.

    Less than a second becomes one second for more stones, at the same pace or a faster one.
    """
    if not 0 < milliseconds < 1000:
        return milliseconds // 1000, stones
    return 1, math.ceil(stones * 1000 / milliseconds)
