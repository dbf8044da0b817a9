"""Takes a bot through the situations of a real event, in one process for as long as it passes."""

import json
import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from arena.config.event import Python
from arena.tools import advice
from arena.tools.causes import Cause, cause_of_crash
from arena.tools.drills import Drill, drills, engine_drills, reply
from referee.bots.launch import Launcher
from referee.bots.pool import NoShow, Player
from referee.core.clock import TimeControl
from referee.core.game import VOID, Ending, PlayedMove, Terms, end_message
from referee.core.protocol import Fault
from referee.core.reasons import Code, Reason
from referee.games import Rules
from referee.host import Fixture, Host
from referee.opponent import Opponent, Question
from referee.trace import Noted
from referee.transports.stdio import ENGINES
from referee.v1.referee_pb2 import RefereeMessage

_PATIENCE_MS = 2000
"""The margin in drills. It is wide, so that a busy machine does not make a sound bot fail."""
_EXIT_SECONDS = 5
_FROM_THE_FUTURE = RefereeMessage.FromString(b"\xfa\x7f\x00")  # an empty field 2047


@dataclass(frozen=True)
class Finding:
    check: str
    problem: str = ""
    """Empty if the check passed."""
    sent: str = ""
    received: list[str] = field(default_factory=list)
    output: str = ""
    advice: str = ""
    cause: str = ""
    """What its output shows to have gone wrong, such as a syntax error. It follows a name."""
    missing: str = ""
    """The Python module or package that it lacks, if that is the cause."""

    def because(self, cause: Cause | None, python: Python | None) -> Self:
        """Advice that is particular to the check stays, unless something is missing."""
        if cause is None:
            return self
        is_vague = cause.missing or self.advice in (advice.EXITED, advice.SEALED_BUILD)
        help_ = advice.for_cause(cause, python) if is_vague else self.advice
        return replace(self, cause=cause.words, missing=cause.missing, advice=help_)


class BuildFailure(Finding):
    """The bot could not be built, so it was never started or sent anything."""


