"""Starts the workers of a run: processes on this machine, or a Dask cluster's."""

from dataclasses import replace

from arena import log
from arena.config.event import Event
from arena.errors import BadInput, CannotRun
from arena.runner.lineup import Lineup
from arena.text import counted
from arena.workers import machine
from arena.workers.local import LocalWorkers
from arena.workers.messages import Setup
from arena.workers.slots import Workers
from arena.workers.speed import clock_factor, measure_speed, speed_in_words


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


def start_workers(event: Event, games: int | None, lineup: Lineup) -> Workers:
    """Starts no more local workers than there are `games` to play, if that number is known."""
    setup = Setup(event.game, event.rules.options, event.adjudication, event.trace)
    if event.cluster is None or games == 0:
        cores = _cores(event)[:games]
        if event.reference_speed and cores:
            speed = measure_speed(len(cores))
            setup = replace(setup, clock_factor=clock_factor(event.reference_speed, speed))
            log.info("speed", f"This machine {speed_in_words(speed, setup.clock_factor)}")
        return LocalWorkers().start([replace(setup, cores=each) for each in cores])
    try:
        from arena.workers.dask.connection import SchedulerConnection
        from arena.workers.dask.slots import ClusterWorkers
    except ModuleNotFoundError as error:
        raise CannotRun(
            f'--cluster needs Dask ({error.name} is missing); in a clone: pip install ".[cluster]"'
        ) from None

    with log.announced(f"Calling the Dask scheduler at {event.cluster}"):
        connection = SchedulerConnection.open(event.cluster)
    return ClusterWorkers(
        connection, setup, lineup, event.reference_speed, event.concurrency, event.cores_per_game
    )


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
