"""Shares out the machine's cores, so that nothing else runs where a rated game does."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.errors import CannotRun
from arena.text import counted
from arena.workers.machine import usable_cores


class Cores(NamedTuple):
    rated: list[int]
    """One for each game at once. The ladder lends the first for practice matches."""
    spare: list[int]
    """For the site, builds and people's games. Empty on a machine with one core."""

    @property
    def for_the_rest(self) -> list[int]:
        return self.spare or self.rated

    def in_words(self) -> str:
        if not self.spare:
            return (
                "This machine has one core. Builds take turns with the games, pages wait while a "
                "bot thinks, and nobody can play in the browser."
            )
        return (
            f"Rated games have {counted(len(self.rated), 'core')} to themselves. The site, builds "
            f"and people's games share {len(self.spare)} more."
        )


def share_out(physical: list[list[int]], concurrency: int | None) -> Cores:
    """`physical` has each core's threads. A game gets a whole core, if there are several."""
    if len(physical) == 1:
        physical = [[thread] for thread in physical[0]]
    most = max(1, len(physical) - 1)
    count = concurrency or max(1, len(physical) * 3 // 4)
    if count > most:
        raise CannotRun(
            f"concurrency = {count} would leave no core for the site and builds; "
            f"on this machine it can be up to {most}"
        )
    rated = sorted(threads[0] for threads in physical[:count])
    return Cores(rated, [thread for threads in physical[count:] for thread in threads])


def physical_cores() -> list[list[int]]:
    """No more threads than a container's quota pays for, or it would stop games and all."""
    cores: dict[str, list[int]] = {}
    for thread in sorted(os.sched_getaffinity(0))[: usable_cores()]:
        siblings = Path(f"/sys/devices/system/cpu/cpu{thread}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(thread), []).append(
            thread
        )
    return list(cores.values())


def move_to(cores: list[int]) -> None:
    """The calling thread, and the threads and processes that it starts from now on."""
    os.sched_setaffinity(0, cores)


def give_way() -> None:
    """This process, which leads a session, then runs only when no bot wants the core."""
    for thread in os.listdir("/proc/self/task"):
        with suppress(ProcessLookupError):
            os.sched_setscheduler(int(thread), os.SCHED_IDLE, os.sched_param(0))
    with suppress(OSError):  # where the kernel shares a core by session, that comes first
        Path("/proc/self/autogroup").write_text("19")