class Checker:
    def __init__(
        self, player: Player, report: Callable[[Finding], None], python: Python | None = None
    ) -> None:
        """`python` is the bot's, if a league made that."""
        self._player = player
        self._python = python
        self._tell = report
        self._is_engine = player.program.transport in ENGINES
        self._host = Host(Launcher(trace=True))
        self._opponent = Opponent(self._host, may_replace=False)
        self._games_played = 0
        """How many games the bot's present process has played."""
        self._last_title = ""

    async def run(self, games: Mapping[str, Sequence[Rules]]) -> None:
        """Checks each of these games that the bot plays. Every drill uses a game's first rules."""
        try:
            game, (rules, *_) = next(iter(games.items()))
            await self._host.try_out([self._player], games, Fixture(game, rules, "", 1))
            (bot,) = await self._host.greet([self._player], games)
            self._report(Finding("hello"))
            own = bot.session.stream.hello.games
            for game, (rules, *others) in games.items():
                if (game in own or not own) and not await self._run_game(game, rules, others):
                    return
            await self._close(games)
        except NoShow as no_show:
            name = self._player.name
            fault, output = no_show.faults[name], self._host.take_output(name)
            help_ = advice.for_start_up(fault, self._player.program.transport, output)
            problem = f"{name} {fault.words}"
            failure = _failure("hello", problem, help_, self._take_exchange(), output)
            self._report(self._explained(failure, fault))
        finally:
            await self._host.close()

    def _report(self, finding: Finding) -> None:
        if finding.problem and self._is_engine:
            finding = replace(finding, advice=advice.ENGINE)
        self._tell(finding)

    async def _run_game(self, game: str, rules: Rules, others: Sequence[Rules]) -> bool:
        sized = Drill("other options", turns=3, advice=advice.OPTIONS)
        transport = self._player.program.transport
        own = engine_drills(rules, transport) if self._is_engine else drills(rules)
        for each, drill in [
            *((rules, d) for d in own),
            *((other, sized) for other in others),
        ]:
            seasoned = self._games_played > 0
            finding = await self._attempt(game, each, drill)
            explained = finding.advice in ("", advice.STAY, advice.HURRY, advice.IDS, advice.READY)
            if seasoned and not explained and not (await self._attempt(game, each, drill)).problem:
                finding = replace(finding, advice=advice.RESET)
            self._report(finding)
            if finding.problem:  # one mistake would fail the later drills too, and mislead
                return False
        return True

    async def _attempt(self, game: str, rules: Rules, drill: Drill) -> Finding:
        title, transport = f"{game}: {drill.title}", self._player.program.transport
        terms = replace(
            self._player.terms,
            time=TimeControl.parse("none" if transport == "gtp" else drill.time),
            margin_ms=_PATIENCE_MS,
            nodes=drill.nodes,
            watchdog=self._player.program.startup_timeout,
        )
        self._host.take_logs()  # drops the output of earlier drills
        fixture = Fixture(game, rules, f"check-{self._games_played + 1}", 1)
        player = replace(self._player, terms=terms)
        question = Question(player, fixture, drill.seat, drill.opening, "checker")
        ending, own_moves = await self._spar(question, drill)
        problem, help_, exchange = ending.detail, "", self._take_exchange()
        if ending.fault and ending.reason != Reason.RESIGNATION:
            help_ = advice.for_forfeit(drill, ending.fault, transport, exchange)
            # An answer to `end` passes for the next `ready`, and may show only in this game.
            if help_ == advice.READY and self._games_played and not own_moves:
                title = f"{self._last_title}, after its end"
        elif terms.time.base and len(own_moves) >= 3:
            problem = _slowness(terms.time.base, self._player.terms, own_moves)
            help_ = advice.HURRY if problem else ""
        elif ending.fault and not self._opponent.moves and not self._games_played:
            help_ = advice.MOVE
        if not help_:
            problem, help_ = await self._after_end(fixture, drill)
            exchange = self._take_exchange()
        if not help_:
            self._games_played += 1
            self._last_title = title
            return Finding(title)
        await self._opponent.dismiss()
        self._games_played = 0
        failure = _failure(title, problem, help_, exchange, self._host.take_output(player.name))
        return self._explained(failure, ending.fault)

    def _explained(self, failure: Finding, fault: Fault | None) -> Finding:
        """Without a fault in its game, the bot failed after the game's end."""
        has_exited = fault.code == Code.CLOSED if fault else failure.advice != advice.HURRY
        return failure.because(cause_of_crash(failure.output) if has_exited else None, self._python)

    async def _spar(self, question: Question, drill: Drill) -> tuple[Ending, list[PlayedMove]]:
        """Plays the drill's game. Returns its ending, and the moves that the bot made."""
        opponent, rng, answers = self._opponent, random.Random(1), list(drill.answers)
        await opponent.show(question)
        state = opponent.state
        if drill.stray_message and state.ending is None:
            opponent.bot.session.link.send(_FROM_THE_FUTURE)
        own: list[PlayedMove] = []
        while state.ending is None and len(own) < drill.turns:
            moves = opponent.moves
            if state.to_move != drill.seat:
                moves.append(answers.pop(0) if answers else reply(state.position(), rng))
            if move := (await opponent.ask(question._replace(moves=moves))).move:
                own.append(move)
        return state.ending or VOID, own

    async def _after_end(self, fixture: Fixture, drill: Drill) -> tuple[str, str]:
        """Ends the game, and checks that the same process gets ready for another.

        Returns the problem and the advice, which are both empty if it does.
        """
        await self._opponent.finish()
        bot = self._opponent.bot
        start = replace(fixture, game_id="check-next").start(self._player, drill.seat, "checker")
        await self._host.start(bot, self._player, start)
        if not bot.session.fault:
            bot.session.link.send(end_message("check-next", VOID))
            return "", ""
        fault = await bot.explain(bot.session.fault)
        help_ = drill.advice if self._games_played and drill.advice else advice.STAY
        if fault.code == Code.OUT_OF_TURN:
            help_ = advice.for_forfeit(drill, fault, "", [])
        return f"after end and the next start, {self._player.name} {fault.words}", help_

    async def _close(self, games: Collection[str]) -> None:
        (bot,) = await self._host.greet([self._player], games)
        if await bot.leaves_within(_EXIT_SECONDS):
            self._report(Finding("a closed stream"))
        else:
            problem = f"{self._player.name} was still running {_EXIT_SECONDS} seconds later"
            self._report(
                Finding("a closed stream", problem, "the end of the stream", advice=advice.LEAVE)
            )

    def _take_exchange(self) -> list[Noted]:
        """The referee's last message that needed an answer, and all that came back."""
        traced = (each.noted for each in self._host.take_trace())
        noted = [each for each in traced if "end" not in each.content.get("message", {})]
        sent = [place for place, each in enumerate(noted) if each.direction == "to_bot"]
        return noted[sent[-1] if sent else 0 :]


def _slowness(budget: int, terms: Terms, moves: Sequence[PlayedMove]) -> str:
    """Says how slow these moves were, if their pace would lose on time under these terms."""
    # The lower quartile is the typical time, since noise only ever adds time.
    typical = sorted(move.elapsed for move in moves)[len(moves) // 4]
    limit = budget + 1000 * terms.margin_ms
    if terms.grace is not None:  # the margin is an overdraft, so it cannot pay for every move
        limit = min(limit, max(budget, terms.grace + terms.time.increment + terms.time.delay))
    if typical <= limit:
        return ""
    return f"with a budget of {budget // 1000} ms, it took {typical / 1000:.0f} ms a move"


def _failure(
    check: str, problem: str, help_: str, exchange: Sequence[Noted], output: bytes
) -> Finding:
    def shown(direction: str) -> list[str]:
        contents = [each.content for each in exchange if each.direction == direction]
        texts = "".join(each.get("text", "") for each in contents)
        if texts:  # an engine's own words say more than their translation
            return [repr(texts[-300:])]
        return [_brief(content["message"]) for content in contents if "message" in content]

    said = output[-2000:].decode(errors="replace")
    return Finding(check, problem, "".join(shown("to_bot")), shown("from_bot")[:5], said, help_)


def _brief(value: object) -> str:
    """As JSON, with long lists and texts cut."""
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}": {_brief(each)}' for key, each in value.items()) + "}"
    if isinstance(value, list) and len(value) > 9:
        return json.dumps([*value[:4], f"...{len(value) - 7} more...", *value[-3:]])
    return json.dumps(value[:100] if isinstance(value, str) else value)
