"""The games of all visitors: how many there may be, and whose bot thinks next.

Only the event loop's thread may call any of this.
"""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from arena import log
from arena.text import counted, last_lines, printable_lines
from arena.web.play.game import BrowserGame, ListedBot
from arena.web.play.samples import NotBuilt, Samples
from arena.workers.sparring import SparringOrder, SparringReport, SparringWorker
from referee.bots.pool import Player
from referee.core.clock import TimeControl
from referee.games import Rules

_KEPT = 200
"""How many finished games are kept, and how many idle ones, so that they can still be opened."""
_MARGIN_MS = 2000
"""A bot that is a little late costs a person nothing."""
_HINT_SECONDS = 1.0
_REVIEW_SECONDS = 15.0
"""The champion's time for all the positions of a game. Each gets from 0.02 to 0.3 seconds."""


@dataclass(frozen=True)
class PlayLimits:
    games: int = 20
    """The most games that may be in progress at once."""
    games_per_client: int = 3
    idle_seconds: float = 900
    """After so long without a move, a game gives up its place. It may go on when one is free."""
    think_seconds: float | None = 1.0
    """A bot's time for each move. With None, the bot keeps its own time control."""
    requests_a_minute: int = 600
    """The most requests that one client may make in a minute."""


class NoRoom(Exception):
    def __init__(self, words: str, *, own_doing: bool) -> None:
        super().__init__(words)
        self.own_doing = own_doing


