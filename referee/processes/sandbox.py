"""Wraps a bot's command in bubblewrap.

docs/organisers/sandbox.md says what the sandbox does and does not contain.
"""

import os
import re
import resource
import shutil
import site
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from referee.processes import syscalls, tree
from referee.processes.process import Command, with_descriptors

SCRATCH = "/scratch"
SCRATCH_MB = 256
SOCKET = "/run/arena.sock"
WRAPPERS = 2
"""bubblewrap's own processes: one outside the sandbox, and process 1 inside it."""

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys/devices/system/cpu")
# Not the whole of /etc, which holds secrets that a bot run by root could read.
_ETC = (
    "alternatives",
    "ld.so.cache",
    "ld.so.conf",
    "ld.so.conf.d",
    "localtime",
    "java*",
    "python3*",
)
_SAMPLES = str(Path(__file__).parents[2] / "sample_bots")
_PASSED_ON = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ")
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"),
)


@dataclass(frozen=True, slots=True)
class Sandbox:
    readable: tuple[str, ...] = ()
    """Paths that the bot may read, besides its folder and the system's programs."""
    hidden: tuple[str, ...] = ()
    """Paths that the bot must not see, even inside readable ones. Its own folders still show."""
    writable: tuple[str, ...] = ()
    """Paths that may be written to. Only a build has any."""
    programs: tuple[str, ...] | None = None
    """Folders to put first on the bot's PATH, ahead of the folder of the arena's Python."""
    own: tuple[str, ...] = ()
    """The folders of the bot's build, which it sees just as it sees its working folder."""
    has_samples: bool = False
    """Whether it may read the sample bots. An entrant must not be able to enter one of those."""
    python: tuple[str, ...] = ()
    """The folder of the bot's own Python, if it has one, and then the folder of its packages."""

    @property
    def interpreter(self) -> str:
        """The Python that has the SDK."""
        return f"{self.python[0]}/bin/python3" if self.python else sys.executable

    def environment(self, outside: Mapping[str, str]) -> dict[str, str]:
        """The few variables of the user's environment that the bot gets."""
        kept = {name: outside[name] for name in _PASSED_ON if name in outside}
        if self.programs is not None:
            python = os.path.dirname(self.interpreter)
            # A toolchain's folder may have another python3, which lacks a league's packages.
            first = [python, *self.programs] if self.python else [*self.programs, python]
            kept["PATH"] = os.pathsep.join([*first, kept.get("PATH", os.defpath)])
        return {**kept, "HOME": SCRATCH, "TMPDIR": SCRATCH, "PYTHONUSERBASE": site.getuserbase()}

    def wrap(
        self,
        command: Sequence[str],
        cwd: str,
        socket: str | None,
        *,
        tasks: int = 0,
        pausable: bool = False,
    ) -> Command:
        """The sandboxed command. `tasks` caps its processes and threads if `can_cap_tasks`."""
        # A path within another is there already, and may be a link, which cannot be mounted over.
        shown = _outermost(self._shown(cwd))
        words = [shutil.which("bwrap") or "bwrap", *_ISOLATION]
        words += ["--size", str(SCRATCH_MB << 20), "--tmpfs", SCRATCH]
        words += ["--size", str(SCRATCH_MB << 20), "--tmpfs", "/dev/shm"]
        for path in shown:
            words += ["--ro-bind-try", path, path]
        hidden = self.hidden if self.has_samples else (*self.hidden, _SAMPLES)
        masks = _outermost(_seen_at(hidden, shown) - {cwd})
        folders = [mask for mask in masks if os.path.isdir(mask)]
        for mask in masks:
            if mask in folders:
                words += ["--tmpfs", mask]
            elif os.path.exists(mask):
                words += ["--ro-bind", os.devnull, mask]
        for path in _outermost({cwd, *self.own}):
            if any(Path(mask) in Path(path).parents for mask in folders):
                words += ["--ro-bind-try", path, path]
        for path in self.writable:
            words += ["--bind", path, path]
        for mask in folders:
            words += ["--remount-ro", mask]
        if socket:
            words += ["--ro-bind", socket, SOCKET]
        words += ["--remount-ro", "/dev", "--remount-ro", "/"]
        if tasks and (prlimit := _prlimit()):
            # Set the limit inside the sandbox. Outside, it would count all the user's processes.
            ceiling = resource.getrlimit(resource.RLIMIT_NPROC)[1]
            tasks = tasks if ceiling == resource.RLIM_INFINITY else min(tasks, ceiling)
            command = [prlimit, f"--nproc={tasks}", "--", *command]
        calls = syscalls.program(os.uname().machine, pausable)
        return [*words, "--seccomp", calls, "--chdir", cwd, "--", *command]

    def shorten_paths(self, output: bytes, cwd: str) -> bytes:
        """A bot's output goes to its author, who must not learn the organiser's paths."""
        if not output:
            return output
        names = {path: f".../{os.path.basename(path)}" for path in self._shown(cwd)}
        names |= dict.fromkeys(self.writable, SCRATCH) | dict.fromkeys((*self.own, cwd), ".")
        for path in sorted(names, key=len, reverse=True):
            if not f"{path}/".startswith(("//", "/etc/", *(f"{each}/" for each in _SYSTEM))):
                pattern = rb"(?<![\w./])" + re.escape(os.fsencode(path)) + rb"(?![\w-])"
                output = os.fsencode(names[path]).join(re.split(pattern, output))
        return output

    def _shown(self, cwd: str) -> set[str]:
        samples = [_SAMPLES] if self.has_samples else []
        own = {*self.readable, *self.own, *self.python, cwd, *samples}
        return {*_system_paths(), *own, *map(os.path.realpath, own)}


