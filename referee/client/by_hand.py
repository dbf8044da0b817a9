"""Tries a bot in its own process, with no referee. It needs only Python, on any system."""

import argparse
import random
import time
import tomllib
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from referee.client.bot import Bot, End, Following, Move, Resign, Start, wrong_answer
from referee.core.clock import Clock, TimeControl
from referee.games import CHANCE, MoveError, Position, Rules, load_rules, random_move
from referee.games.files import is_file
from referee.games.interface import SEATS, as_text
from referee.games.registry import named_file


class _Terms(NamedTuple):
    game: str
    rules: Rules
    time: TimeControl
    margin_ms: int
    nodes: int
    seed: int


class _Lost(Exception):
    """The bot would forfeit a real game."""


def try_out(bot: Bot, arguments: list[str]) -> None:
    """`arguments` begin with the bot's file. It exits with 1 if the bot would forfeit."""
    script = Path(arguments[0])
    if not {"try", "play", "-h", "--help"}.intersection(arguments[1:2]):
        raise SystemExit(
            f"This is a bot for Quarena. To see one move: python {script.name} try. For a whole "
            f"game: python {script.name} play. For an event, name it in an event file, and use "
            "`arena run`. For a remote event, set ARENA_ADDRESS and ARENA_TOKEN."
        )
    parser = _parser(script.name)
    asked = parser.parse_intermixed_args(arguments[1:])
    try:
        terms = _terms(script.with_name("event.toml"), asked)
        position = terms.rules.start()
        moves = [position.play(move) for text in asked.moves for move in text.split()]
    except ValueError as error:
        parser.exit(2, f"error: {error}\n")
    if position.outcome:
        parser.exit(2, "error: the game is over after those moves\n")
    try:
        if asked.command == "try":
            rng = random.Random(f"chance {terms.seed}")
            while not position.outcome and position.to_move == CHANCE:
                moves.append(position.play(random_move(position, rng)))
                print(f"Chance plays {moves[-1]}.")
            if position.outcome:
                parser.exit(2, "error: the game is over after those moves\n")
            _show(position)
            _Seat(bot, terms, position.to_move).move(position, moves)
        else:
            for seat in range(2):
                _play(bot, terms, seat, position.copy(), moves[:])
    except _Lost as why:
        raise SystemExit(f"The bot would lose this game: {why}") from None


def _parser(script: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"python {script}",
        description="The game and the clock are those of the event.toml beside the bot.",
    )
    parser.add_argument(
        "command",
        choices=("try", "play"),
        help="try asks for one move; play has the bot play a random mover, once in each seat",
    )
    parser.add_argument("moves", nargs="*", default=[], help="the moves that lead to the position")
    parser.add_argument("--game")
    parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--time", help="such as 10+0.1")
    parser.add_argument("--seed", type=int, default=1)
    return parser


def _terms(event_file: Path, asked: argparse.Namespace) -> _Terms:
    """Raises ValueError."""
    event: dict[str, Any] = {}
    if event_file.is_file():
        try:
            event = tomllib.loads(event_file.read_text("utf-8-sig"))
        except ValueError as error:
            raise ValueError(f"{event_file}: {error}") from None
    usual = event.get("game", "quadrex")
    game = asked.game or usual
    options = event.get("options", {}) if game == usual else {}
    if is_file(game):
        game = named_file(Path(game) if asked.game else event_file.parent / game).name
    rules = load_rules(game, options | dict(each.partition("=")[::2] for each in asked.option))
    control = TimeControl.parse(asked.time or str(event.get("time", "10+0.1")))
    margin_ms, nodes = int(event.get("margin_ms", 25)), int(event.get("nodes", 0))
    return _Terms(game, rules, control, margin_ms, nodes, asked.seed)


