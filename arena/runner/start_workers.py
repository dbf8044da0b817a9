"""Starts the workers of a run: processes on this machine, or a Dask cluster's."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from arena import log
from arena.config.event import Event
from arena.errors import BadInput, CannotRun
from arena.runner.commands import Commands
from arena.runner.lineup import Lineup
from arena.text import counted
from arena.waiting import Check
from arena.workers import machine
from arena.workers.local import LocalWorkers
from arena.workers.messages import Setup
from arena.workers.shared_local import SharedWorkers, on_own_cores
from arena.workers.sharing import Sharing
from arena.workers.slots import Workers
from arena.workers.speed import clock_factor, measure_speed, speed_in_words

if TYPE_CHECKING:
    from arena.workers.dask.connection import SchedulerConnection


def check_machine(event: Event) -> None:
    """Refuses an event that asks for something that this machine or a cluster cannot provide."""
    if event.cluster is None:
        machine.check_guards(event.entrants)
    elif names := event.remote_names:
        raise BadInput(f"--cluster cannot be used with remote bots: {', '.join(names)}")
    elif event.pin:
        raise BadInput("--cluster cannot be used with pin; start each Dask worker under taskset")
    else:  # sources are built here too
        machine.check_guards(each for each in event.entrants if each.source)


def apart_from_games(event: Event, commands: Commands, build: Callable[[Check], Event]) -> Event:
    """Keeps this machine's builds off the cores on which other runs are playing."""
    if commands.share is None or event.cluster is not None:
        return build(commands.check)
    return on_own_cores(commands.share, 1, event.cores_per_game, commands.check, build)


def start_workers(event: Event, games: int | None, lineup: Lineup, commands: Commands) -> Workers:
    """Starts no more local workers than there are `games` to play, if that number is known."""
    rules = event.rules
    setup = Setup(event.game, rules.options, event.adjudication, event.trace, game_file=rules.file)
    share, each = commands.share, event.cores_per_game
    if share and event.cluster is None and games != 0:
        if reference := event.reference_speed:
            count = len(share.sharing.cores)
            setup = on_own_cores(
                share,
                count,
                each,
                commands.check,
                lambda _: _scaled(setup, reference, count // each),
            )
        return SharedWorkers(share, setup, each, event.concurrency)
    if event.cluster is None or games == 0:
        cores = _cores(event)[:games]
        if event.reference_speed and cores:
            setup = _scaled(setup, event.reference_speed, len(cores))
        return LocalWorkers().start([replace(setup, cores=own) for own in cores])
    connection = connect_to(event.cluster)
    from arena.workers.dask.slots import ClusterWorkers

    share = share or Sharing().join()
    return ClusterWorkers(
        connection, share, setup, lineup, event.reference_speed, event.concurrency, each
    )


def connect_to(cluster: str) -> "SchedulerConnection":
    """Raises CannotRun."""
    try:
        from arena.workers.dask.connection import SchedulerConnection
    except ModuleNotFoundError as error:
        raise CannotRun(
            f'--cluster needs Dask ({error.name} is missing); in a clone: pip install ".[cluster]"'
        ) from None

    with log.announced(f"Calling the Dask scheduler at {cluster}"):
        return SchedulerConnection.open(cluster)


def _scaled(setup: Setup, reference_speed: float, at_once: int) -> Setup:
    speed = measure_speed(at_once)
    setup = replace(setup, clock_factor=clock_factor(reference_speed, speed))
    log.info("speed", f"This machine {speed_in_words(speed, setup.clock_factor)}")
    return setup


def _cores(event: Event) -> list[list[int]]:
    """One entry for each worker: the cores to pin it to, if any."""
    if event.cores:
        machine.secure_descriptors(len(event.cores))
        return [[core] for core in event.cores]
    usable, each = machine.usable_cores(), event.cores_per_game
    wanted = event.concurrency or max(1, usable // each)
    machine.secure_descriptors(wanted)
    cores = machine.cores_to_pin(wanted, each) if event.pin else [[]] * wanted
    if wanted * each > usable and event.remote_names != event.names and event.cluster is None:
        sized = f", with {each} cores each," if each > 1 else ""
        log.warning(
            "too_many_games",
            f"{counted(wanted, 'game')} at once{sized} on {counted(usable, 'usable core')}. "
            "Bots will wait for a core on their own clocks.",
        )
    return cores
