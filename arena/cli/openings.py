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


def openings(
    game: GameName = "quadrex",
    options: Options = None,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="Openings to write.")] = 100,
    moves: Annotated[int, typer.Option(min=1, max=100, help="Moves in each.")] = 2,
    seed: flags.Seed = 1,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Keep only those that self-play finds even.")
    ] = False,
    by_score: Annotated[
        bool, typer.Option("--by-score", help="Keep only those that the bot's score finds even.")
    ] = False,
    bot: Annotated[
        str | None,
        typer.Option(help="By default sample:greedy, or with --by-score sample:champion."),
    ] = None,
    pairs: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="For each opening. By default 10, or 1 by score."),
    ] = None,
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
    from arena.config.samples import CHAMPION
    from arena.openings.random_openings import RandomOpenings
    from arena.openings.shipped import heading
    from arena.reports.progress import progress
    from arena.storage.replace import replacing
    from arena.tools import balanced_book as balance

    rules = rules_for(game, assignments("--option", options))
    candidates = RandomOpenings(rules, moves, seed, up_to_symmetry=True)
    candidates.get(1)
    if out and out.is_file():
        raise BadInput(f"{out} exists already, and an event may rest on it; name another file")
    with replacing(out) if out else nullcontext(sys.stdout) as file:
        if balanced or by_score:
            keys = {"game": game, "options": rules.options, "pairs": pairs or 10, "seed": seed}
            if by_score:  # each game is stopped once the bot has given its first score
                keys |= {"pairs": pairs or 1, "adjudicate": {"max_moves": moves + 1}}
            keys |= {
                "time": time,
                "nodes": nodes,
                "transport": transport,
                "concurrency": concurrency,
            }
            bot = bot or (CHAMPION if by_score else "sample:greedy")
            judge = balance.by_score if by_score else balance.by_result
            bots = [("--bot", {"name": name, "command": bot}) for name in ("one", "other")]
            event = event_from(keys, *bots)
            with progress("Self-play", quiet=True) as display:
                book = balance.balanced(candidates, count, event, judge, within, display)
            if not book:
                raise CannotRun("no opening was balanced; try a wider --within, or another --bot")
        else:
            book = candidates.first(count)
        print(heading(game, rules), *(" ".join(each.moves) for each in book), sep="\n", file=file)
    if len(book) < count:
        log.warning(
            "too_few", f"found only {counted(len(book), 'opening')} of the {count:,} asked for."
        )
    if out:
        tell(f"Wrote {counted(len(book), 'opening')} to {out}.")
