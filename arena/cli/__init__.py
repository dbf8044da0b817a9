"""The `arena` command. Each command imports what it needs when it runs, so that help is quick."""

import atexit
import gc
import os
import signal
import sys
import traceback

import typer

from arena.cli import (
    amend,
    audit,
    events,
    games,
    league,
    match,
    openings,
    practice,
    remote,
    results,
    site,
    starters,
)
from arena.cli.streams import open_streams
from arena.errors import ArenaError, Interrupted, in_words
from arena.text import printable_lines

app = typer.Typer(
    help="A tournament arena for board-game bots. Start with `arena demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    events.demo,
    events.init,
    events.run,
    amend.amend,
    practice.check,
    practice.play,
    *match.COMMANDS,
    results.standings,
    results.rate,
    results.show,
    results.export,
    results.feedback,
    site.serve,
    site.report,
    remote.certificate,
    remote.connect,
    *audit.COMMANDS,
    openings.openings,
    *games.COMMANDS,
    starters.new,
    starters.proto,
    league.submit,
):
    app.command()(command)
app.add_typer(league.league, name="league")
app.add_typer(remote.token, name="token")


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
    open_streams()
    try:
        try:
            app(prog_name="arena")
        finally:
            sys.stdout.flush()
    except ArenaError as error:
        prefix = "" if isinstance(error, Interrupted) else "error: "
        _fail(prefix + "\n".join([str(error), *getattr(error, "__notes__", ())]), error.status)
    except KeyboardInterrupt:
        _fail("", Interrupted.status)
    except OSError as error:
        _fail(f"error: {in_words(error)}", 4)
    except Exception:  # Python's own status would be 1, which CI takes for a verdict
        _fail(f"{traceback.format_exc()}error: this is a bug in Quarena", 4)


def _fail(message: str, status: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's last flush would fail again
    if message:
        print(printable_lines(message), file=sys.stderr)
    sys.exit(status)
