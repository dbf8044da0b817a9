"""Commands for trying one bot."""

import random
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.shared import AsJson, GameName, Options, assignments, print_json, rules_for
from arena.errors import BadInput
from arena.text import last_lines, printable, printable_lines
from referee.games.interface import SEATS
from referee.games.registry import registered_names

if TYPE_CHECKING:
    from arena.practice.check import Finding

Params = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="Sent with each game.")
]

_SMALL = {"quadrex": {"size": 5}, "triangle-quadrex": {"size": 5}, "go": {"size": 7}}
"""Boards on which a whole game is short, and rare situations are easy to find."""


def check(
    command: Annotated[str, typer.Argument(metavar="COMMAND", help="Starts the bot; quote it.")],
    transport: flags.Transport = None,
    game: Annotated[str | None, typer.Option(help="By default every game that it plays.")] = None,
    options: Options = None,
    params: Params = None,
    timeout: Annotated[float, typer.Option(help="Seconds for hello and for ready.")] = 15,
    as_json: AsJson = False,
) -> None:
    """Take a bot through the protocol. Exits 1 if it fails."""
    import asyncio

    from arena.practice.check import Checker
    from referee.transports.stdio import ENGINES

    if engine := ENGINES.get((transport or "").lower()):
        game = game or engine.game
    if options and not game:
        raise BadInput("--option needs --game")
    chosen = assignments("--option", options)
    games = {
        name: [
            rules_for(name, each)
            for each in ([chosen] if chosen or name not in _SMALL else [_SMALL[name], {}])
        ]
        for name in ([game] if game else registered_names())
    }
    keys: dict[str, object] = {
        "game": next(iter(games)),
        "transport": transport,
        "startup_timeout": timeout,
    }
    findings: list[Finding] = []

    def report(finding: "Finding") -> None:
        findings.append(finding)
        if not as_json:
            print(_describe(finding), flush=True)

    asyncio.run(
        Checker(flags.entrant_from("the bot", command, params, keys).player, report).run(games)
    )
    failed = any(finding.problem for finding in findings)
    if as_json:
        checks = [{"passed": not finding.problem, **asdict(finding)} for finding in findings]
        print_json({"passed": not failed, "checks": checks})
    else:
        print("\nFix that, and check again." if failed else f"\nAll {len(findings)} checks passed.")
    raise typer.Exit(1 if failed else 0)


def play(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A command, or sample:NAME.")],
    game: GameName = "quadrex",
    options: Options = None,
    seat: Annotated[str, typer.Option(metavar="first|second", help="Yours.")] = "first",
    time: Annotated[str, typer.Option(help="The bot's clock. You have none.")] = "2/move",
    nodes: flags.Nodes = None,
    transport: flags.Transport = None,
    params: Params = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**31 - 1, help="By default a random one.")
    ] = None,
) -> None:
    """Play a bot yourself."""
    from arena.practice.play import Sitting
    from arena.reports.terminal import console

    if seat not in SEATS:
        raise BadInput(f"--seat must be first or second, not {seat!r}")
    rules = rules_for(game, assignments("--option", options))
    keys = {"game": game, "time": time, "margin_ms": 2000, "nodes": nodes, "transport": transport}
    entrant = flags.entrant_from(bot.strip()[-100:] or "bot", bot, params, keys)
    seed = random.getrandbits(31) if seed is None else seed
    Sitting(game, rules, entrant, SEATS.index(seat), seed, console()).run()


def _describe(finding: "Finding") -> str:
    if not finding.problem:
        return f"ok    {finding.check}"
    lines = [
        f"FAIL  {finding.check}",
        f"      problem:  {finding.problem}",
        f"      sent:     {finding.sent or 'nothing'}",
        *(f"      received: {each}" for each in finding.received or ["no message"]),
    ]
    if finding.output:
        lines.append("      its error output:")
    output = printable_lines(last_lines(finding.output.encode()))
    return "\n".join(
        filter(None, [*map(printable, lines), output, f"      fix:      {finding.advice}"])
    )
