"""Hosts on one Linux machine, each with its own network, folder and processes, on one bridge.

The bridge is in a namespace too, so the machine's own network is untouched, no root is needed, and
all of it ends with this process. A link is two tap devices with a relay between them, since many
kernels have no netem.
"""

import asyncio
import fcntl
import os
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_OWN = ("--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
_ISOLATED = ("unshare", "--user", "--map-root-user", *_OWN)
_OUTSIDE = "QUARENA_OUTER_NETWORK"
_TUNSETIFF, _BARE_TAP = 0x400454CA, 0x1002
_ARP = b"\x08\x06"
_ONLY_OWN_FOLDER = """set -e
mount -t tmpfs hidden "$(dirname "$0")"
mkdir "$0"
mount --no-canonicalize --bind . "$0"
ip link set lo up
echo up
sleep infinity & wait"""


def why_unavailable() -> str | None:
    script = "ip link add name trial type bridge && ip tuntap add dev tap mode tap && nsenter -V"
    try:
        trial = subprocess.run([*_ISOLATED, "sh", "-c", script], capture_output=True, text=True)
    except OSError as error:
        return f"hosts need Linux with util-linux: {error}"
    needs = "hosts need iproute2, user and network namespaces, bridges and /dev/net/tun"
    return f"{needs}: {trial.stderr.strip()}" if trial.returncode else None


def isolate() -> None:
    """Starts this program again in namespaces of its own, unless it is in them."""
    here = os.readlink("/proc/self/ns/net") if sys.platform == "linux" else ""
    if os.environ.get(_OUTSIDE, here) == here:
        if why := why_unavailable():
            raise SystemExit(why)
        command = [*_ISOLATED, sys.executable, *sys.orig_argv[1:]]
        os.execvpe(command[0], command, os.environ | {_OUTSIDE: here})


class Host:
    def __init__(self, folder: Path, address: str) -> None:
        """Of the folders beside its own, it sees none."""
        self.name, self.folder, self.address = folder.name, folder, address
        self.delay = 0.0
        """Seconds, in each direction."""
        self.is_cut = False
        folder.mkdir()
        self._first = subprocess.Popen(
            ["unshare", *_OWN, "sh", "-c", _ONLY_OWN_FOLDER, folder],
            cwd=folder,
            stdout=subprocess.PIPE,
        )
        assert self._first.stdout
        if not self._first.stdout.readline():
            raise SystemExit(f"host {self.name} did not start")
        self.pid = self._first.pid

    def start(
        self, log: str, *command: object, env: Mapping[str, str] = {}
    ) -> "subprocess.Popen[bytes]":
        """Its output goes to the file `log` in the host's folder."""
        own = dict.fromkeys(("HOME", "TMPDIR", "DASK_TEMPORARY_DIRECTORY"), str(self.folder))
        own["ARENA_CACHE"] = str(self.folder / "cache")
        spaces = f"/proc/{self.pid}/ns"
        enter = [f"--net={spaces}/net", f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children"]
        with open(self.folder / log, "wb") as output:
            return subprocess.Popen(
                ["nsenter", *enter, "env", "-C", self.folder, *map(str, command)],
                env={**os.environ, **own, **env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def run(self, *command: object) -> str:
        if self.start("last.txt", *command).wait():
            raise SystemExit(f"on {self.name}, {command} failed:\n{self.said('last.txt')}")
        return self.said("last.txt")

    def said(self, log: str) -> str:
        return (self.folder / log).read_text(errors="replace")

    def cut(self, seconds: float) -> None:
        self.is_cut = True
        time.sleep(seconds)
        self.is_cut = False

    def kill(self) -> None:
        """As a power cut does: nobody is told that its connections have closed."""
        self.is_cut = True
        self._first.kill()
        self._first.wait()


class Network:
    def __init__(self, folder: Path) -> None:
        """Call `isolate` first."""
        self._folder = folder
        self.hosts: list[Host] = []
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        _ip("link add name bridge0 up type bridge")

    def add(self, name: str) -> Host:
        number = len(self.hosts) + 1
        self.hosts.append(host := Host(self._folder / name, f"10.0.0.{number}"))
        port, plug = _tap(f"port{number}"), _tap("eth0")
        _ip(f"link set port{number} master bridge0 up")
        _ip(f"link set eth0 netns {host.pid}")
        host.run("sh", "-c", f"ip address add {host.address}/24 dev eth0 && ip link set eth0 up")
        for ends in ((port, plug), (plug, port)):
            self._loop.call_soon_threadsafe(
                self._loop.add_reader, ends[0], self._relay, host, *ends
            )
        return host

    def close(self) -> None:
        for host in self.hosts:
            host.kill()

    def _relay(self, host: Host, source: int, target: int) -> None:
        try:
            frame = os.read(source, 65536)
        except OSError:  # the device has gone with its host
            self._loop.remove_reader(source)
            return
        # ARP passes a cut, as it does when the fault is beyond a router: then no error tells the
        # sender, which is the harder case.
        if not host.is_cut or frame[12:14] == _ARP:
            self._loop.call_later(host.delay, _deliver, target, frame)


def _deliver(target: int, frame: bytes) -> None:
    with suppress(OSError):
        os.write(target, frame)


def _tap(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    fcntl.ioctl(device, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _BARE_TAP))
    return device


def _ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True)
