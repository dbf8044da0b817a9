"""The `arena` command. Each command imports what it needs when it runs, so that help is quick."""

import atexit
import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from itertools import chain
from typing import Any

import typer
from typer.core import TyperGroup

from arena import log
from arena.cli import (
    against_itself,
    amend,
    analyse,
    audit,
    bot_tools,
    events,
    exercises,
    fastchess,
    games,
    kit,
    league,
    match,
    openings,
    progress,
    queue,
    remote,
    results,
    site,
    starters,
)
from arena.cli.streams import open_streams
from arena.errors import ArenaError, Interrupted, in_words
from arena.text import printable_lines
from referee.games.failures import failure_in_words

_COMMANDS: dict[str, list[Callable[..., None] | typer.Typer]] = {
    "For bot authors": [
        *(events.demo, games.games, starters.new, starters.proto, bot_tools.check, bot_tools.play),
        *(audit.debug, games.replay, games.positions, remote.connect, kit.levels, league.submit),
    ],
    "For testing and improving an engine": [
        *(match.match, queue.queue, progress.progress, match.sprt, openings.openings),
        *(against_itself.tune, fastchess.fastchess, against_itself.selfplay, analyse.analyse),
        exercises.exercises,
    ],
    "For organisers": [
        *(events.init, events.run, league.league, amend.amend, results.standings, results.show),
        *(site.serve, site.report, results.export, results.feedback, audit.verify, results.rate),
        *(remote.token, remote.certificate),
    ],
}


class _ByUser(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            for heading, commands in _COMMANDS.items():
                formatter.write_paragraph()
                formatter.write(f"{heading}:\n")
                helps = ((name, self.commands[name].help or "") for name in map(_name_of, commands))
                formatter.write_dl([(name, text.partition("\n\n")[0]) for name, text in helps])


def _name_of(command: Callable[..., None] | typer.Typer) -> str:
    return str(command.info.name) if isinstance(command, typer.Typer) else command.__name__


app = typer.Typer(
    cls=_ByUser,
    help="A tournament arena for board-game bots. Start with `arena demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in chain(*_COMMANDS.values()):
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=_name_of(command))
    else:
        settings = fastchess.CONTEXT if command is fastchess.fastchess else None
        app.command(context_settings=settings)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"quarena {version('quarena')}")
        raise typer.Exit


@app.callback()
def _options(
    _: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up like Ctrl-C
    atexit.register(gc.freeze)  # a last collection would be an eighth of a short command's time
    gc.set_threshold(20_000)  # by default, collections take a sixth of a large report's time
    open_streams()
    log.take_over_process()
    try:
        try:
            app(prog_name="arena")
        finally:
            sys.stdout.flush()
    except ArenaError as error:
        prefix = "" if isinstance(error, Interrupted) else "error: "
        _fail(prefix + in_words(error), error.status)
    except KeyboardInterrupt:
        _fail("", Interrupted.status)
    except OSError as error:
        _fail(f"error: {in_words(error)}", 4)
    except Exception as error:  # Python's own status would be 1, which CI takes for a verdict
        if words := failure_in_words(error):
            _fail(f"error: the game's rules failed: {words}", 4)
        _fail(f"{traceback.format_exc()}error: this is a bug in Quarena", 4)


def _fail(message: str, status: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's last flush would fail again
    if message:
        print(printable_lines(message), file=sys.stderr)
    sys.exit(status)
