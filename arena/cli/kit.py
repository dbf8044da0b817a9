"""The command for an entrant who works at home, in a league's kit."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.shared import AsJson, print_json
from arena.errors import BadInput
from arena.log import tell
from arena.text import counted, printable


def levels(
    source: Annotated[
        Path, typer.Argument(metavar="[FOLDER]", help="With your bot.toml; or a zip of it.")
    ] = Path(),
    level: Annotated[int | None, typer.Option(metavar="N", help="Play only this level.")] = None,
    sandbox_read: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="A toolchain outside /usr.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Play a league's levels at home, from its kit, until your bot fails one."""
    from arena.league.kit.at_home import Kit

    if (kit := Kit.around(source, sandbox_read or ())) is None:
        raise BadInput("this is not a league's kit; download the kit from your page in the league")
    results = []
    for each in kit.play_levels(level):
        results.append(each)
        test = each.test
        words = f"{test.verdict}, with {test.points:g} of {counted(2 * test.pairs, 'point')}"
        if each.forfeits:
            words += f". Your bot forfeited {counted(each.forfeits, 'game')}"
        (tell if as_json else print)(printable(f"Level {each.level} ({each.opponent}): {words}."))
    passed = max((each.level for each in results if each.test.verdict == "passed"), default=None)
    if as_json:
        tests = [
            {"level": each.level, "opponent": each.opponent, "forfeits": each.forfeits}
            | {key: getattr(each.test, key) for key in ("verdict", "pairs", "points")}
            for each in results
        ]
        print_json({"level": passed, "tests": tests})
    folder = shlex.quote(str(results[-1].results))
    tell(f"A pass at home does not count in the league. To see the games: arena serve {folder}")
