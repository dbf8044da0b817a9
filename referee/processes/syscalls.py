"""The sandbox's system-call filter, as the BPF program that seccomp runs.

It is assembled here because libseccomp's own Python binding is not on PyPI, and each wrapper that
is needs the system's library or is a private build. The numbers are from the kernel's unistd.h.
"""

import errno
import os
import struct
from functools import cache
from typing import NamedTuple

_X86_64, _I386, _AARCH64, _RISCV64 = 0xC000003E, 0x40000003, 0xC00000B7, 0xC00000F3
_ABIS = {
    "x86_64": {_X86_64: 0, _I386: 1},
    "aarch64": {_AARCH64: 2},
    "riscv64": {_RISCV64: 2},
}
"""The kinds of program that each machine may run, with their place in `_Rule.numbers`."""
_X32 = 0x40000000
"""Added to the number of every call by x32 programs, which would otherwise pass all the rules."""

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ABI, _ARGUMENTS = 0, 4, 16  # places in struct seccomp_data
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_SIGCONT, _F_SETSIG, _PR_SET_PDEATHSIG = 18, 10, 1

_IGNORED = 0
"""The call does nothing but seems to succeed, since programs often give up if it fails."""
_ABSENT = errno.ENOSYS
"""The call seems not to exist, as on an older kernel, so that libraries use another."""
_REFUSED = errno.EPERM


class _Argument(NamedTuple):
    place: int
    value: int
    mask: int = 0xFFFFFFFF
    """The kernel reads only the lower 32 bits of these arguments, so the filter must too."""


class _Rule(NamedTuple):
    numbers: tuple[int | None, int | None, int | None]
    """The call's number on x86-64, on i386, and in the table that newer machines share."""
    error: int
    when: tuple[_Argument, ...] = ()


_ALWAYS = {
    "sched_setaffinity": _Rule((203, 241, 122), _IGNORED),
    # Its kernel threads can be put on any core, and what they do passes no filter.
    "io_uring_setup": _Rule((425, 425, 425), _ABSENT),
    "ptrace": _Rule((101, 26, 117), _REFUSED),
    "process_vm_readv": _Rule((310, 347, 270), _REFUSED),
    "process_vm_writev": _Rule((311, 348, 271), _REFUSED),
    "pidfd_getfd": _Rule((438, 438, 438), _REFUSED),
    "bpf": _Rule((321, 357, 280), _REFUSED),
    "perf_event_open": _Rule((298, 336, 241), _REFUSED),
    "userfaultfd": _Rule((323, 374, 282), _REFUSED),
    "keyctl": _Rule((250, 288, 219), _REFUSED),
    "add_key": _Rule((248, 286, 217), _REFUSED),
    "request_key": _Rule((249, 287, 218), _REFUSED),
    "syslog": _Rule((103, 103, 116), _REFUSED),
}
# A pause is SIGSTOP to one process group. So nothing may leave the group, or have SIGCONT sent.
_FOR_PAUSES = {
    "setsid": _Rule((112, 66, 157), _IGNORED),
    "setpgid": _Rule((109, 57, 154), _IGNORED),
    "kill": _Rule((62, 37, 129), _REFUSED, (_Argument(1, _SIGCONT),)),
    # A helper such as `timeout` takes its group for a new one, and would end the bot with it.
    "kill of its own group": _Rule((62, 37, 129), _IGNORED, (_Argument(0, 0),)),
    "tkill": _Rule((200, 238, 130), _REFUSED, (_Argument(1, _SIGCONT),)),
    "tgkill": _Rule((234, 270, 131), _REFUSED, (_Argument(2, _SIGCONT),)),
    "rt_sigqueueinfo": _Rule((129, 178, 138), _REFUSED, (_Argument(1, _SIGCONT),)),
    "rt_tgsigqueueinfo": _Rule((297, 335, 240), _REFUSED, (_Argument(2, _SIGCONT),)),
    "pidfd_send_signal": _Rule((424, 424, 424), _REFUSED, (_Argument(1, _SIGCONT),)),
    "fcntl": _Rule((72, 55, 25), _REFUSED, (_Argument(1, _F_SETSIG), _Argument(2, _SIGCONT))),
    "fcntl64": _Rule(
        (None, 221, None), _REFUSED, (_Argument(1, _F_SETSIG), _Argument(2, _SIGCONT))
    ),
    "prctl": _Rule(
        (157, 172, 167), _REFUSED, (_Argument(0, _PR_SET_PDEATHSIG), _Argument(1, _SIGCONT))
    ),
    "clone": _Rule((56, 120, 220), _REFUSED, (_Argument(0, _SIGCONT, 0xFF),)),  # sent at its exit
    # These take their signal from memory, which a filter cannot read.
    "clone3": _Rule((435, 435, 435), _ABSENT),
    "timer_create": _Rule((222, 259, 107), _ABSENT),
    "mq_notify": _Rule((244, 281, 184), _ABSENT),
}


def knows_machine() -> bool:
    return os.uname().machine in _ABIS


@cache
def program(machine: str, pausable: bool) -> bytes:
    """The filter for `machine`, as uname names it. It denies all calls of a foreign ABI."""
    rules = [*_ALWAYS.values(), *(_FOR_PAUSES.values() if pausable else ())]
    absent = _step(_RETURN, _FAIL | _ABSENT)
    steps = [_step(_LOAD, _ABI)]
    for abi, place in _ABIS[machine].items():
        body = [_step(_LOAD, _NUMBER), _step(_IF_AT_LEAST, _X32, skip=1), absent]
        for rule in rules:
            if (number := rule.numbers[place]) is not None:
                body += _if_equal(number, _verdict(rule))
        steps += _if_equal(abi, [*body, _step(_RETURN, _ALLOW)])
    return b"".join([*steps, absent])


def _verdict(rule: _Rule) -> list[bytes]:
    steps = [_step(_RETURN, _FAIL | rule.error)]
    for place, value, mask in rule.when:
        steps = [_step(_LOAD, _ARGUMENTS + 8 * place), _step(_AND, mask), *_if_equal(value, steps)]
    return [*steps, _step(_LOAD, _NUMBER)] if rule.when else steps


def _if_equal(value: int, then: list[bytes]) -> list[bytes]:
    return [_step(_IF_EQUAL, value, skip=len(then)), *then]


def _step(code: int, value: int, skip: int = 0) -> bytes:
    """A struct sock_filter. A test that fails skips that many steps."""
    return struct.pack("<HBBI", code, 0, skip, value)
