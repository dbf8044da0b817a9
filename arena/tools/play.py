"""A person plays a bot in the terminal. Play in a browser is in `arena.web.play`."""

import asyncio
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from arena.config.event import Entrant
from arena.errors import CannotRun
from arena.reports.board import draw
from arena.runner.preflight import complaint
from arena.text import last_lines, printable, printable_lines
from arena.tools.drills import only_removals
from referee.bots.launch import Launcher
from referee.bots.pool import NoShow
from referee.core.draws import draw as chance_draws
from referee.core.draws import needs_secret, new_secret
from referee.core.game import Ending
from referee.core.reasons import Reason
from referee.games import CHANCE, MoveError, Rules
from referee.games.interface import SEATS
from referee.host import Fixture, Host
from referee.opponent import Opponent, Question

_HELP = "Type a move such as {}, or: {}moves, resign, quit."


def check_start(game: str, rules: Rules, entrant: Entrant) -> None:
    """Starts the bot and ends it again. Raises CannotRun."""
    with _hosting(entrant) as (host, runner):
        runner.run(host.try_out([entrant.player], [game], Fixture(game, rules, "", 0)))


@contextmanager
def _hosting(entrant: Entrant) -> Iterator[tuple[Host, asyncio.Runner]]:
    """The event loop runs only while the bot is busy, so that typing is plain blocking input."""
    host = Host(Launcher())
    with asyncio.Runner() as runner:
        try:
            yield host, runner
        except NoShow as no_show:
            why, output = no_show.reasons[entrant.name], host.take_output(entrant.name)
            raise CannotRun(complaint(entrant, why, output)) from None
        finally:
            runner.run(host.close())


@dataclass
class Sitting:
    game: str
    rules: Rules
    entrant: Entrant
    seat: int
    """The person's seat."""
    seed: int
    console: Console

    def run(self) -> None:
        with _hosting(self.entrant) as (self._host, self._runner):
            self._opponent = Opponent(self._host)
            self._key = new_secret() if needs_secret(self.rules) else ""
            self._play()

    def _play(self) -> None:
        self._show([])
        self._say(f"You play {SEATS[self.seat]} against {self.entrant.name}.")
        before, seen_by = None, self.seat if self.rules.hides_information else None
        while (state := self._opponent.state).ending is None:
            if state.to_move == CHANCE:
                self._chances_move()
                continue
            if state.to_move != self.seat:
                self._bots_move()
                continue
            if before is None:
                legal = state.position().legal_moves()
                self._help(random.Random(self.seed).choice(legal))
            self.console.print("", draw(state.position(), before, seen_by), "", sep="\n")
            if not self._persons_move():
                break
            before = self._opponent.state.position()
        else:
            self.console.print("", draw(state.position(), before), "", sep="\n")
            self._conclude(state.ending)
        self._runner.run(self._opponent.finish())
        self._say(f"Moves: {' '.join(self._opponent.moves)}")

    def _question(self, moves: list[str]) -> Question:
        fixture = Fixture(self.game, self.rules, "play", self.seed, chance_key=self._key)
        return Question(self.entrant.player, fixture, 1 - self.seat, moves)

    def _show(self, moves: list[str]) -> None:
        self._runner.run(self._opponent.show(self._question(moves)))

    def _help(self, example: str) -> None:
        self._say(_HELP.format(example, "" if self._key else "undo, "))

    def _chances_move(self) -> None:
        moves = self._opponent.moves
        move = chance_draws(self._opponent.state.position(), self._key, len(moves))
        self._show([*moves, move])
        if not self.rules.hides_information:
            self._say(f"Chance plays {move}")

    def _bots_move(self) -> None:
        move = self._runner.run(self._opponent.ask(self._question(self._opponent.moves))).move
        if move and not self.rules.hides_information:
            notes = [f"score {move.score:g}" if move.score is not None else "", move.comment]
            said = ", ".join(filter(None, notes))
            self._say(f"{self.entrant.name} plays {move.text}" + (f" ({said})" if said else ""))

    def _persons_move(self) -> bool:
        """Asks until the position changes. Returns False if the person leaves."""
        state, moves = self._opponent.state, self._opponent.moves
        legal = state.position().legal_moves()
        while True:
            try:
                typed = input(f"Your move{_hint(legal)}: ").strip()
            except EOFError:
                print()
                return False
            word = typed.lower()
            if word in ("quit", "exit", "q"):
                return False
            if word == "resign":
                self._runner.run(self._opponent.concede(self._question(moves)))
                return True
            if word in ("", "help", "?"):
                self._help(legal[0])
            elif word == "moves":
                self._say(" ".join(legal))
            elif word == "undo" and self._key:
                self._say("No move can be taken back in a game with dice or secrets.")
            elif word == "undo":
                if own := [n for n, move in enumerate(state.moves) if move.seat == self.seat]:
                    self._show(moves[: own[-1]])
                    return True
                self._say("You have made no move to take back.")
            else:
                try:
                    self._show([*moves, state.position().play(typed)])
                    return True
                except MoveError as error:
                    why = "That is not a legal move" if self.rules.hides_information else error
                    self._say(f"{why}. Try again.")

    def _conclude(self, ending: Ending) -> None:
        verdict = {SEATS[self.seat]: "You win", "draw": "A draw"}.get(ending.result, "You lose")
        if ending.reason == Reason.RESIGNATION and ending.result != SEATS[self.seat]:
            self._say("You resigned.")
            return
        self._say(f"{verdict}: {ending.detail}.")
        if ending.fault and (output := last_lines(self._host.take_output(self.entrant.name))):
            print(printable_lines(output))

    def _say(self, text: str) -> None:
        self.console.print(Text(printable(text)), soft_wrap=True)


def _hint(legal: list[str]) -> str:
    if legal == ["pass"]:
        return " (you must pass)"
    if only_removals(legal):
        return f" (remove a tile, as in {legal[0]})"
    return " (or swap)" if "swap" in legal else ""
