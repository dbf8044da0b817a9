"""Finds those who play an event's games: worker processes here, or a cluster's workers."""

from collections.abc import Callable
from dataclasses import replace

from arena.errors import BadInput, CannotRun
from arena.event.identity import Identity
from arena.event.model import Entrant, Event
from arena.runner.resume import Resumption
from arena.runner.roster import Roster
from arena.text import counted
from arena.workers import machine
from arena.workers.local import LocalWorkers
from arena.workers.messages import Setup
from arena.workers.slots import Workers


def check_machine(event: Event) -> None:
    """Refuses what cannot be had where the event is to be played."""
    if event.cluster is None:
        machine.check_guards(event.entrants)
    elif names := event.remote_names:
        raise BadInput(f"--cluster cannot be used with remote bots: {', '.join(names)}")
    elif event.pin:
        raise BadInput("--cluster cannot be used with pin; start each Dask worker under taskset")


def start_workers(
    event: Event,
    games: int | None,
    roster: Roster,
    resumption: Resumption,
    wake: int,
    note: Callable[[str], None],
) -> Workers:
    """For that many games, if it is known. Reports stop being awaited when `wake` is readable."""
    setup = Setup(event.game, event.rules.options, None, event.trace)
    if event.cluster is None or games == 0:
        cores, workers = _cores(event, note)[:games], LocalWorkers(wake)
        try:
            workers.start([replace(setup, core=core) for core in cores])
        except BaseException:
            workers.close()
            raise
        return workers
    try:
        from arena.workers.dask.slots import ClusterWorkers
    except ModuleNotFoundError as error:
        raise CannotRun(
            f'--cluster needs Dask ({error.name} is missing); in a clone: pip install ".[cluster]"'
        ) from None

    def bot(name: str) -> tuple[Entrant, Identity]:
        (player,) = roster.players([name])
        return replace(roster.entrants[name], player=player), resumption.identity_of(name)

    return ClusterWorkers(event.cluster, setup, event.path.parent, bot, wake, note)


def _cores(event: Event, note: Callable[[str], None]) -> list[int] | list[None]:
    """One entry for each worker: the core to pin it to, if any."""
    usable = machine.usable_cores()
    wanted = event.concurrency or usable
    machine.secure_descriptors(wanted)
    cores = machine.cores_to_pin(wanted) if event.pin else [None] * wanted
    if wanted > usable and event.remote_names != event.names and event.cluster is None:
        note(
            f"Warning: {wanted} games at once on {counted(usable, 'usable core')}. "
            "Bots will wait for a core on their own clocks."
        )
    return cores
