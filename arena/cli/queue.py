"""Commands for a team's queue of tests: for its owner, and for its members."""

import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.service import ONCE, Host, Port, print_link, serve_until_stopped
from arena.cli.shared import AsJson, print_json
from arena.errors import BadInput
from arena.log import tell
from arena.text import counted, printable

if TYPE_CHECKING:
    from arena.queue.client import Client, Test
    from arena.queue.settings import Settings

queue = typer.Typer(
    name="queue", help="Hold a team's tests, and play them on shared cores.", no_args_is_help=True
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The queue's folder.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="A member.")]
Number = Annotated[int, typer.Argument(metavar="ID", min=1, max=10**8, help="The test's number.")]
To = Annotated[
    str | None, typer.Option(metavar="URL", help="The queue's address. By default arena.toml's.")
]
_LISTED = 20


@queue.command()
def init(
    folder: Folder,
    repos: Annotated[
        list[str],
        typer.Option("--repo", metavar="URL", help="A repository to test. May be repeated."),
    ],
    as_json: AsJson = False,
) -> None:
    """Make a queue's folder, with a commented queue.toml, and print your own link."""
    from arena.queue.register import Register
    from arena.queue.settings import create_queue
    from arena.service.accounts import ORGANISER

    token, settings = create_queue(folder, repos), _settings_of(folder)
    tell(f"Wrote {folder / 'queue.toml'}. This link signs you in as the organiser. {ONCE}")
    with Register.of(settings.folder) as register:
        print_link(register.link(settings.queue.url, ORGANISER, token), as_json)
    where = shlex.quote(str(folder))
    tell(f"Next: arena queue invite {where} NAME, and then arena queue serve {where}")


@queue.command()
def invite(folder: Folder, name: Name, as_json: AsJson = False) -> None:
    """Invite a member, who can then run any code on the workers, and print their secret link."""
    from arena.queue.register import Register

    settings, name = _settings_of(folder), " ".join(name.split())
    with Register.of(settings.folder) as register:
        print_link(register.link(settings.queue.url, name, register.invite(name)), as_json)
    settings.folder.log("invited", member=name)
    tell(f"Give this link to {name}, who can then run any code on the workers. {ONCE}")


@queue.command()
def reissue(
    folder: Folder,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A member.")] = None,
    organiser: Annotated[bool, typer.Option("--organiser", help="Your own link.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a new secret link. The earlier one stops working at once."""
    from arena.queue.register import Register
    from arena.service.accounts import ORGANISER

    if (name is None) != organiser:
        raise BadInput("give one of NAME and --organiser")
    settings = _settings_of(folder)
    with Register.of(settings.folder) as register:
        token = register.issue_token(None if name is None else register.member(name))
        print_link(register.link(settings.queue.url, name or ORGANISER, token), as_json)
    settings.folder.log("link_reissued", member=name)


@queue.command()
def revoke(folder: Folder, name: Name) -> None:
    """End a member's link, and stop their tests. Any member can resume those."""
    from arena.queue.register import Register
    from arena.service.accounts import ORGANISER

    settings = _settings_of(folder)
    with Register.of(settings.folder) as register, register.changing():
        register.revoke_token(register.member(name))
        numbers = [test.id for test in register.active() if test.id and test.author == name]
        for number in numbers:
            register.stop(number, ORGANISER)
    settings.folder.log("link_revoked", member=name)
    stopped = f" Stopped {counted(len(numbers), 'test')} of theirs." if numbers else ""
    print(printable(f"The link of {name} no longer works.{stopped}"))


@queue.command()
def serve(
    folder: Folder, host: Host = "127.0.0.1", port: Port = 8000, cluster: flags.Cluster = None
) -> None:
    """Run the site and play the tests, until Ctrl-C."""
    from arena.queue.serve import serve

    serve_until_stopped("queue", host, port, partial(serve, _settings_of(folder), cluster))


@queue.command()
def backup(
    folder: Folder,
    out: Annotated[Path, typer.Argument(metavar="COPY", help="A new folder, outside DIR.")],
) -> None:
    """Make a consistent copy, even while the queue runs. The copy can be served as it is."""
    from arena.queue.backup import back_up

    tests, games = back_up(_settings_of(folder).folder, out)
    print(printable(f"Copied {counted(tests, 'test')} and {counted(games, 'game')} to {out}."))


@queue.command("list")
def list_tests(
    to: To = None,
    every: Annotated[bool, typer.Option("--all", help=f"And not only {_LISTED}.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the tests, those under way first. Reads ARENA_TOKEN, like the commands below."""
    tests = _client(to).tests()
    if as_json:
        print_json({"tests": tests})
        return
    from arena.reports.blocks import Grid
    from arena.reports.terminal import console

    shown = tests if every else tests[:_LISTED]
    headings = ("ID", "Name<", "Author<", "Priority", "Games", "LLR", "State<")
    console().print(
        Grid(headings, [*map(_cells, shown)]) if tests else "The queue has no test yet."
    )
    if len(shown) < len(tests):
        tell(f"These are {len(shown)} of {len(tests):,}. For all of them, give --all.")


@queue.command()
def stop(number: Number, to: To = None, as_json: AsJson = False) -> None:
    """Stop a test. Its games are kept."""
    _print_state(_client(to).steer(number, "stop"), as_json)


@queue.command()
def resume(number: Number, to: To = None, as_json: AsJson = False) -> None:
    """Go on with a test that is stopped, or try a broken one again."""
    _print_state(_client(to).steer(number, "resume"), as_json)


@queue.command(context_settings={"ignore_unknown_options": True})  # so that -1 is a number
def priority(
    number: Number,
    value: Annotated[int, typer.Argument(metavar="PRIORITY", help="Higher goes first.")],
    to: To = None,
    as_json: AsJson = False,
) -> None:
    """Give a test another priority."""
    _print_state(_client(to).steer(number, "priority", priority=value), as_json)


def _cells(test: "Test") -> list[str]:
    llr = "" if test["llr"] is None else f"{test['llr']:+z.2f}"
    numbers = str(test["priority"]), f"{test['games']:,}", llr
    return [
        str(test["id"]),
        test["name"],
        test["author"],
        *numbers,
        test["verdict"] or test["state"],
    ]


def _print_state(test: "Test", as_json: bool) -> None:
    if as_json:
        print_json(test)
    else:
        print(printable(f"Test {test['id']} is {test['state']}, at priority {test['priority']}."))


def _client(to: str | None) -> "Client":
    from arena.config.project import find_project
    from arena.queue.client import Client

    return Client.from_environment(find_project(Path()).to or "" if to is None else to)


def _settings_of(folder: Path) -> "Settings":
    from arena.queue.folder import QueueFolder
    from arena.queue.settings import load_settings

    return load_settings(QueueFolder.at(folder))
