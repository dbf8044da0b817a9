"""Starts, measures and ends a bot's processes, through their parent process, the keeper."""

import asyncio
import marshal
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from referee.processes import tree

_ROOT = str(Path(__file__).parents[2])
_KEEPER = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from referee.processes.keeper import main; main(int(sys.argv[2]))"
)
_TREE_MAX_AGE = 1.0
_MAX_TASKS = 1 << 22
"""Linux has no more process ids than this."""

Command = Sequence[str | bytes]
"""A command's words. One of type bytes is written to a pipe, whose descriptor takes its place."""


@dataclass(frozen=True, slots=True)
class Limits:
    """The limits on a bot and its descendants together. 0 means no limit."""

    memory_mb: int = 0
    max_processes: int = 0
    wrappers: int = 0
    """Processes of the arena's own around the bot, which do not count."""

    @property
    def tasks(self) -> int:
        """The cap for the kernel, which counts threads too. Runtimes start some for each core."""
        tasks = 256 + 2 * self.max_processes * (os.cpu_count() or 1)
        return min(tasks, _MAX_TASKS) if self.max_processes else 0


@contextmanager
def with_descriptors(command: Command) -> Iterator[tuple[list[str], list[int]]]:
    """The words to run, and the descriptors to pass."""
    words, descriptors = [], []
    with ExitStack() as exits:
        for word in command:
            if isinstance(word, bytes):
                reader, writer = os.pipe()
                exits.callback(os.close, reader)
                with open(writer, "wb") as file:
                    file.write(word)
                descriptors.append(reader)
            words.append(word if isinstance(word, str) else str(reader))
        yield words, descriptors


class Process:
    def __init__(
        self,
        command: Command,
        cwd: str,
        env: Mapping[str, str],
        streams: tuple[int, int, int],
        limits: Limits,
        on_exit: Callable[[], None],
    ) -> None:
        """`streams` are the bot's input, output and error output. Raises OSError."""
        self.pid = 0
        self.status: int | None = None
        """The exit status, if the bot ended by itself. It is negative for a signal."""
        self.exit_words = ""
        """How the bot ended, if it was not on request."""
        self.accounted_for = False
        """Whether the keeper said how the bot ended. If it never does, the keeper was killed."""
        self._on_exit = on_exit
        self._said = b""
        self.gone = asyncio.Event()
        self._tree: list[int] = []
        self._tree_time = 0.0
        self._cpu = 0.0
        self._leader: int | None = None
        self._lifeline, theirs = socket.socketpair()
        with theirs, with_descriptors(command) as (words, descriptors):
            try:
                self._keeper = subprocess.Popen(
                    [sys.executable, "-I", "-S", "-c", _KEEPER, _ROOT, str(theirs.fileno())],
                    stdin=streams[0],
                    stdout=streams[1],
                    stderr=streams[2],
                    pass_fds=[theirs.fileno(), *descriptors],
                    start_new_session=True,
                )
            except OSError:
                self._lifeline.close()
                raise
        # As bytes, since the keeper need not share this process's encoding.
        variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        orders = (list(map(os.fsencode, words)), os.fsencode(cwd), variables)
        with suppress(OSError):  # if the keeper has died already, `_listen` finds that out
            self._lifeline.sendall(marshal.dumps((*orders, astuple(limits), limits.tasks)))
        asyncio.get_running_loop().add_reader(self._lifeline, self._listen)

    def take_cpu_ms(self) -> int | None:
        """The processor time that the bot and its descendants used since the last call."""
        if not tree.AVAILABLE or self.gone.is_set():
            return None
        before, self._cpu = self._cpu, max(self._cpu, self.cpu_seconds())
        return round((self._cpu - before) * 1000)

    def cpu_seconds(self) -> float:
        """The processor time of the bot and its descendants, except perhaps the newest ones."""
        if time.monotonic() - self._tree_time > _TREE_MAX_AGE:  # a listing would slow short games
            self._tree, self._tree_time = tree.descendants(self._keeper.pid), time.monotonic()
        reaped = tree.cpu_seconds(self._keeper.pid, own=False)
        return reaped + sum(map(tree.cpu_seconds, self._tree))

    def thread_states(self) -> set[str]:
        """The states of all the threads in the sandbox, as the letters that ps shows."""
        leader = self._sandbox_leader()
        return tree.thread_states([leader, *tree.descendants(leader)] if leader else [])

    def signal_sandbox(self, number: int) -> None:
        """Signals every process in the sandbox at once, even a child that is being forked."""
        if leader := self._sandbox_leader():
            with suppress(ProcessLookupError):
                os.killpg(leader, number)

    def _sandbox_leader(self) -> int | None:
        """The sandbox's process 1. It is the keeper's grandchild, and leads the bot's group."""
        if self._keeper.poll() is not None:  # another process may have its id by now
            return None
        if self._leader is None:
            self._leader = next(iter(tree.descendants(self._keeper.pid)[1:]), None)
        return self._leader

    async def end(self) -> None:
        """Returns when the bot and all its descendants are gone. Close its stream first."""
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
        await self.gone.wait()

    def _listen(self) -> None:
        try:
            data = self._lifeline.recv(4096)
        except ConnectionError:
            data = b""
        *lines, self._said = (self._said + data).split(b"\n")
        for line in lines:
            word, _, text = line.decode().partition(" ")
            if word == "pid":
                self.pid = int(text)
            elif word == "status":
                self.accounted_for, self.status = True, int(text)
                self.exit_words = _in_words(self.status)
            else:
                self.accounted_for, self.exit_words = True, text
        if not data:
            asyncio.get_running_loop().remove_reader(self._lifeline)
            self._lifeline.close()
            self._keeper.wait()
            self.gone.set()
            self._on_exit()


def _in_words(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"
