"""The files of -pgnout, -epdout and -log, which grow as games finish."""

import os
import re
import zlib
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import cast

from arena.errors import BadInput
from arena.fastchess.arguments import Arguments, Keys
from arena.fastchess.scoreboard import ending
from arena.model.record import LoggedGame, MoveEntry, Record, rules_of
from arena.reports.pgn import chess_moves, engine_note, pgn_tags, pgn_text
from arena.storage.bot_logs import log_path
from arena.text import last_lines, printable_lines
from referee.core.reasons import Reason
from referee.games.chess import ChessPosition

_NOT_RECORDED = ("seldepth", "hashfull", "tbhits", "pv", "latency")
_KEPT_IN_MIN = {
    *("Event", "Site", "Date", "Round", "White", "Black", "Result", "SetUp", "FEN", "Variant"),
    *("GameId", "StartedAt"),
}
_MARK = re.compile(rb'\[GameId "([^"]+)"\]\s+\[StartedAt "([^"]+)"\]')


class _GrowingFile:
    def __init__(self, keys: Keys, ending: str) -> None:
        """Raises BadInput."""
        stamped = f"fastchess_{datetime.now():%Y%m%d_%H%M%S}.{ending}"
        self.path = Path(keys.given.get("file") or stamped)
        self._appends = keys.is_true("append", default=True)
        if not self.path.parent.is_dir() or self.path.is_dir():
            raise BadInput(f"-{keys.flag}: cannot write {self.path}, for want of such a folder")

    def begin(self) -> None:
        open(self.path, "ab" if self._appends else "wb").close()

    def write(self, text: str) -> None:
        with open(self.path, "a", encoding="utf-8") as file:
            file.write(text)


class PgnFile(_GrowingFile):
    def __init__(self, arguments: Arguments) -> None:
        super().__init__(keys := arguments["pgnout"], "pgn")
        self._site = arguments.values.given.get("site", "?")
        self._spell = _NOTATIONS[keys.choice("notation", *_NOTATIONS)]
        self._wanted = {key for key in ("min", "nodes", "nps", "timeleft") if keys.is_true(key)}
        self._written: set[tuple[bytes, bytes]] = set()
        lacking = [*filter(keys.is_true, _NOT_RECORDED), *keys.given.keys() & {"match_line"}]
        if lacking:
            arguments.ignored.append(f"-pgnout {', '.join(lacking)}, which Quarena does not record")

    def begin(self) -> None:
        """Notes the games that the file has, so that resuming writes each game exactly once."""
        super().begin()
        data = self.path.read_bytes() if self.path.is_file() else b""
        last = max(0, data.rfind(b"[Event "))
        if _MARK.search(data, last) and not data.rstrip().endswith((b"1-0", b"0-1", b"1/2")):
            os.truncate(self.path, last)  # a game of ours was cut short, as by a full disk
            data = data[:last]
        self._written = set(_MARK.findall(data))

    def add(self, record: Record, event: str, round: int, versions: Mapping[str, str]) -> None:
        if (record.result.id.encode(), record.header["started_at"].encode()) in self._written:
            return
        game = record.game()
        tags = pgn_tags(record, game, event, str(round), versions) | {"Site": self._site}
        if game["reason"] == Reason.ILLEGAL_MOVE:
            tags["Termination"] = "illegal move"
        elif game["reason"] == Reason.PROTOCOL_ERROR:
            tags["Termination"] = "abandoned"
        if "min" in self._wanted:
            tags = {tag: value for tag, value in tags.items() if tag in _KEPT_IN_MIN}
            self.write(pgn_text(tags, chess_moves(game, lambda _: "", self._spell)))
            return
        last = game["moves"][-1:]

        def note(move: MoveEntry) -> str:
            return self._note(move) + (f", {ending(record)}" if move is last[0] else "")

        self.write(pgn_text(tags | _times(game), chess_moves(game, note, self._spell)))

    def _note(self, move: MoveEntry) -> str:
        nodes, seconds = move.get("nodes", 0), move["elapsed_ms"] / 1000
        more = {
            "timeleft": f"tl={move['clock_ms'] / 1000:.3f}s",
            "nodes": f"n={nodes:.0f}",
            "nps": f"nps={nodes / seconds if seconds else 0:.0f}",
        }
        return ", ".join([engine_note(move), *(more[key] for key in more if key in self._wanted)])

    def checksum(self) -> str:
        return f"File {self.path} has CRC32: {zlib.crc32(self.path.read_bytes()):#x}"


class EpdFile(_GrowingFile):
    def __init__(self, arguments: Arguments) -> None:
        super().__init__(arguments["epdout"], "epd")

    def add(self, record: Record, is_new: bool) -> None:
        if is_new or not self._appends:
            game = record.game()
            position = cast(ChessPosition, rules_of(game).start())
            for move in game["moves"]:
                position.play(move["text"])
            *fields, quiet_moves, number = position.fen().split()
            self.write(f"{' '.join(fields)} hmvc {quiet_moves}; fmvn {number};\n")


class FaultFile(_GrowingFile):
    """Each forfeit, with the end of what its engine printed."""

    def __init__(self, arguments: Arguments) -> None:
        super().__init__(arguments["log"], "log")

    def add(self, record: Record, results: Path) -> None:
        if offender := record.result.offender:
            path = log_path(results, offender, record.result.id)
            output = last_lines(path.read_bytes(), 40) if path.exists() else ""
            self.write(
                printable_lines(f"Warning; {record.header['detail']}\n{output}".strip()) + "\n"
            )


def _times(game: LoggedGame) -> dict[str, str]:
    start = datetime.fromisoformat(game["started_at"])
    duration = timedelta(seconds=sum(move["elapsed_ms"] for move in game["moves"]) // 1000)
    return {
        "GameDuration": f"{duration!s:0>8}",
        "GameStartTime": f"{start:%Y-%m-%dT%H:%M:%S %z}",
        "GameEndTime": f"{start + duration:%Y-%m-%dT%H:%M:%S %z}",
    }


def _long(position: ChessPosition, move: str) -> str:
    """Such as Ng1f3 or e5xd6."""
    short = position.san(move)
    found = re.fullmatch("([KQRBN]?)[a-h]?[1-8]?(x?)([a-h][1-8].*)", short)
    return f"{found[1]}{move[:2]}{found[2]}{found[3]}" if found else short


_NOTATIONS: dict[str, Callable[[ChessPosition, str], str]] = {
    "san": ChessPosition.san,
    "lan": _long,
    "uci": lambda _, move: move,
}
