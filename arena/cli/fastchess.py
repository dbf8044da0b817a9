"""The command that runs a command line of fastchess's or cutechess-cli's."""

from typing import Annotated

import typer

from arena.cli.signals import controlled
from arena.errors import BadInput

CONTEXT = {"ignore_unknown_options": True, "help_option_names": ["--help", "-help"]}
"""Its arguments are flags of fastchess's, so none of them is taken for one of the arena's."""
_VERSION_FLAGS = {"-version", "--version", "-v", "--v"}


def fastchess(
    words: Annotated[list[str] | None, typer.Argument(metavar="ARGS...")] = None,
    print_event: Annotated[
        bool, typer.Option("--print-event", help="Print the event file, and play nothing.")
    ] = False,
) -> None:
    """Run a fastchess or cutechess-cli command line, and print the lines that it would print.

    The games are kept in fastchess-results/, and the same command resumes them. As in fastchess,
    the exit status is 0 whatever a test's verdict is.
    """
    from importlib.metadata import version

    import tomli_w

    from arena.fastchess.arguments import parse
    from arena.fastchess.event import event_keys
    from arena.fastchess.playing import checked_event, play
    from arena.runner.commands import Commands

    if not words:
        raise BadInput("give fastchess's arguments, such as -engine cmd=./new -engine cmd=./base")
    if _VERSION_FLAGS.intersection(words):
        print(f"quarena {version('quarena')}")
        return
    arguments = parse(words)
    if print_event:
        checked_event(keys := event_keys(arguments))
        print(tomli_w.dumps(keys), end="")
        return
    with controlled() as controls:
        if not play(arguments, Commands(None, controls["stop"], controls["abort"])):
            raise typer.Exit(1)
