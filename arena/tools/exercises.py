"""Has a bot answer exercises."""

from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from arena.config.event import Entrant
from arena.errors import CannotRun
from arena.exercises import Attempt, Exercise
from arena.runner.preflight import complaint
from arena.tools.analyse import MAX_FAILURES
from referee.bots.launch import Launcher
from referee.bots.pool import NoShow
from referee.host import Fixture, Host
from referee.opponent import Opponent, Question


class Marked(NamedTuple):
    attempt: Attempt
    why_missed: str = ""
    """Empty if the bot has solved the exercise."""
    is_forfeit: bool = False


async def marked(
    entrant: Entrant, exercises: Sequence[Exercise], seed: int
) -> AsyncIterator[Marked]:
    """Each exercise is a new game to the bot. Raises CannotRun."""
    host, failures = Host(Launcher()), 0
    opponent, game = Opponent(host), exercises[0].game
    try:
        await host.try_out([entrant.player], [game], Fixture(game, exercises[0].rules, "", seed))
        for exercise in exercises:
            mark = await _first_turn(opponent, entrant, exercise, seed)
            await opponent.finish()
            output, failures = host.take_output(entrant.name), (failures + 1) * mark.is_forfeit
            if failures == MAX_FAILURES:
                why = f"failed in {failures} exercises in a row. In the last: {mark.why_missed}"
                raise CannotRun(complaint(entrant, why, output))
            yield mark
    except NoShow as no_show:
        why = no_show.reasons[entrant.name]
        raise CannotRun(complaint(entrant, why, host.take_output(entrant.name))) from None
    finally:
        await host.close()


async def _first_turn(
    opponent: Opponent, entrant: Entrant, exercise: Exercise, seed: int
) -> Marked:
    """Later turns are not asked for, since a bot may rightly choose a slower win in them."""
    attempt, opening = Attempt(exercise), exercise.moves.split()
    fixture = Fixture(exercise.game, exercise.rules, exercise.name, seed, opening)
    while attempt.step and attempt.played == attempt.answers:
        moves = [*opening, *attempt.played]
        reply = await opponent.ask(Question(entrant.player, fixture, exercise.seat, moves))
        if not reply.move:
            assert reply.ending
            return Marked(attempt, f"{reply.ending.detail}.", bool(reply.failure))
        attempt = attempt.after(reply.move.text)
    return Marked(attempt, attempt.why_wrong if attempt.failed else "")
