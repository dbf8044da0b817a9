"""The command that writes a book."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from arena import log
from arena.cli import flags
from arena.cli.shared import GameName, Options, assignments, rules_for
from arena.errors import BadInput, CannotRun
from arena.log import tell
from arena.text import counted
from referee.games.interface import as_text


def openings(
    game: GameName = "quadrex",
    options: Options = None,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="Openings to write.")] = 100,
    moves: Annotated[int, typer.Option(min=1, max=100, help="Moves in each.")] = 2,
    seed: flags.Seed = 1,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Keep only those that self-play finds even.")
    ] = False,
    bot: Annotated[
        str, typer.Option(help="The self-playing bot. Its play must vary with the seed.")
    ] = "sample:greedy",
    pairs: Annotated[
        int, typer.Option(min=1, max=1000, help="Of self-play, for each opening.")
    ] = 10,
    within: Annotated[
        float, typer.Option(min=0, max=0.5, help="How far first's score may be from 0.5.")
    ] = 0.15,
    time: flags.Time = None,
    nodes: flags.Nodes = None,
    transport: flags.Transport = None,
    concurrency: flags.Concurrency = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default standard output.")
    ] = None,
) -> None:
    """Write a book of distinct openings. Mirror images count as the same."""
    from arena.config.arguments import event_from
    from arena.openings.random_openings import RandomOpenings
    from arena.reports.progress import progress
    from arena.storage.replace import replacing
    from arena.tools import balanced_book as balance

    rules = rules_for(game, assignments("--option", options))
    candidates = RandomOpenings(rules, moves, seed, up_to_symmetry=True)
    candidates.get(1)
    if out and out.is_file():
        raise BadInput(f"{out} exists already, and an event may rest on it; name another file")
    with replacing(out) if out else nullcontext(sys.stdout) as file:
        if balanced:
            keys = {"game": game, "options": rules.options, "pairs": pairs, "seed": seed}
            keys |= {
                "time": time,
                "nodes": nodes,
                "transport": transport,
                "concurrency": concurrency,
            }
            bots = [("--bot", {"name": name, "command": bot}) for name in ("one", "other")]
            with progress("Self-play", quiet=True) as display:
                book = balance.balanced(candidates, count, event_from(keys, *bots), within, display)
            if not book:
                raise CannotRun("no opening was balanced; try a wider --within, or another --bot")
        else:
            book = candidates.first(count)
        settings = " ".join(f"{name}={as_text(value)}" for name, value in rules.options.items())
        print(f"# {game} {settings}", *(" ".join(each.moves) for each in book), sep="\n", file=file)
    if len(book) < count:
        log.warning(
            "too_few", f"found only {counted(len(book), 'opening')} of the {count:,} asked for."
        )
    if out:
        tell(f"Wrote {counted(len(book), 'opening')} to {out}.")
