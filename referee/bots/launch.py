"""Starts a bot as a process, and connects it to a session by its transport."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from referee.bots.pause import PausingLink
from referee.core.protocol import Fault
from referee.core.reasons import Code, Reason
from referee.games import files
from referee.games.files import GameFile
from referee.processes import sandbox
from referee.processes.output import Output
from referee.processes.process import Command, Limits, Process
from referee.processes.sandbox import Sandbox
from referee.session import Session
from referee.trace import TracedSession
from referee.transports.stdio import StdioLink, link_for

if TYPE_CHECKING:
    from referee.transports.grpc_server import RpcServer


@dataclass(frozen=True)
class Program:
    """How to run one bot."""

    command: tuple[str, ...]
    cwd: str
    transport: str = "grpc"
    env: Mapping[str, str] = field(default_factory=dict)
    startup_timeout: float = 30
    """The seconds that the bot gets to send `hello`, and each `ready`."""
    memory_mb: int = 0
    max_processes: int = 0
    sandbox: Sandbox | None = None
    ponder: bool = False
    """Whether it may compute out of turn."""
    game_file: GameFile | None = None
    """The rules that the SDK needs, if the game is a file."""

    @property
    def paused(self) -> bool:
        """Whether the bot is paused out of turn. Outside a sandbox, it could undo a pause."""
        return self.sandbox is not None and not self.ponder

    def shorten_paths(self, output: bytes) -> bytes:
        return self.sandbox.shorten_paths(output, self.cwd) if self.sandbox else output


class RefereeError(Exception):
    """The referee's own failure. No bot is to blame, so a game that it hits is void."""


class LaunchedBot:
    def __init__(
        self, name: str, session: Session, process: Process, output: Output, stdio: StdioLink | None
    ) -> None:
        self.name = name
        self.game_id: str | None = None
        """The game of the last `start` that the bot was sent."""
        self._stdio = stdio
        self.session = session
        self.process = process
        self.output = output
        self.cpu_out_of_turn = 0.0
        """The processor time that it was seen to use on its opponents' turns, in seconds."""
        self._closed = False
        self._pausing: PausingLink | None = None

    def allow_pauses(self) -> None:
        link = PausingLink(self.session.link, self.process, pings=self._stdio is None)
        self._pausing, self.session.link, self.session.pause = link, link, link.pause

    async def settle(self) -> None:
        """If it can be paused, lets it finish what it is doing, and pauses it."""
        if self._pausing:
            await self._pausing.settle()

    async def stop(self) -> None:
        fault = self.session.fault
        unexplained = fault.reason != Reason.ABSENT if fault else self.session.stream.awaited
        went_wrong = unexplained and not self._closed
        self._close_stream()
        await self.process.end()
        self.output.close()
        if went_wrong and self._stdio:
            self.output.add(self._stdio.last_words())

    async def leaves_within(self, seconds: float) -> bool:
        """Closes its stream, and says whether it then exits by itself."""
        self._close_stream()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.gone.wait(), seconds)
        return self.process.gone.is_set()

    def _close_stream(self) -> None:
        if not self._closed:
            self._closed = True
            self.session.link.close()

    async def explain(self, fault: Fault) -> Fault:
        """Adds what the bot's process shows: a half-written message, or how the process ended.

        Raises RefereeError if the process was lost because its keeper was killed.
        """
        if fault.reason == Reason.TIME and self._stdio and (stray := self._stdio.stray_output()):
            return replace(fault, words=fault.words + stray, code=Code.UNFINISHED)
        if fault.reason != Reason.DISCONNECT:
            return fault
        await self.stop()
        if not self.process.accounted_for:
            raise RefereeError("the arena's process that looks after a bot was ended")
        code = Code.CLOSED if self.process.pid else Code.NOT_STARTED
        return replace(fault, words=self.process.exit_words or fault.words, code=code)