def can_cap_tasks() -> bool:
    """Whether RLIMIT_NPROC can cap a sandbox's tasks. That limit does not apply to root."""
    return os.getuid() != 0 and _prlimit() is not None


def why_unavailable() -> str | None:
    if sys.platform != "linux":
        return "it needs Linux"
    if not shutil.which("bwrap"):
        return "bwrap is not installed (Debian and Ubuntu: apt install bubblewrap)"
    if not tree.AVAILABLE:
        return "it needs a kernel with /proc/PID/task/TID/children"
    if not syscalls.knows_machine():
        return f"Quarena has no system-call filter for {os.uname().machine}"
    with with_descriptors(Sandbox().wrap(["true"], "/usr", None)) as (words, descriptors):
        trial = subprocess.run(words, capture_output=True, pass_fds=descriptors)
    if trial.returncode:
        said = os.fsdecode(trial.stderr).strip()
        if "RTM_NEWADDR" in said or "uid map" in said:
            return (
                "bubblewrap may not use user namespaces here. On Ubuntu 24.04 and later, AppArmor "
                "forbids that until bwrap has a profile with the rule `userns,`; "
                f"docs/organisers/sandbox.md has one. It said: {said}"
            )
        return f"bubblewrap 0.8 or newer must work here, and it said: {said}"
    return None


def _prlimit() -> str | None:
    """The path of prlimit, if it is of use. Before Linux 5.14, sandboxes shared one count."""
    release = [int(part) for part in re.findall(r"[0-9]+", os.uname().release)[:2]]
    return shutil.which("prlimit", path="/usr/bin:/bin") if release >= [5, 14] else None


def _system_paths() -> list[str]:
    """The system's programs, and the Python that the arena runs in, with the SDK."""
    paths = [*_SYSTEM, *(str(path) for name in _ETC for path in Path("/etc").glob(name))]
    for prefix in {sys.prefix, sys.base_prefix, os.path.realpath(sys.base_prefix)}:
        # Not the prefix itself: a virtual environment may be made in a folder of other files.
        paths += [os.path.join(prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    paths.append(str(Path(__file__).parents[1]))
    return paths + [path for path in sys.path if path.endswith("-packages")]


def _outermost(paths: set[str]) -> list[str]:
    return sorted(path for path in paths if paths.isdisjoint(map(str, Path(path).parents)))


def _seen_at(hidden: Sequence[str], shown: Sequence[str]) -> set[str]:
    """Each place in the sandbox where one of the paths would show, links followed."""
    roots = {path: os.path.realpath(path).rstrip("/") for path in shown}
    return {
        os.path.normpath(path.rstrip("/") + real.removeprefix(root))
        for real in map(os.path.realpath, hidden)
        for path, root in roots.items()
        if f"{real}/".startswith(f"{root}/")
    }
