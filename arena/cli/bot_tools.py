"""Commands for trying one bot."""

import random
import re
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from arena.cli import flags
from arena.cli.shared import (
    AsJson,
    GameName,
    Options,
    assignments,
    game_named,
    print_json,
    rules_for,
)
from arena.errors import BadInput
from arena.log import tell
from arena.text import counted, printable
from referee.games.interface import SEATS
from referee.games.registry import registered_names

if TYPE_CHECKING:
    from arena.config.event import Entrant
    from arena.tools.check import Finding
    from referee.games import Rules

Params = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="Sent with each game.")
]

_SMALL = {"quadrex": {"size": 5}, "triangle-quadrex": {"size": 5}, "go": {"size": 7}}
"""Boards on which a whole game is short, and rare situations are easy to find."""


def check(
    command: Annotated[
        str | None, typer.Argument(metavar="[COMMAND]", help="Starts the bot; quote it.")
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            metavar="ZIP|DIR",
            help="Build and check what you will hand in. In a league's kit, as the league will.",
        ),
    ] = None,
    event: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Build and check each of its entrants.")
    ] = None,
    sandbox_read: Annotated[
        list[str] | None,
        typer.Option(metavar="DIR", help="With --source: a toolchain outside /usr."),
    ] = None,
    transport: flags.Transport = None,
    game: Annotated[str | None, typer.Option(help="By default every game that it plays.")] = None,
    options: Options = None,
    params: Params = None,
    timeout: Annotated[float, typer.Option(help="Seconds for hello and for ready.")] = 15,
    as_json: AsJson = False,
) -> None:
    """Take a bot, or all of an event's, through the protocol. Exits 1 if one fails."""
    import asyncio

    from arena.league.kit.at_home import Kit
    from arena.tools.check import Checker
    from arena.tools.findings import describe
    from referee.transports.stdio import ENGINES

    if [command, source, event].count(None) != 2:
        raise BadInput("give one of COMMAND, --source and --event")
    if sandbox_read and not source:
        raise BadInput("--sandbox-read needs --source")
    if event:
        if transport or game or options or params:
            raise BadInput("with --event, the game and the bots' settings are that file's")
        _check_event(event, as_json)
    findings: list[Finding] = []
    game = game and game_named(game)

    def report(finding: "Finding") -> None:
        findings.append(finding)
        if not as_json:
            print(describe(finding), flush=True)

    is_plain = not (transport or game or options or params)
    if source and is_plain and (kit := Kit.around(source, sandbox_read or ())):
        tell(printable(f"Checking as the league {kit.terms.name} will, with its game and limits."))
        kit.check(report)
        _conclude(findings, as_json)
    keys: dict[str, object] = {
        "game": game or "quadrex",
        "transport": transport,
        "startup_timeout": timeout,
    }
    if source:
        entrant = _built(source, params, keys | {"sandbox_read": sandbox_read}, report)
    else:
        entrant = flags.entrant_from("the bot", command or "", params, keys)
    if engine := ENGINES.get(entrant.player.program.transport):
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
    if not entrant.failure:
        asyncio.run(Checker(entrant.player, report).run(games))
    _conclude(findings, as_json)


def _conclude(findings: list["Finding"], as_json: bool) -> NoReturn:
    verdict = _verdict(findings)
    if as_json:
        print_json(verdict)
    elif verdict["passed"]:
        print(f"\nAll {len(findings)} checks passed.")
    else:
        print("\nFix that, and check again.")
    raise typer.Exit(0 if verdict["passed"] else 1)


def _built(
    source: Path,
    params: list[str] | None,
    keys: dict[str, object],
    report: Callable[["Finding"], None],
) -> "Entrant":
    from arena.tools.check_event import built
    from arena.workers.machine import check_guards

    entrant = flags.entrant_from("the bot", source, params, keys)
    check_guards([entrant])
    entrant, (finding,) = built(entrant, [])
    report(finding)
    return entrant


def _check_event(path: Path, as_json: bool) -> NoReturn:
    from arena.config.load import load_event
    from arena.tools.check_event import check_entrants
    from arena.tools.findings import describe

    event = load_event(path)
    verdicts = []
    for entrant, findings in check_entrants(event):
        verdicts.append({"name": entrant.name, **_verdict(findings)})
        if not as_json:
            failure = next((each for each in findings if each.problem), None)
            title = f"{entrant.name}: {failure.check}" if failure else entrant.name
            print(describe(replace(failure or findings[0], check=title)), flush=True)
    warnings = [str(each.notice) for each in event.entrants if each.notice]
    warnings += [event.passed_over_in_words] * bool(event.passed_over)
    warnings += [f"{name} is remote, and was not checked." for name in event.remote_names]
    failed = [str(each["name"]) for each in verdicts if not each["passed"]]
    if as_json:
        print_json({"passed": not failed, "entrants": verdicts, "warnings": warnings})
    else:
        count = f"{len(verdicts) - len(failed):,} of {counted(len(verdicts), 'entrant')} passed."
        lines = ["", *(f"Warning: {each}" for each in warnings), count]
        lines += [f"Failed: {', '.join(failed)}"] * bool(failed)
        print(*map(printable, lines), sep="\n")
    raise typer.Exit(1 if failed else 0)


def _verdict(findings: list["Finding"]) -> dict[str, object]:
    checks = [{"passed": not finding.problem, **asdict(finding)} for finding in findings]
    return {"passed": all(each["passed"] for each in checks), "checks": checks}


def play(
    bot: Annotated[
        str | None,
        typer.Argument(metavar="[BOT]", help="A command, or sample:NAME. --web needs none."),
    ] = None,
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
    web: Annotated[bool, typer.Option("--web", help="Play in a browser.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="With --web. By default any free port.")
    ] = None,
) -> None:
    """Play a bot yourself, in the terminal or in a browser."""
    from arena.reports.terminal import console
    from arena.tools.play import Sitting

    if port is not None and not web:
        raise BadInput("--port needs --web")
    if seat not in SEATS:
        raise BadInput(f"--seat must be first or second, not {seat!r}")
    rules = rules_for(game := game_named(game), assignments("--option", options))
    if bot is None:
        if not web:
            raise BadInput("say which BOT to play, such as sample:random")
        if nodes or transport or params:
            raise BadInput("--nodes, --transport and --param need a BOT")
        _play_in_browser(game, rules, None, SEATS.index(seat), seed, port or 0)
        return
    keys = {"game": game, "time": time, "margin_ms": 2000, "nodes": nodes, "transport": transport}
    entrant = flags.entrant_from(bot.strip()[-100:] or "bot", bot, params, keys)
    if web:
        _play_in_browser(game, rules, entrant, SEATS.index(seat), seed, port or 0)
        return
    seed = random.getrandbits(31) if seed is None else seed
    Sitting(game, rules, entrant, SEATS.index(seat), seed, console()).run()


def _play_in_browser(
    game: str, rules: "Rules", entrant: "Entrant | None", seat: int, seed: int | None, port: int
) -> None:
    from arena.cli.site import announce
    from arena.tools.play import check_start
    from arena.web.play import ListedBot, PlaySite
    from arena.web.play.single_bot import LIMITS, serve_alone

    opponents = []
    if entrant:
        check_start(game, rules, entrant)
        # As elsewhere on the site, no page shows a path or an argument.
        label = "Your bot" if re.search(r"[\s/]", entrant.name) else entrant.name
        opponents.append(ListedBot(label, entrant.player))
    site = PlaySite(game, rules, lambda: opponents, limits=LIMITS, seat=seat, seed=seed)
    serve_alone(site, port, announce)