class Launcher:
    """Starts bots. It owns their gRPC servers, each started when a bot first needs it."""

    def __init__(self, *, show_output: bool = False, trace: bool = False) -> None:
        """With `show_output`, bots write straight to this process's error output."""
        self._environment = dict(os.environ)
        self._socket: str | None = None
        self._show_output = show_output
        self._trace = trace
        self._servers: dict[str, tuple[RpcServer, str]] = {}
        self._starting = asyncio.Lock()

    async def launch(self, name: str, program: Program) -> LaunchedBot:
        """Starts the bot, whose session then awaits `hello`. Raises OSError."""
        session = TracedSession() if self._trace else Session()
        walls = program.sandbox
        env = walls.environment(self._environment) if walls else dict(self._environment)
        # These may be set for a remote bot in the user's shell, and would misdirect this one.
        for variable in ("ARENA_TLS", "ARENA_CA", "ARENA_ADDRESS", "ARENA_TOKEN"):
            env.pop(variable, None)
        env |= {**program.env, "ARENA_TRANSPORT": program.transport, "ARENA_LAUNCHED": "1"}
        if program.game_file:
            env[files.VARIABLE] = program.game_file.packed()
        over_grpc = program.transport == "grpc"
        if over_grpc:
            env |= await self._invite(session, env, sandboxed=program.sandbox is not None)
        limits = Limits(
            program.memory_mb, program.max_processes, sandbox.WRAPPERS if program.sandbox else 0
        )
        command: Command = program.command
        if program.sandbox:
            socket = self._socket if over_grpc else None
            command = program.sandbox.wrap(
                program.command, program.cwd, socket, tasks=limits.tasks, pausable=program.paused
            )

        def on_exit() -> None:
            # After `hello`, the stream's end reports the exit, once the last message has been read.
            if over_grpc and session.stream.awaited == "hello":
                session.fail(Fault(Reason.DISCONNECT, "exited", Code.CLOSED))

        theirs: list[int] = []
        stdio = None
        try:
            from_log, log = os.pipe()
            output = Output(from_log, program.shorten_paths)
            theirs.append(log)
            if self._show_output:
                log = 2
            if over_grpc:
                theirs.append(os.open(os.devnull, os.O_RDONLY))
                streams = (theirs[-1], log, log)
            else:
                (stdin, to_bot), (from_bot, stdout) = os.pipe(), os.pipe()
                theirs += (stdin, stdout)
                stdio = link_for(session, program.transport, from_bot, to_bot)
                streams = (stdin, stdout, log)
            process = Process(command, program.cwd, env, streams, limits, on_exit)
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        bot = LaunchedBot(name, session, process, output, stdio)
        if program.paused:
            bot.allow_pauses()
        return bot

    async def close(self) -> None:
        for server, _ in self._servers.values():
            await server.stop()
        if self._socket:
            shutil.rmtree(os.path.dirname(self._socket), ignore_errors=True)

    async def _invite(
        self, session: Session, env: Mapping[str, str], sandboxed: bool
    ) -> dict[str, str]:
        from referee.transports.grpc_server import RpcServer  # slow to import

        if sandboxed and not self._socket:
            # A socket's path must be short, and TMPDIR need not be.
            self._socket = tempfile.mkdtemp(prefix="arena-", dir="/tmp") + "/socket"
        listen = f"unix://{self._socket}" if sandboxed else "127.0.0.1:0"
        async with self._starting:
            if listen not in self._servers:
                server = RpcServer()
                self._servers[listen] = (server, await server.start(listen))
        server, address = self._servers[listen]
        # A proxy in the environment would catch the bot's loopback connection.
        direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1"]))
        added = {"no_proxy": direct, "NO_PROXY": direct}
        if env.get("no_grpc_proxy"):
            added["no_grpc_proxy"] = f"{env['no_grpc_proxy']},127.0.0.1"
        return added | {
            "ARENA_ADDRESS": f"unix://{sandbox.SOCKET}" if sandboxed else address,
            "ARENA_TOKEN": server.invite(session),
        }
