"""What this machine can give an event: cores, descriptors and guards."""

import os
import resource
from collections.abc import Iterable, Iterator
from pathlib import Path

from arena import log
from arena.config.event import Entrant
from arena.errors import CannotRun
from referee.bots.launch import Program
from referee.processes import cgroup, sandbox, tree

_WORKER_DESCRIPTORS = 64


def usable_cores(root: Path = Path("/")) -> int:
    """The cores this process may use, within any container's quota."""
    return max(1, int(min([len(_cores()), *_quotas(root)])))


def cores_to_pin(games: int, each: int = 1) -> list[list[int]]:
    """So many cores for each game, on different physical cores as far as there are any."""
    if not hasattr(os, "sched_setaffinity"):
        raise CannotRun("pin = true needs Linux")
    if (count := games * each) > len(_cores()):
        raise CannotRun(
            f"pin = true needs {count} cores, {each} for each game; there are {len(_cores())}"
        )

    def is_sibling(core: int) -> bool:
        siblings = _read(Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list"))
        return bool(siblings) and siblings[0].replace("-", ",").split(",")[0] != str(core)

    best_first = sorted(_cores(), key=lambda core: (is_sibling(core), core))
    return [best_first[game:count:games] for game in range(games)]


def secure_descriptors(concurrency: int, connections: int = 0) -> None:
    """Raises the limit on open files as needed. With `connections`, games share one process."""
    limit, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = max(_WORKER_DESCRIPTORS, 32 + 3 * concurrency)
    if connections:
        needed = connections + _WORKER_DESCRIPTORS * concurrency
    if limit != resource.RLIM_INFINITY and limit < needed:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed, ceiling))
        except (ValueError, OSError):
            raise CannotRun(
                f"concurrency {concurrency} needs {needed} file descriptors, and the limit on open "
                f"files is {limit}; raise it with `ulimit -n {needed}`"
            ) from None


def check_guards(entrants: Iterable[Entrant]) -> None:
    """Raises CannotRun if this machine cannot provide a limit or a sandbox that a bot needs."""
    programs = [entrant.player.program for entrant in entrants]
    if not tree.AVAILABLE and any(each.memory_mb or each.max_processes for each in programs):
        raise CannotRun("memory_mb and max_processes need Linux, with /proc/PID/task/TID/children")
    if any(each.sandbox for each in programs) and (why := sandbox.why_unavailable()):
        raise CannotRun(f"sandbox = true cannot be had: {why}")


def log_process_guards(entrants: Iterable[Entrant]) -> None:
    """Says what holds these bots to their `max_processes` on this machine."""
    programs = [each.player.program for each in entrants if each.player.program.max_processes]
    checked = "max_processes is checked 20 times a second"
    for guard in dict.fromkeys(map(_process_guard, programs)):
        if guard:
            said = f"{checked}, and {guard} stops a flood of processes."
            log.info("process_guard", said, detail=said)
        else:
            said = (
                f"{checked}, but nothing stops a flood of processes in between. That needs a "
                "delegated control group, or a sandbox and a user other than root; see "
                "docs/organisers/sandbox.md."
            )
            log.warning("process_guard", said, detail=said)


def _process_guard(program: Program) -> str:
    if cgroup.available():
        return "a control group for each bot"
    return "RLIMIT_NPROC in each sandbox" if program.sandbox and sandbox.can_cap_tasks() else ""


def _cores() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def _quotas(root: Path) -> Iterator[float]:
    """The quotas, in cores, of this process's control group (version 2 or 1) and its parents."""
    mount = root / "sys/fs/cgroup"
    for line in _read(root / "proc/self/cgroup"):
        group = Path(line.split(":", 2)[-1].lstrip("/"))
        for folder in (group, *group.parents):
            old = mount / "cpu" / folder
            quota = _read(mount / folder / "cpu.max") or (
                _read(old / "cpu.cfs_quota_us") + _read(old / "cpu.cfs_period_us")
            )
            if len(quota) == 2 and quota[0].isdigit():
                yield int(quota[0]) / int(quota[1])


def _read(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
