"""The parent of one bot. It enforces the bot's limits, and leaves none of its processes behind.

A keeper is a small process in a session of its own, so it outlives whatever kills the referee.
Its lifeline is a socket. The referee writes the orders to it, and shuts it to have the bot ended;
the referee's death does the same. The keeper answers with lines of `WORD text`:

    pid N         the bot is running
    failed WORDS  it could not be started
    status N      it ended by itself
    limit WORDS   it broke a limit
    ended         it was ended on request

Bots are forked here and not in the referee, because forking a gRPC server is unsafe.
This runs without site-packages and imports little, to start fast.
"""

import fcntl
import marshal
import os
import select
import signal
import sys
import time

from referee.processes import cgroup, tree

GRACE = 0.5
"""Seconds that a bot gets to exit after its stream closes, and again after SIGTERM."""
POLL = 0.05
"""Seconds between two checks of the limits."""
_SHARE = 0.02
"""The largest fraction of a core that each kind of check may take from the bots."""

_PR_SET_CHILD_SUBREAPER = 36


class _Keeper:
    def __init__(self, lifeline: int) -> None:
        self.lifeline = lifeline
        self.pid = 0
        self.status: int | None = None
        self.dismissed = False
        self.signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(self, "dismissed", True))

    def say(self, line: str) -> None:
        try:  # noqa: SIM105 - contextlib is slow to import
            os.write(self.lifeline, line.replace("\n", " ").encode(errors="replace") + b"\n")
        except OSError:
            pass

    def start(
        self, command: list[bytes], cwd: bytes, env: dict[bytes, bytes], group: cgroup.Group | None
    ) -> bool:
        if sys.platform == "linux":
            import ctypes

            # Makes the keeper the parent of any orphan, so that it can end the bot's daemons.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        tripwire, _held_until_death = os.pipe()
        errors, report = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                if group:
                    group.join()
                _become_bot(command, cwd, env, tripwire)
            except OSError as error:
                os.write(report, (error.strerror or str(error)).encode())
            finally:
                os._exit(127)
        for descriptor in (report, tripwire, 0, 1, 2):  # so that the streams close with the bot
            os.close(descriptor)
        problem = os.read(errors, 1000).decode()
        self.say(f"failed could not be started: {problem}" if problem else f"pid {self.pid}")
        return not problem

    def watch(self, memory_mb: int, max_processes: int, wrappers: int) -> None:
        gap, slow_check_due = POLL, 0.0
        while self.status is None and not self.dismissed:
            if self.wait(gap if memory_mb or max_processes else None, [self.lifeline]):
                self.wind_down()
                return
            began = time.process_time()
            pids = tree.descendants(os.getpid())
            if max_processes and len(pids) - wrappers > max_processes:
                self.say(
                    f"limit ran {len(pids) - wrappers} processes, over its limit of {max_processes}"
                )
                return
            used, at_most = tree.memory_bounds_kb(pids if memory_mb else [])
            gap = max(POLL, (time.process_time() - began) / _SHARE)
            if used <= memory_mb * 1024 < at_most and time.monotonic() > slow_check_due:
                used = tree.memory_kb(pids)
                slow_check_due = time.monotonic() + (time.process_time() - began) / _SHARE
            if used > memory_mb * 1024:
                self.say(
                    f"limit used {used // 1024} MiB of memory, over its limit of {memory_mb} MiB"
                )
                return
        self.report_exit()

    def wind_down(self) -> None:
        self.signal_all(signal.SIGCONT)  # it may have been paused by a referee that has died
        self.wait_for_exit()
        if self.status is None:
            self.say("ended")
            self.signal_all(signal.SIGTERM)
            self.wait_for_exit()
        else:
            self.report_exit()

    def report_exit(self) -> None:
        # A keeper that was itself told to stop says nothing: the bot is not to blame.
        if self.status is not None and not self.dismissed:
            self.say(f"status {self.status}")

    def wait_for_exit(self) -> None:
        deadline = time.monotonic() + GRACE
        while self.status is None and (left := deadline - time.monotonic()) > 0:
            self.wait(left, [])

    def wait(self, seconds: float | None, descriptors: list[int]) -> bool:
        """Sleeps until a signal comes or one of the descriptors is readable, and says if one is."""
        poller = select.poll()
        for descriptor in (self.signals, *descriptors):
            poller.register(descriptor, select.POLLIN)
        ready = {each for each, _ in poller.poll(None if seconds is None else seconds * 1000)}
        if self.signals in ready:
            os.read(self.signals, 4096)
        self.reap()
        return bool(ready - {self.signals})

    def reap(self) -> bool:
        """Says whether any child is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid:
                    self.status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def signal_all(self, number: int) -> None:
        for target in (-self.pid, *tree.descendants(os.getpid())):
            try:  # noqa: SIM105
                os.kill(target, number)
            except OSError:
                pass

    def kill_all(self) -> None:
        deadline = time.monotonic() + 10  # a process stuck in a system call is not waited for
        self.signal_all(signal.SIGKILL)
        while self.reap() and time.monotonic() < deadline:
            self.signal_all(signal.SIGKILL)
            self.wait(POLL, [])


def _become_bot(command: list[bytes], cwd: bytes, env: dict[bytes, bytes], tripwire: int) -> None:
    os.setpgid(0, 0)
    if sys.platform == "linux":
        # Should the keeper be killed, this pipe closes and the kernel kills the bot's group.
        fcntl.fcntl(tripwire, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(tripwire, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(tripwire, fcntl.F_SETFL, os.O_ASYNC)
        os.set_inheritable(tripwire, True)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    os.chdir(cwd)
    os.execvpe(command[0], command, env)


def main(lifeline: int) -> None:
    os.set_inheritable(lifeline, False)
    try:
        with open(lifeline, "rb", closefd=False) as file:
            command, cwd, env, limits, tasks = marshal.load(file)
    except (EOFError, OSError):  # the referee died first
        return
    keeper = _Keeper(lifeline)
    group = cgroup.Group(os.getpid()) if tasks else None
    try:
        if keeper.start(command, cwd, env, group if group and group.make(tasks) else None):
            keeper.watch(*limits)
    finally:
        if keeper.pid:
            keeper.kill_all()
        if group:
            group.remove()
    os._exit(0)
