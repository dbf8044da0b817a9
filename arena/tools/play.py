"""A person plays a bot in the terminal. Play in a browser is in `arena.web.play`."""

import asyncio
import random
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
from referee.core.protocol import Fault
from referee.core.reasons import Reason
from referee.games import MoveError, Position, Rules
from referee.games.interface import SEATS
from referee.host import Fixture, Host
from referee.sparring import Sparring

_HELP = "Type a move such as {}, or: undo, moves, resign, quit."


def check_start(game: str, rules: Rules, entrant: Entrant) -> None:
    """Starts the bot and ends it again. Raises CannotRun."""

    async def try_out() -> None:
        host = Host(Launcher())
        try:
            await host.try_out([entrant.player], [game], Fixture(game, rules, "", 0))
        except NoShow as no_show:
            raise _cannot_start(entrant, no_show, host) from None
        finally:
            await host.close()

    asyncio.run(try_out())


def _cannot_start(entrant: Entrant, no_show: NoShow, host: Host) -> CannotRun:
    return CannotRun(complaint(entrant, no_show.reasons[entrant.name], _output(host)))


def _output(host: Host) -> bytes:
    return b"".join(log.output for log in host.take_logs())


@dataclass
class Sitting:
    game: str
    rules: Rules
    entrant: Entrant
    seat: int
    """The person's."""
    seed: int
    console: Console

    def run(self) -> None:
        # The loop runs only while the bot is busy, so that typing is plain blocking input.
        self._host = Host(Launcher())
        with asyncio.Runner() as self._runner:
            try:
                self._play()
            except NoShow as no_show:
                raise _cannot_start(self.entrant, no_show, self._host) from None
            finally:
                self._runner.run(self._host.close())

    def _play(self) -> None:
        self._begin([])
        example = random.Random(self.seed).choice(self.rules.start().legal_moves())
        self._say(
            f"You play {SEATS[self.seat]} against {self.entrant.name}. {_HELP.format(example)}"
        )
        before = None
        while (state := self._bout.state).ending is None:
            if state.to_move != self.seat:
                self._bots_move()
                continue
            self.console.print("", draw(state.position(), before), "", sep="\n")
            if not self._persons_move():
                break
            before = self._bout.state.position()
        else:
            self._conclude(before)
        self._bout.finish()
        self._say(f"Moves: {' '.join(move.text for move in self._bout.state.moves)}")

    def _begin(self, moves: list[str]) -> None:
        fixture = Fixture(self.game, self.rules, "play", self.seed, moves)
        self._bout: Sparring = self._runner.run(
            Sparring.begin(
                self._host, fixture, self.entrant.player, 1 - self.seat, "person", may_replace=True
            )
        )

    def _bots_move(self) -> None:
        played = len(self._bout.state.moves)
        self._runner.run(self._bout.let_bot_move())
        for move in self._bout.state.moves[played:]:
            notes = [f"score {move.score:g}" if move.score is not None else "", move.comment]
            said = ", ".join(filter(None, notes))
            self._say(f"{self.entrant.name} plays {move.text}" + (f" ({said})" if said else ""))

    def _persons_move(self) -> bool:
        """Asks until the position changes. False if the person leaves."""
        state = self._bout.state
        while True:
            legal = state.position().legal_moves()
            try:
                typed = input(f"Your move{_hint(legal)}: ").strip()
            except EOFError:
                print()
                return False
            word = typed.lower()
            if word in ("quit", "exit", "q"):
                return False
            if word == "resign":
                state.forfeit(self.seat, Fault(Reason.RESIGNATION, ""))
                return True
            if word in ("", "help", "?"):
                self._say(_HELP.format(legal[0]))
            elif word == "moves":
                self._say(" ".join(legal))
            elif word == "undo":
                if self._undo():
                    return True
                self._say("You have made no move to take back.")
            else:
                try:
                    state.put(typed)
                    return True
                except MoveError as error:
                    self._say(f"{error}. Try again.")

    def _undo(self) -> bool:
        """The protocol has no undo, so the bot gets a new game with the earlier moves."""
        moves = self._bout.state.moves
        own = [place for place, move in enumerate(moves) if move.seat == self.seat]
        if own:
            self._bout.finish()
            self._begin([move.text for move in moves[: own[-1]]])
        return bool(own)

    def _conclude(self, before: Position | None) -> None:
        state = self._bout.state
        assert state.ending
        self.console.print("", draw(state.position(), before), "", sep="\n")
        verdict = {SEATS[self.seat]: "You win", "draw": "A draw"}.get(
            state.ending.result, "You lose"
        )
        if state.ending.reason == Reason.RESIGNATION and verdict == "You lose":
            self._say("You resigned.")
            return
        forfeit = self._runner.run(self._bout.forfeit_words())
        self._say(f"{verdict}: {forfeit or state.ending.detail}.")
        if forfeit and (output := last_lines(_output(self._host))):
            print(printable_lines(output))

    def _say(self, text: str) -> None:
        self.console.print(Text(printable(text)), soft_wrap=True)


def _hint(legal: list[str]) -> str:
    if legal == ["pass"]:
        return " (you must pass)"
    if only_removals(legal):
        return f" (remove a tile, as in {legal[0]})"
    return " (or swap)" if "swap" in legal else ""
