"""A control group for one bot, in which the kernel caps its processes and threads.

It is made within the arena's own group, so any limit on the arena still holds.
The keeper imports this without site-packages, so it uses the standard library alone.
"""

import os

_PREFIX = "quarena-"


class Group:
    """The group of the keeper that has this process id."""

    def __init__(self, keeper: int, root: str = "/") -> None:
        self._parent, self._unified = _own_group(root)
        self._path = f"{self._parent}/{_PREFIX}{keeper}"

    def make(self, tasks: int) -> bool:
        """Creates the group with a cap of `tasks`, and returns whether that worked."""
        if not self._parent:
            return False
        try:
            os.makedirs(self._path, exist_ok=True)
            if self._unified:
                # Only threaded groups may lie within one that has processes of its own.
                _write(f"{self._path}/cgroup.type", "threaded")
                _write(f"{self._parent}/cgroup.subtree_control", "+pids")
            _write(f"{self._path}/pids.max", str(tasks))
        except OSError:
            self.remove()
            return False
        return True

    def join(self) -> None:
        _write(f"{self._path}/cgroup.procs", str(os.getpid()))

    def remove(self) -> None:
        try:  # noqa: SIM105 - contextlib is slow to import
            os.rmdir(self._path)
        except OSError:
            pass


def available() -> bool:
    """Whether a group can be made here. Also removes the groups that killed keepers left."""
    trial = Group(os.getpid())
    if not trial.make(1):
        return False
    trial.remove()
    for name in os.listdir(_own_group("/")[0]):
        keeper = name.removeprefix(_PREFIX)
        if keeper != name and keeper.isdecimal() and not os.path.exists(f"/proc/{keeper}"):
            Group(int(keeper)).remove()
    return True


def _own_group(root: str) -> tuple[str, bool]:
    """The folder of our own group, or "" if we may not divide it, and whether it is cgroup v2."""
    groups = dict(line.split(":", 2)[1:] for line in _read(f"{root}proc/self/cgroup").splitlines())
    if "pids" in groups:
        folder = f"{root}sys/fs/cgroup/pids{groups['pids']}"
        return folder if os.path.exists(f"{folder}/cgroup.procs") else "", False
    folder = f"{root}sys/fs/cgroup{groups.get('', '')}"
    return folder if "" in groups and _is_delegated(folder) else "", True


def _is_delegated(folder: str) -> bool:
    """Whether the group is ours to manage. Write access is not proof: systemd's groups give it."""
    if not os.access(f"{folder}/cgroup.procs", os.W_OK):  # then no process could be moved
        return False
    if "pids" in _read(f"{folder}/cgroup.subtree_control").split():
        return True
    try:
        return os.getxattr(folder, "user.delegate") == b"1"
    except OSError:
        return False


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _write(path: str, text: str) -> None:
    with open(path, "wb") as file:
        file.write(text.encode())
