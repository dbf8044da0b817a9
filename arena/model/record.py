"""A finished game: a line of the move log, and the part of it that standings need."""

import hashlib
import json
import zlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, NotRequired, cast

from typing_extensions import TypedDict  # pydantic checks logs by these, and needs this kind

from arena.errors import BadInput
from arena.model.job import Job
from referee.core.adjudication import Adjudication
from referee.core.game import PlayedMove, Terms
from referee.core.reasons import FORFEITS, Reason, public_detail
from referee.games import CHANCE, OptionValue, Rules, RulesError, load_rules
from referee.games.registry import allowed_file
from referee.host import Fixture, Played
from referee.v1.referee_pb2 import ScoreScale

FORMAT_VERSION = 1
REFEREE_VERSION = 2
"""Rises when the same moves would be judged differently. A record without one is of version 1.

Version 2 draws a game whose flag falls against a side that cannot win, and starts the count towards
an adjudicated draw again when a move makes progress.
"""
GAME_COPY = "played-game.py"
"""In a folder of results, a copy of the event's game file. The arena never runs it unasked."""


class MoveEntry(TypedDict):
    text: str
    seat: Literal[0, 1] | None
    """None for a move of chance."""
    elapsed_ms: float
    clock_ms: float
    stall_ms: NotRequired[float]
    comment: NotRequired[str]
    score: NotRequired[float]
    nodes: NotRequired[float]
    depth: NotRequired[int]
    mate: NotRequired[int]
    policy: NotRequired[dict[str, float]]
    policy_error: NotRequired[str]


class ClockEntry(TypedDict):
    time: str
    margin_ms: int
    grace_ms: NotRequired[float]
    nodes: NotRequired[int]
    depth: NotRequired[int]
    watchdog: NotRequired[float]


class ScaleEntry(TypedDict):
    even: float
    win: NotRequired[float]


class Header(TypedDict):
    """A line of the move log, without its moves."""

    format_version: int
    referee_version: NotRequired[int]
    id: str
    pair: str
    round: NotRequired[int]
    pair_number: NotRequired[int]
    seed: int
    game: str
    game_file: NotRequired[str]
    options: dict[str, OptionValue]
    first: str
    second: str
    clocks: list[ClockEntry]
    result: Literal["first", "second", "draw"]
    reason: str
    detail: str
    fault: NotRequired[str]
    opening_moves: int
    started_at: str
    position: NotRequired[str]
    chance_key: NotRequired[str]
    chance_key_of_old_id: NotRequired[bool]
    adjudicate: NotRequired[Adjudication]
    cpu_ms: NotRequired[list[int | None]]
    commits: NotRequired[list[str | None]]
    programs: NotRequired[list[str | None]]
    worker: NotRequired[str]
    clock_factor: NotRequired[float]
    params: NotRequired[list[dict[str, str]]]
    lag_ms: NotRequired[float]
    follows: NotRequired[str]
    last_try: NotRequired[MoveEntry]
    score_scales: NotRequired[list[ScaleEntry | None]]


class LoggedGame(Header):
    moves: list[MoveEntry]


class Result(NamedTuple):
    id: str
    pair: str
    first: str
    second: str
    result: str
    reason: str
    fingerprint: int | None = None
    """Equal for games of which one repeats the other; None if the moves are not known."""
    stalls: int = 0
    stall_ms: float = 0.0
    lag_ms: float = 0.0
    first_cpu_ms: int | None = None
    second_cpu_ms: int | None = None
    late_seat: int | None = None
    """In a game that was drawn on time, the seat whose flag fell."""

    @property
    def loser(self) -> str | None:
        return {"first": self.second, "second": self.first}.get(self.result)

    @property
    def faulty_seat(self) -> int | None:
        """The one seat whose fault ended the game, if there is one."""
        if self.reason not in FORFEITS:
            return None
        return {"first": 1, "second": 0}.get(self.result, self.late_seat)

    @property
    def offender(self) -> str | None:
        """The bot in `faulty_seat`."""
        seat = self.faulty_seat
        return None if seat is None else (self.first, self.second)[seat]


class Packed(NamedTuple):
    """A game as the store holds it."""

    header: str
    """JSON."""
    moves: bytes
    """JSON, compressed with zlib."""

    @classmethod
    def of(cls, header: Header, moves: str) -> "Packed":
        return cls(_compact(header), zlib.compress(moves.encode(), 1))


class Record(NamedTuple):
    """A game on its way to the store, or from it."""

    result: Result
    header: Header
    moves: str
    """JSON."""
    packed: Packed | None = None
    """Made by the worker, so that the one coordinator has only to write it."""

    def line(self) -> str:
        header = self.packed.header if self.packed else _compact(self.header)
        return f'{header[:-1]},"moves":{self.moves}}}\n'

    def following(self, game_id: str) -> "Record":
        """The record of a timed game that its worker began as soon as that game had ended."""
        header: Header = {**self.header, "follows": game_id}
        return self._replace(header=header, packed=Packed.of(header, self.moves))

    def game(self) -> LoggedGame:
        return cast(LoggedGame, {**self.header, "moves": json.loads(self.moves)})


