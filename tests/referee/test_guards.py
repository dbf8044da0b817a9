"""The system-call filter and the caps on processes, tried with single calls and small bursts."""

import errno
import json
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from referee.processes import cgroup, sandbox, syscalls
from referee.processes.process import Limits, with_descriptors
from referee.processes.sandbox import Sandbox
from tests.helpers import needs_bubblewrap
from tests.referee.test_host import GOOD, games, player

CALLS = """
import ctypes, json, mmap, os, struct
libc, me, long = ctypes.CDLL(None, use_errno=True), os.getpid(), ctypes.c_long

def call(*numbers):
    return ctypes.get_errno() if libc.syscall(*map(long, numbers)) < 0 else 0

def call_as_i386(number, b, c):
    code = struct.pack("<BBIBIBI", 0x53, 0xB8, number, 0xBB, b, 0xB9, c) + b"\\xcd\\x80\\x5b\\xc3"
    page = mmap.mmap(-1, 4096, prot=7)
    page.write(code)
    if not (child := os.fork()):  # a kernel without i386 kills it
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        os._exit(-ctypes.CFUNCTYPE(ctypes.c_int)(address)())
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

print(json.dumps({
    "kill": call(62, me, 18),
    "kill, with high bits": call(62, me, 18 + (1 << 32)),
    "tkill": call(200, me, 18),
    "tgkill": call(234, me, me, 18),
    "rt_sigqueueinfo": call(129, me, 18, 0),
    "rt_tgsigqueueinfo": call(297, me, me, 18, 0),
    "pidfd_send_signal": call(424, -1, 18, 0, 0),
    "F_SETSIG": call(72, 1, 10, 18),
    "PR_SET_PDEATHSIG": call(157, 1, 18),
    "clone": call(56, 0x800 | 18, 0),  # CLONE_SIGHAND alone is invalid, so nothing starts
    "clone3": call(435, 0, 0),
    "timer_create": call(222, 0, 0, 0),
    "mq_notify": call(244, -1, 0),
    "io_uring_setup": call(425, 0, 0),
    "ptrace": call(101, 2, me, 0, 0),
    "another signal": call(62, me, 28),
    "another F_SETSIG": call(72, 1, 10, 28),
    "another fcntl": call(72, 1, 0, 18),
    "x32": call(0x40000000 + 62, me, 18),
    "i386": call_as_i386(37, me, 18),
    "i386, another signal": call_as_i386(37, me, 28),
}))
"""
HARMLESS = ("another signal", "another F_SETSIG", "another fcntl")


def in_sandbox(command, user=None, **options):
    with with_descriptors(Sandbox().wrap(command, "/usr", None, **options)) as (words, passed):
        return subprocess.run(words, pass_fds=passed, capture_output=True, text=True, user=user)


@needs_bubblewrap
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it has x86's numbers")
def test_every_way_to_send_sigcont_is_closed_only_where_there_are_pauses():
    def errors(pausable):
        return json.loads(in_sandbox([sys.executable, "-S", "-c", CALLS], pausable=pausable).stdout)

    paused, free = errors(True), errors(False)
    assert [free[name] for name in ("kill", "F_SETSIG", "ptrace")] == [0, 0, errno.EPERM]
    assert (free["timer_create"], free["io_uring_setup"]) == (errno.EFAULT, errno.ENOSYS)
    i386 = paused.pop("i386"), paused.pop("i386, another signal")
    assert i386 == (errno.EPERM, 0) or free["i386"] < 0
    absent = ("clone3", "timer_create", "mq_notify", "io_uring_setup", "x32")
    expected = dict.fromkeys(paused, errno.EPERM) | dict.fromkeys(absent, errno.ENOSYS)
    assert paused == expected | dict.fromkeys(HARMLESS, 0)


def verdict(program, abi, number, *arguments):
    """Runs the filter as the kernel would, for machines that are not at hand."""
    data = struct.pack("<IIQ6Q", number, abi, 0, *arguments, *[0] * (6 - len(arguments)))
    steps, at, held = list(struct.iter_unpack("<HBBI", program)), 0, 0
    while steps[at][0] != 0x06:
        code, if_true, if_false, value = steps[at]
        if code == 0x20:
            (held,) = struct.unpack_from("<I", data, value)
        elif code == 0x54:
            held &= value
        else:
            at += if_true if {0x15: held == value, 0x35: held >= value}[code] else if_false
        at += 1
    return "allowed" if steps[at][3] == 0x7FFF0000 else steps[at][3] - 0x50000


def test_the_filter_for_aarch64():
    program, own, arm32 = syscalls.program("aarch64", True), 0xC00000B7, 0x40000028
    assert verdict(program, own, 129, 1, 18) == errno.EPERM
    assert verdict(program, own, 129, 1, 15) == verdict(program, own, 63) == "allowed"
    assert verdict(program, own, 122) == 0
    assert verdict(program, arm32, 37, 1, 18) == errno.ENOSYS


@pytest.mark.parametrize(
    ("place", "header"),
    list(enumerate(["*/asm/unistd_64.h", "*/asm/unistd_32.h", "asm-generic/unistd.h"])),
)
def test_the_numbers_are_those_of_the_kernels_headers(place, header):
    if not (path := next(Path("/usr/include").glob(header), None)):
        pytest.skip(f"no {header}")
    known = dict(re.findall(r"#define __NR(?:3264)?_(\w+)\s+([0-9]+)", path.read_text()))
    rules = syscalls._ALWAYS | syscalls._FOR_PAUSES
    ours = {name: str(rule.numbers[place]) for name, rule in rules.items()}
    assert ours == {name: known.get(name.split()[0], "None") for name in rules}


@needs_bubblewrap
def test_in_a_sandbox_the_kernel_caps_a_user_who_is_not_root(monkeypatch):
    monkeypatch.setattr(sandbox, "_system_paths", lambda: sandbox._SYSTEM)  # ours may be private
    burst = ["sh", "-c", "for n in $(seq 30); do sleep 5 >&- 2>&- & echo $n; done"]
    user = 65534 if os.getuid() == 0 else None
    assert len(in_sandbox(burst, user, tasks=12).stdout.split()) in (10, 11)
    assert len(in_sandbox(burst, user).stdout.split()) == 30


@pytest.mark.slow
def test_a_control_group_caps_threads_far_above_max_processes_and_is_removed(tmp_path):
    if not cgroup.available():
        pytest.skip("no control group is delegated")
    cap, parent = Limits(max_processes=1).tasks, Path(cgroup._own_group("/")[0])
    threads = player("threads", f"threads {cap + 20}", notes=tmp_path, max_processes=1)
    (played,), _, _ = games([threads, GOOD])
    assert played.ending.reason == "rules"
    assert int((tmp_path / "threads").read_text()) == cap > 256
    (group,) = re.findall(r"quarena-[0-9]+", (tmp_path / "groups").read_text())
    assert not (parent / group).exists()


@pytest.mark.parametrize("controllers", ["pids", ""])
def test_a_group_of_version_2_is_made_only_where_it_is_delegated(tmp_path, controllers):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text("0::/a b.scope\n")
    (own := tmp_path / "sys/fs/cgroup/a b.scope").mkdir(parents=True)
    (own / "cgroup.procs").touch()
    (own / "cgroup.subtree_control").write_text(controllers)
    assert cgroup.Group(7, f"{tmp_path}/").make(300) == bool(controllers)
    written = {path.name: path.read_text() for path in own.glob("quarena-7/*")}
    assert written == ({"cgroup.type": "threaded", "pids.max": "300"} if controllers else {})
