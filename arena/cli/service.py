"""What the commands of a league and of a queue have in common."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from arena import log
from arena.cli.shared import print_json
from arena.cli.signals import controlled
from arena.errors import BadInput

if TYPE_CHECKING:
    from arena.config.address import Address
    from arena.service.accounts import PersonalLink

Host = Annotated[
    str, typer.Option(help="The address to listen on. Off loopback, it needs TLS or a proxy.")
]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
Serve = Callable[["Address", threading.Event, threading.Event, Callable[[str], None]], None]
"""It takes the address, the events that stop and abort it, and what to call with its URL."""

ONCE = "A link is a secret, and cannot be shown again."


def serve_until_stopped(noun: str, host: str, port: int, serve: Serve) -> None:
    from arena.config.address import Address

    def announce(url: str) -> None:
        print(url, flush=True)
        log.info("serving", f"Open that address in a browser. Ctrl-C stops the {noun}.")

    if not (host := host.strip().strip("[]")):  # which a socket takes for every address
        raise BadInput("--host is empty; give an address, such as 127.0.0.1")
    with controlled() as controls:
        serve(Address(host, port), controls["stop"], controls["abort"], announce)
    log.info("stopped", f"The {noun} has stopped. The same command takes it up where it was.")


def print_link(made: "PersonalLink", as_json: bool) -> None:
    if as_json:
        print_json(made._asdict())
    else:
        print(made.link, flush=True)