def make_record(
    job: Job,
    fixture: Fixture,
    terms: Sequence[Terms],
    started_at: str,
    played: Played,
    commits: Sequence[str | None] = (),
    worker: str = "",
    clock_factor: float | None = None,
    programs: Sequence[str | None] = (None, None),
) -> Record:
    ending = played.ending
    header: Header = {
        "format_version": FORMAT_VERSION,
        "referee_version": REFEREE_VERSION,
        "id": job.id,
        "pair": job.pair,
        "round": job.round,
        "pair_number": job.pair_number,
        "seed": job.seed,
        "game": fixture.game,
        "options": dict(fixture.rules.options),
        "first": job.first,
        "second": job.second,
        "clocks": [clock_entry(each) for each in terms],
        "result": cast(Any, ending.result),
        "reason": str(ending.reason),
        "detail": ending.detail,
        "opening_moves": len(fixture.opening),
        "started_at": started_at,
        "cpu_ms": played.cpu_ms,
        "lag_ms": played.lag / 1000,
        "programs": list(programs),
    }
    if fixture.rules.file:
        header["game_file"] = fixture.rules.file.digest
    if fixture.rules.start_position:
        header["position"] = fixture.rules.start_position
    if fixture.chance_key:
        header["chance_key"] = fixture.chance_key
    if fixture.adjudication:
        header["adjudicate"] = fixture.adjudication
    if any(commits):
        header["commits"] = list(commits)
    if worker:
        header["worker"] = worker
    if clock_factor:
        header["clock_factor"] = clock_factor
    if any(job.params):
        header["params"] = [dict(each) for each in job.params]
    if ending.fault and ending.fault.code:
        header["fault"] = str(ending.fault.code)
    if ending.last_try:
        header["last_try"] = move_entry(ending.last_try)
    if any(played.score_scales):
        header["score_scales"] = list(map(scale_entry, played.score_scales))
    return record_of(header, [move_entry(move) for move in played.moves])


def record_of(header: Header, moves: Sequence[MoveEntry]) -> Record:
    text = _compact(moves)
    return Record(result_of(header, moves), header, text, Packed.of(header, text))


def result_of(header: Header, moves: Sequence[MoveEntry]) -> Result:
    turns = [*moves, header["last_try"]] if "last_try" in header else moves
    stalls = [turn["stall_ms"] for turn in turns if "stall_ms" in turn]
    first_cpu, second_cpu = header.get("cpu_ms", (None, None))
    is_drawn_on_time = header["result"] == "draw" and header["reason"] == Reason.TIME
    # Games that drew apart from each other are independent trials, even if they went alike.
    start = header.get("chance_key", "") + header.get("position", "")
    return Result(
        header["id"],
        header["pair"],
        header["first"],
        header["second"],
        header["result"],
        header["reason"],
        fingerprint(start + " ".join([m["text"] for m in moves]), header["result"]),
        len(stalls),
        round(sum(stalls), 3),
        header.get("lag_ms", 0.0),
        first_cpu,
        second_cpu,
        header["last_try"]["seat"] if is_drawn_on_time and "last_try" in header else None,
    )


def public_ending(game: Header) -> str:
    """How the game ended, in words that quote no bot's command or output."""
    result = result_of(game, ())
    loser = result.offender or "each bot"
    return public_detail(game["reason"], game.get("fault"), game["detail"], loser)


def fingerprint(moves: str, result: str) -> int:
    digest = hashlib.blake2b(f"{moves} {result}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def pair_key(*games: Result) -> int:
    """Equal for pairs in which the same bots played the same moves."""
    return hash(frozenset((game.first, game.fingerprint) for game in games))


def check_version(version: object) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BadInput(
            f"this log is from a newer release of Quarena (log format {version}; this release "
            f"reads up to {FORMAT_VERSION}). Upgrade to read it."
        )


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def clock_entry(terms: Terms) -> ClockEntry:
    entry: ClockEntry = {"time": terms.time.text, "margin_ms": terms.margin_ms}
    if terms.grace is not None:
        entry["grace_ms"] = terms.grace / 1000
    if terms.nodes:
        entry["nodes"] = terms.nodes
    if terms.depth:
        entry["depth"] = terms.depth
    if not terms.time.base:
        entry["watchdog"] = terms.watchdog
    return entry


def scale_entry(scale: ScoreScale | None) -> ScaleEntry | None:
    if scale is None:
        return None
    return {"even": scale.even, "win": scale.win} if scale.HasField("win") else {"even": scale.even}


def move_entry(move: PlayedMove) -> MoveEntry:
    text, seat, elapsed, clock, stall, comment, score, nodes, depth, mate, policy = move
    entry: MoveEntry = {
        "text": text,
        "seat": 0 if not seat else None if seat == CHANCE else 1,
        "elapsed_ms": elapsed / 1000,
        "clock_ms": clock / 1000,
    }
    if stall:
        entry["stall_ms"] = stall / 1000
    if comment:
        entry["comment"] = comment
    if score is not None:
        entry["score"] = score
    if nodes is not None:
        entry["nodes"] = nodes
    if depth:
        entry["depth"] = depth
    if mate:
        entry["mate"] = mate
    if policy:
        if policy.weights:
            entry["policy"] = policy.weights
        if policy.error:
            entry["policy_error"] = policy.error
    return entry


class NotAskedToRun(RulesError):
    """The rules are a game file that the user has not named."""


def rules_of(game: Mapping[str, Any]) -> Rules:
    """The rules of a logged game or a stored event. Raises RulesError.

    Those of a game file are there only if the user has named that very file.
    """
    source = game["game"]
    if (digest := game.get("game_file")) and not (source := allowed_file(source, digest)):
        raise NotAskedToRun(
            f"the rules of {game['game']} are a game file, which is run only if you name it with "
            f"--game FILE. A folder of results has a copy, {GAME_COPY}: read it before you run it"
        )
    return load_rules(source, game["options"]).starting_at(game.get("position", ""))


_compact = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
