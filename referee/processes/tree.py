"""What Linux's /proc says of a process and its descendants. Elsewhere it finds nothing.

The keeper imports this without site-packages, so it uses the standard library alone.
"""

import os

AVAILABLE = os.path.exists(f"/proc/self/task/{os.getpid()}/children")


def descendants(pid: int) -> list[int]:
    found = [pid]
    for parent in found:
        for thread in _threads(parent):
            found += map(int, read(parent, f"task/{thread}/children").split())
    return found[1:]


def thread_states(pids: list[int]) -> set[str]:
    stats = (read(pid, f"task/{thread}/stat") for pid in pids for thread in _threads(pid))
    return {stat.rpartition(b") ")[2][:1].decode() for stat in stats}


def cpu_seconds(pid: int, *, own: bool = True) -> float:
    """The processor time of the children it has reaped, and by default its own."""
    times = read(pid, "stat").rpartition(b")")[2].split()[11 if own else 13 : 15]
    return sum(map(int, times)) / os.sysconf("SC_CLK_TCK")


def memory_bounds_kb(pids: list[int]) -> tuple[int, int]:
    """The highest past peak of any one process, and the sum of what each has resident."""
    statuses = [read(pid, "status") for pid in pids]
    peak = max((_field(status, b"VmHWM:") for status in statuses), default=0)
    return peak, sum(_field(status, b"VmRSS:") for status in statuses)


def memory_kb(pids: list[int]) -> int:
    """The processes' memory, with shared pages counted once. This is slow to read."""
    return sum(_field(read(pid, "smaps_rollup"), b"\nPss:") for pid in pids)


def _threads(pid: int) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []


def _field(text: bytes, name: bytes) -> int:
    rest = text.rpartition(name)[2].split() if name in text else [b"0"]
    return int(rest[0])


def read(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.readall()
    except OSError:  # it has just ended
        return b""
