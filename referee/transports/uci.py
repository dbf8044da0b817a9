"""The Universal Chess Interface, by its specification of April 2004."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from referee.core.clock import TimeControl
from referee.core.protocol import protocol_error
from referee.games.interface import as_text, suggest
from referee.transports.engine import Engine, refusal
from referee.v1.referee_pb2 import BotMessage, Hello, Param, Ready, ScoreScale, Start, Turn

_OPTION = re.compile(r"option name (.+?) type (check|spin|combo|button|string)\b(.*)")
_SCORE = re.compile(rb"\sscore\s+(cp|mate)\s+([+-]?[0-9]{1,9})\b")
_DEPTH = re.compile(rb"\sdepth\s+([0-9]{1,9})\b")
_NODES = re.compile(rb"\snodes\s+([0-9]{1,18})\b")
_LESSER_LINE = re.compile(rb"multipv\s+(?!1\b)[0-9]")
_MAX_HELD = 4096
_UNLIMITED_MS = 2000
"""The time for a turn with no limit at all, since a bare `go` might never end."""
_EMPTY = "<empty>"
_CHESS960 = "uci_chess960"
_NOT_TUNABLE = re.compile("threads|hash|multipv|uci_.*")


class _Option(NamedTuple):
    name: str
    kind: str
    details: str
    """The rest of its line, such as ` default 16 min 1 max 1024`."""

    def values(self, key: str) -> list[str]:
        return re.findall(rf" {key} (.*?)(?= (?:min|max|var|default) |$)", self.details)

    @property
    def default(self) -> str:
        """The option's default value, as the engine spells it."""
        return "".join(self.values("default")[:1])

    def param(self) -> Param:
        low, high = (_whole(self.values(key)) for key in ("min", "max"))
        default = "" if self.default == _EMPTY else self.default
        return Param(name=self.name, default_value=default, min=low, max=high, whole=True)

    def command(self, value: str) -> str:
        """The command that sets the option. It checks the value, as engines ignore bad ones."""
        choices = ["true", "false"] if self.kind in ("check", "button") else self.values("var")
        if value and value == self.default and self.kind != "button":  # even if out of its range
            return f"setoption name {self.name} value {value}\n"
        if self.kind == "spin":
            low, high = (_whole(self.values(key)) for key in ("min", "max"))
            number = _whole([value])
            if (
                number is None
                or (low is not None and number < low)
                or (high is not None and number > high)
            ):
                raise refusal(
                    f"takes a whole number from {low} to {high} as {self.name}, not {value!r}"
                )
        elif self.kind != "string":
            if not (found := [each for each in choices if each.lower() == value.lower()]):
                raise refusal(f"takes {' or '.join(choices)} as {self.name}, not {value!r}")
            value = found[0]
        if self.kind == "button":
            return f"setoption name {self.name}\n" if value == "true" else ""
        if value in ("", _EMPTY):
            # Some engines take `<empty>` for a file's name, and others fail without it.
            value = _EMPTY if self.default == _EMPTY else ""
        return f"setoption name {self.name} value {value}\n"