class _Seat:
    """The bot in one game."""

    def __init__(self, bot: Bot, terms: _Terms, seat: int) -> None:
        start = Start(
            f"by-hand-{SEATS[seat]}",
            terms.game,
            {name: as_text(value) for name, value in terms.rules.options.items()},
            seat,
            "random",
            terms.seed,
            terms.time.text,
            {each.name: as_text(each.default) for each in bot.declared_params},
        )
        self._bot, self._terms, self._id = bot, terms, start.game_id
        self._following, self._clock = Following(start, bot.lean), Clock(terms.time)
        self._seen = 0
        """How many of the game's moves the bot has been sent."""
        bot.start(start)

    def move(self, position: Position, moves: list[str]) -> bool:
        """Plays and prints the bot's move. Returns False if it resigns. Raises _Lost."""
        clock, control = self._clock, self._terms.time
        hides = self._terms.rules.hides_information
        sent = SimpleNamespace(
            moves=[] if hides else moves[self._seen :],
            board=position.view(position.to_move) if hides else position.board(),
            legal=position.legal_moves(),
            budget_ms=clock.budget // 1000,
            clock_ms=clock.left // 1000,
            opponent_clock_ms=0 if hides else control.base // 1000,
            increment_ms=control.increment // 1000,
            delay_ms=control.delay // 1000,
            moves_to_go=clock.moves_to_go,
            nodes=self._terms.nodes,
        )
        self._seen, began = len(moves), time.perf_counter()
        answer = self._bot.move(self._following.turn(cast(Any, sent)))
        took_ms = (time.perf_counter() - began) * 1000
        if isinstance(answer, Resign):
            print("The bot resigns.")
            return False
        if not isinstance(text := answer.text if isinstance(answer, Move) else answer, str):
            raise wrong_answer(answer)
        allowed = f" of its {sent.budget_ms:,} ms" if control.base else ""
        print(f"The bot plays {text}, after {took_ms:,.0f} ms{allowed}.")
        again = f"To see that turn again, give these moves to `try`: {' '.join(moves)}"
        if control.base and took_ms > sent.budget_ms + self._terms.margin_ms:
            raise _Lost("it ran out of time")
        try:
            moves.append(position.play(text))
        except MoveError as error:
            raise _Lost(f"{error}\n{again}" if moves else str(error)) from None
        clock.charge(round(took_ms * 1000))
        return True

    def end(self, view: list[str], moves: list[str], result: str, reason: str, detail: str) -> None:
        if self._terms.rules.hides_information:
            self._bot.end(End(self._id, [], result, reason, "the game is over", view))
        else:
            self._bot.end(End(self._id, moves[self._seen :], result, reason, detail))


def _play(bot: Bot, terms: _Terms, seat: int, position: Position, moves: list[str]) -> None:
    print(f"A game in which the bot plays {SEATS[seat]}.")
    own, rng = _Seat(bot, terms, seat), random.Random(f"opponent {terms.seed}")
    while not (outcome := position.outcome):
        if position.to_move != seat:
            mover = "Chance" if position.to_move == CHANCE else "The random mover"
            moves.append(position.play(random_move(position, rng)))
            print(f"{mover} plays {moves[-1]}.")
        elif not own.move(position, moves):
            own.end(position.view(seat), moves, SEATS[1 - seat], "resignation", "The bot resigned.")
            return
    own.end(position.view(seat), moves, outcome.result, "rules", outcome.detail)
    _show(position)
    verdict = {seat: "The bot won", None: "The game is drawn"}.get(outcome.winner, "The bot lost")
    print(f"{verdict}: {outcome.detail}.\n")


def _show(position: Position) -> None:
    rows = position.board()
    if position.column_names and rows:
        cells = [row.split() if " " in row.strip() else list(row) for row in rows]
        width = max(len(cell) for row in cells for cell in row)
        numbers = range(len(rows), 0, -1) if position.counts_rows_upwards else range(1, 100)
        lines = [("", position.column_names[: len(cells[0])]), *zip(numbers, cells, strict=False)]
        rows = [f"{n:>2} " + " ".join(cell.rjust(width) for cell in row) for n, row in lines]
    print(*rows, sep="\n")