@dataclass
class Table:
    """Holds a game as it changes."""

    game: BrowserGame
    client: str
    worker: SparringWorker
    changed_at: float
    ticket: str = ""
    """The secret of the form that began it, which a double click sends twice."""
    version: int = 0
    moved_at: int = 0
    """The version since which the position has been the same."""
    acted_at: int = 0
    """The version that the person's last move or undo made."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    asking: asyncio.Task[None] | None = None

    async def wait_for_change(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.changed.wait(), seconds)


class Games:
    def __init__(
        self,
        game: str,
        rules: Rules,
        limits: PlayLimits,
        cores: Sequence[int | None],
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self._game_name = game
        self._rules = rules
        self._limits = limits
        self._workers = [SparringWorker(core) for core in cores]
        self._now = now
        self.samples = Samples(game, rules)
        self._tables: dict[str, Table] = {}

    def find(self, game_id: str) -> Table | None:
        return self._tables.get(game_id)

    def of_visitor(self, visitor: str) -> list[BrowserGame]:
        """The visitor's games, the latest first."""
        games = (table.game for table in reversed(self._tables.values()))
        return [game for game in games if game.visitor == visitor]

    def begun_by(self, ticket: str) -> Table | None:
        tables = reversed(self._tables.values())
        return next((table for table in tables if table.ticket == ticket), None)

    def last_played_by(self, visitor: str) -> Table | None:
        """The visitor's unfinished game that has changed most lately."""
        own = (t for t in self._tables.values() if t.game.visitor == visitor and not t.game.ending)
        return max(own, key=lambda table: table.changed_at, default=None)

    def begin(self, visitor: str, client: str, opponent: ListedBot, seat: int, seed: int) -> Table:
        """Raises NoRoom."""
        self._check_room(client)
        resting = [table for table in self._tables.values() if not self._has_place(table)]
        resting.sort(key=lambda table: table.changed_at)
        for is_over in (False, True):
            for table in [each for each in resting if bool(each.game.ending) == is_over][:-_KEPT]:
                del self._tables[table.game.id]
        load = Counter(table.worker for table in self._in_progress())
        worker = min(self._workers, key=load.__getitem__)
        player = _on_our_terms(opponent.player, self._limits.think_seconds)
        game_id, opponent = secrets.token_hex(8), opponent._replace(player=player)
        game = BrowserGame(game_id, visitor, self._rules, opponent, seat, seed)
        self._tables[game_id] = table = Table(game, client, worker, self._now())
        self.change(table, game.with_moves(()), client)
        return table

    def change(self, table: Table, game: BrowserGame, client: str) -> None:
        """Applies the person's action. Raises NoRoom if it resumes a game that has no place."""
        if _needs_place(game) and not self._has_place(table):
            self._check_room(client)
            table.client = client
        if game.moves != table.game.moves:
            table.acted_at = table.version + 1
        self._put(table, game)
        if (game.is_busy or game.ending) and (table.asking is None or table.asking.done()):
            table.asking = asyncio.create_task(self._ask(table))

    def seconds_since_change(self, table: Table) -> float:
        return self._now() - table.changed_at

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _put(self, table: Table, game: BrowserGame) -> None:
        goes_on_thinking = table.version and table.game.awaits_bot and game.awaits_bot
        if goes_on_thinking and game.rules.hides_information:
            table.game = game  # how many moves the bot makes in a row is a secret too
            return
        table.version += 1
        if game.moves != table.game.moves or not table.moved_at:
            table.moved_at = table.version
        table.game, table.changed_at = game, self._now()
        table.changed.set()
        table.changed = asyncio.Event()

    async def _ask(self, table: Table) -> None:
        """Asks until no answer is owed, and the bot knows of any ending. A game has one task."""
        while (game := table.game).is_busy or game.ending:
            order = self._order_for(game)
            try:
                order = order._replace(player=await self.samples.built(order.player))
            except NotBuilt as failure:
                report = SparringReport(trouble=str(failure), output=failure.output)
            else:
                async with table.worker.turn:
                    if table.game is not game:
                        continue
                    report = await table.worker.ask(order)
            if report.trouble:
                lines = [f"{order.player.name} {report.trouble}", last_lines(report.output)]
                log.warning("browser_game", printable_lines("\n".join(filter(None, lines))))
            if table.game is game:  # and not undone or resigned meanwhile
                if order.is_advice:
                    self._put(table, game.after_advice(report.reply))
                elif not game.ending:
                    self._put(table, game.after_reply(report.reply))
                if not table.game.is_busy:
                    return

    def _order_for(self, game: BrowserGame) -> SparringOrder:
        order = SparringOrder(
            self._game_name,
            self._rules.file,
            self._rules.options,
            game.id,
            game.seed,
            game.opponent.player,
            1 - game.seat,
            game.texts,
            over=game.ending is not None,
        )
        if not game.advice.unasked:
            return order
        number, share = game.advice.unasked[0], _REVIEW_SECONDS / (len(game.moves) + 1)
        seconds = round(max(0.02, min(share, 0.3)), 2) if game.ending else _HINT_SECONDS
        return order._replace(
            player=_on_our_terms(self.samples.champion, seconds),
            seat=game.seat_of(number),
            moves=game.texts[: number - 1],
            over=False,
            is_advice=True,
        )

    def _has_place(self, table: Table) -> bool:
        is_idle = self.seconds_since_change(table) > self._limits.idle_seconds
        return _needs_place(table.game) and not is_idle

    def _in_progress(self) -> list[Table]:
        return list(filter(self._has_place, self._tables.values()))

    def _check_room(self, client: str) -> None:
        tables, limits = self._in_progress(), self._limits
        if sum(table.client == client for table in tables) >= limits.games_per_client:
            raise NoRoom(
                f"Your address has {counted(limits.games_per_client, 'game')} in progress, which "
                "is the most that it may have. Finish or resign one first.",
                own_doing=True,
            )
        if len(tables) >= limits.games:
            raise NoRoom(
                f"This site has {counted(limits.games, 'game')} in progress, which is the most "
                "that it may have. Try again in a few minutes.",
                own_doing=False,
            )


def _needs_place(game: BrowserGame) -> bool:
    """A review takes turns at a core as a game does, so it counts as a game in progress."""
    return not game.ending or game.is_busy


def _on_our_terms(player: Player, seconds: float | None) -> Player:
    """Bots share a core here, so none may think out of turn."""
    time_control = TimeControl.parse(f"{seconds:g}/move") if seconds else player.terms.time
    terms = replace(player.terms, time=time_control, margin_ms=_MARGIN_MS)
    return replace(player, program=replace(player.program, ponder=False), terms=terms)