class Uci(Engine):
    game = "chess"
    greeting = b"uci\n"

    def __init__(self) -> None:
        super().__init__()
        self._awaited: str | None = "uciok"
        self._name = ""
        self._options: dict[str, _Option] = {}
        """The engine's options by their names in lower case, in the order of declaration."""
        self._changed: set[str] = set()
        """The options to which the last game gave values."""
        self._position = self._clocks = ""
        self._has_moves = False
        self._unanswered = 0
        """How many times it has yet to say `readyok`."""
        self._turn_id = 0
        self._scored = self._counted = b""
        """The last lines of this search with a score, and with a count of nodes."""

    def feed(self, data: bytes) -> Iterable[BotMessage]:
        """Takes a search's lines together, since only the last few matter."""
        if self._awaited != "bestmove":
            return super().feed(data)
        held = self.unfinished + data
        if (end := held.find(b"bestmove")) < 0 and len(held) < _MAX_HELD:
            self.unfinished = held
            return ()
        self.unfinished, searched = b"", held.rfind(b"\n", 0, len(held) if end < 0 else end) + 1
        self._note(held[:searched])
        return super().feed(held[searched:])

    def _start(self, start: Start) -> str:
        commands = self._set_options(start.params, start.options.get("chess960") == "true")
        if commands or not self._position:  # an engine may set itself up only when it is asked this
            commands += "isready\n"
        self._unanswered = 2 if commands else 1
        self._position = f"position fen {start.position}" if start.position else "position startpos"
        self._has_moves, self._awaited = False, "readyok"
        self._clocks = "wtime {0} btime {1}" if start.seat == 0 else "wtime {1} btime {0}"
        own = TimeControl.parse(start.time_control)
        theirs = TimeControl.parse(start.opponent_time_control or start.time_control)
        white, black = (  # UCI knows no delay
            (each.increment or each.delay) // 1000
            for each in ((theirs, own) if start.seat else (own, theirs))
        )
        if white or black:
            self._clocks += f" winc {white} binc {black}"
        self._per_move = own.per_move
        return f"{commands}ucinewgame\nisready\n"

    def _set_options(self, params: Mapping[str, str], is_chess960: bool) -> str:
        """Sets all params for every game, as an engine may apply one only when another comes."""
        options, wanted = self._options, {}
        for name, value in sorted(params.items()):
            if (key := " ".join(name.lower().split())) not in self._options:
                raise refusal(f"has no option {name!r}; {suggest(name, self._options)[:600]}")
            if key == _CHESS960 and value.lower() != as_text(is_chess960):  # it changes castling
                raise refusal(f"cannot have {name} set; the game's option chess960 decides that")
            if value not in ("", _EMPTY) or options[key].default != _EMPTY:  # else it is unset
                wanted[key] = value
        if is_chess960:
            if _CHESS960 not in options:
                raise refusal("has no option UCI_Chess960, so it does not play Chess960")
            wanted[_CHESS960] = "true"
        # What the last game's params set, and this one's do not, goes back to its default.
        values = {key: options[key].default for key in self._changed} | wanted
        self._changed = {key for key in wanted if options[key].kind != "button"}
        # With Stockfish's UPDATE_ON_LAST, no tuned value counts until the last one declared comes.
        if any(map(self._is_tunable, values)) and self._is_tunable(last := list(options)[-1]):
            values.setdefault(last, options[last].default)
        # Threads goes first, so that all of the threads share in clearing a large hash table.
        order = sorted(filter(values.__contains__, options), key=lambda key: key != "threads")
        return "".join(options[key].command(values[key]) for key in order)

    def _is_tunable(self, key: str) -> bool:
        option = self._options[key]
        return option.kind == "spin" and bool(option.default) and not _NOT_TUNABLE.fullmatch(key)

    def _turn(self, turn: Turn) -> str:
        if moves := " ".join(turn.moves):
            self._position += f" {moves}" if self._has_moves else f" moves {moves}"
            self._has_moves = True
        self._awaited, self._turn_id, self._scored, self._counted = "bestmove", turn.id, b"", b""
        limits, budget = f" nodes {turn.nodes}" if turn.nodes else "", turn.budget_ms
        if turn.depth:
            limits += f" depth {turn.depth}"
        if not budget:
            limits = limits or f" movetime {_UNLIMITED_MS}"
        elif self._per_move:
            limits += f" movetime {budget}"
        else:
            limits += " " + self._clocks.format(budget, turn.opponent_clock_ms or 1)
            if turn.moves_to_go:
                limits += f" movestogo {turn.moves_to_go}"
        return f"{self._position}\ngo{limits}\n"

    def _read(self, line: bytes) -> BotMessage | None:
        if self._awaited == "bestmove" and b"bestmove" not in line.lstrip()[:8]:
            self._note(line)
            return None
        first, *rest = line.decode(errors="replace").split() or [""]
        if first == self._awaited == "readyok" and self._unanswered > 1:
            self._unanswered -= 1
            return None
        if first == self._awaited:
            self._awaited = None
            if first == "bestmove":
                return self._move(rest[0] if rest else "")
            return self._hello() if first == "uciok" else BotMessage(ready=Ready())
        if self._awaited == "uciok":
            if first == "?" or first.startswith('{"'):  # GTP or JSON, and not a banner
                raise protocol_error(f"answered uci with {line[:60]!r}")
            if (first, *rest[:1]) == ("id", "name"):
                self._name = " ".join(rest[1:])
            elif found := _OPTION.match(" ".join([first, *rest])):
                self._options[found[1].lower()] = _Option(*found.groups())
        return BotMessage()

    def _hello(self) -> BotMessage:
        hello = Hello(version=self._name, games=[self.game], lean=True, score_scale=ScoreScale())
        hello.params.extend(option.param() for option in self._options.values())
        return BotMessage(hello=hello)

    def _note(self, lines: bytes) -> None:
        """Keeps the last count, and the last score. A bound stands in only if there is no other."""
        counted = bound = exact = b""
        for whole in reversed(lines.split(b"\n")):
            line = whole.partition(b"string")[0]
            if line.lstrip()[:4] != b"info":
                continue
            if not counted and b"nodes" in line:
                counted = line
            if not exact and b"score" in line and not _LESSER_LINE.search(line):
                bound, exact = (bound or line, b"") if b"bound" in line else (bound, line)
            if counted and exact:
                break
        is_bound = not self._scored or b"bound" in self._scored
        self._scored = exact or (bound if is_bound else b"") or self._scored
        self._counted = counted or self._counted

    def _move(self, text: str) -> BotMessage:
        message = BotMessage()
        move = message.move
        move.id, move.text = self._turn_id, text
        if score := _SCORE.search(self._scored):
            if score[1] == b"cp":
                move.score = int(score[2])
            else:
                move.mate = int(score[2])
        if depth := _DEPTH.search(self._scored):
            move.depth = int(depth[1])
        if nodes := _NODES.search(self._counted):
            move.nodes = int(nodes[1])
        return message


def _whole(texts: list[str]) -> int | None:
    return int(texts[0]) if texts and re.fullmatch("[+-]?[0-9]{1,19}", texts[0]) else None
