"""A folder of results, read from Python."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from arena.errors import BadInput, CannotRun
from arena.model.record import Record
from arena.standings.model import Standing, Standings
from arena.standings.of_event import stored_standings
from arena.storage.store import reading
from referee.games.interface import suggest

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, slots=True)
class Move:
    text: str
    seat: int | None
    """0 for the first player, 1 for the second, and None for chance."""
    elapsed_ms: float
    clock_ms: float
    """What the mover had left."""
    stall_ms: float = 0.0
    comment: str | None = None
    score: float | None = None
    nodes: float | None = None
    depth: int | None = None
    mate: int | None = None
    policy: Mapping[str, float] | None = None


@dataclass(frozen=True)
class Game:
    """Attributes are named as in the move log."""

    id: str
    pair: str
    round: int
    pair_number: int
    seed: int
    first: str
    second: str
    result: Literal["first", "second", "draw"]
    reason: str
    detail: str
    opening_moves: int
    """How many of the first moves were given, and not chosen by the bots."""
    started_at: str
    position: str
    """Where it began, if not at the usual start."""
    programs: Sequence[str | None]
    """For each seat, the hash of what ran, if that is known."""
    moves: Sequence[Move] = field(repr=False)
    _record: Record = field(repr=False, compare=False)

    @classmethod
    def of(cls, record: Record) -> Self:
        game: dict[str, Any] = {"position": "", "programs": [None, None], **record.game()}
        moves = [Move(**{k: v for k, v in each.items() if k in _MOVE}) for each in game["moves"]]
        return cls(**{name: game[name] for name in _GAME}, moves=moves, _record=record)

    def document(self) -> dict[str, Any]:
        """Its whole line of the move log."""
        return dict(self._record.game())


_MOVE = [each.name for each in fields(Move)]
_GAME = [each.name for each in fields(Game) if each.repr]


@dataclass(frozen=True)
class Results:
    """Each call reads the folder as it is then, and leaves nothing open."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.path)

    def standings(self) -> Standings:
        with reading(self.path) as store:
            return stored_standings(store)

    def games(self, bot: str | None = None) -> Iterator[Game]:
        """In the order in which they finished, one at a time. With `bot`, only its games."""
        with reading(self.path) as store:
            named = store.amendments().present_name
            bot, names = bot and named(bot), [*map(named, store.names())]
            if bot is not None and bot not in names:
                raise BadInput(f"no bot is named {bot!r}; {suggest(bot, names)[:300]}")
            for record in store.renamed().records():
                if bot in (None, record.result.first, record.result.second):
                    yield Game.of(record)

    def frame(self, table: Literal["games", "moves", "standings"]) -> "pandas.DataFrame":
        """A row for each game, move or bot."""
        try:
            import pandas
        except ModuleNotFoundError:
            raise CannotRun('frame needs pandas; in a clone: pip install ".[pandas]"') from None
        if table == "standings":
            names = [each.name for each in fields(Standing)]
            return pandas.DataFrame(map(asdict, self.standings()), columns=names)
        if table == "games":
            games = ([*_values(game, _GAME), len(game.moves)] for game in self.games())
            return pandas.DataFrame(games, columns=[*_GAME, "moves"])
        if table != "moves":
            raise BadInput(f"there is no table {table!r}; choose games, moves or standings")
        moves = (
            [game.id, number, _mover(game, move), *_values(move, _MOVE)]
            for game in self.games()
            for number, move in enumerate(game.moves, 1)
        )
        frame = pandas.DataFrame(moves, columns=["game", "number", "bot", *_MOVE])
        return frame.astype(dict.fromkeys(("score", "nodes", "depth", "mate"), float))


def open_results(folder: str | PathLike[str]) -> Results:
    """Reads an event's folder, even while it runs. Raises ArenaError."""
    with reading(Path(folder)) as store:
        return Results(Path(folder).absolute(), store.event["name"])


def _mover(game: Game, move: Move) -> str | None:
    return None if move.seat is None else (game.first, game.second)[move.seat]


def _values(item: object, names: Sequence[str]) -> list[object]:
    return [getattr(item, name) for name in names]
