"""The command that scores a bot on a game's exercises."""

from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.bot_tools import Params
from arena.cli.shared import AsJson, print_json
from arena.errors import BadInput
from arena.text import printable
from referee.games.interface import suggest

if TYPE_CHECKING:
    from arena.tools.exercises import Marked


def exercises(
    command: Annotated[
        str, typer.Argument(metavar="COMMAND", help="Starts the bot; quote it. Or sample:NAME.")
    ],
    game: Annotated[str, typer.Option(help="quadrex, triangle-quadrex or quitapon.")] = "quadrex",
    time: Annotated[
        str | None, typer.Option(help="By default 0.5/move, or none with --nodes.")
    ] = None,
    nodes: flags.Nodes = None,
    transport: flags.Transport = None,
    params: Params = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Sent to the bot.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Score a bot on positions whose answers are proved. Exits 1 if it forfeits in one."""
    import asyncio

    from arena.exercises import GAMES, GRADES, exercises_of
    from arena.tools.exercises import marked

    if not (everyone := exercises_of(game.strip().lower())):
        raise BadInput(f"there are no exercises for {game!r}; {suggest(game, GAMES)}")
    keys = {
        "game": everyone[0].game,
        "time": time or (None if nodes else "0.5/move"),
        "margin_ms": 2000,
        "nodes": nodes,
        "transport": transport,
    }
    entrant = flags.entrant_from("the bot", command, params, keys)
    marks: list[Marked] = []

    async def ask() -> None:
        async for mark in marked(entrant, everyone, seed):
            marks.append(mark)
            if mark.why_missed and not as_json:
                print(printable(_in_words(mark)), flush=True)

    asyncio.run(ask())
    missed = [mark for mark in marks if mark.why_missed]
    solved = len(marks) - len(missed)
    if as_json:
        print_json({"solved": solved, "total": len(marks), "missed": list(map(_entry, missed))})
    else:
        shares = []
        for grade, word in GRADES.items():
            own = [mark for mark in marks if mark.attempt.exercise.grade == grade]
            shares.append(f"{word.lower()} {sum(not m.why_missed for m in own)} of {len(own)}")
        print("\n" * bool(missed) + f"Solved {solved} of {len(marks)}: {', '.join(shares)}.")
    if any(mark.is_forfeit for mark in missed):
        raise typer.Exit(1)


def _right_moves(mark: "Marked") -> list[str]:
    """The right answers at the decision that the bot has missed."""
    attempt = mark.attempt
    path = attempt.played[:-1] if attempt.failed else attempt.played
    return list(attempt.exercise.steps[" ".join(path)].right)


def _in_words(mark: "Marked") -> str:
    right = " or ".join(_right_moves(mark))
    return f"Missed {mark.attempt.exercise.name}, where {right} is right. {mark.why_missed}"


def _entry(mark: "Marked") -> dict[str, object]:
    exercise = mark.attempt.exercise
    return {
        "name": exercise.name,
        "grade": exercise.grade,
        "goal": exercise.goal,
        "options": exercise.rules.options,
        "moves": exercise.moves.split(),
        "played": mark.attempt.answers,
        "right": _right_moves(mark),
        "why": mark.why_missed,
    }
