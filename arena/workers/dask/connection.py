"""The connection to a Dask scheduler, kept by a thread. What happens comes back as messages."""

import asyncio
import itertools
import os
import pickle
import pkgutil
import queue
import secrets
import threading
import time
from collections.abc import Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm.core import CommClosedError

from arena.builds.packed import read_piece
from arena.errors import CannotRun
from arena.workers.dask.batch import LEASE, Batch, Prepare, Reply, release
from arena.workers.dask.task import cancel, dismiss, play_batch, receive_source, renew

_CONNECT_SECONDS = 10
_SILENT_SECONDS = 60
"""After which a scheduler counts as lost."""
_POLL = 0.5
_PIECE = 4 << 20
"""Of a source. The scheduler holds one in memory for each worker."""


@dataclass(frozen=True)
class Members:
    workers: dict[str, tuple[str, int]]
    """For each one's address, its name and its threads."""


@dataclass(frozen=True)
class TaskResult:
    """Whatever is sent gets exactly one, however often Dask ran it."""

    key: str
    reply: Reply


class SchedulerConnection:
    def __init__(self, address: str) -> None:
        """Raises CannotRun."""
        self._address = address
        self._news: queue.SimpleQueue[Members | TaskResult | CannotRun] = queue.SimpleQueue()
        self.bell, self._ringer = os.pipe()
        """`bell` is readable when there is news."""
        os.set_blocking(self.bell, False)
        self._members: dict[str, tuple[str, int]] = {}
        self._out: set[asyncio.Task[None]] = set()
        self._probed: set[str] = set()
        self._silent: set[str] = set()
        """Members that have stopped answering. Dask itself waits five minutes for them."""
        self._run_id = secrets.token_hex(16)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, daemon=True).start()
        try:
            self._client = asyncio.run_coroutine_threadsafe(self._connect(), self._loop).result()
        except BaseException:
            self._loop.call_soon_threadsafe(self._loop.stop)
            raise

    def send(
        self, worker: str, key: str, work: Batch | Prepare, sources: Iterable[str] = ()
    ) -> None:
        """The packed sources with these hashes go first."""
        data = pickle.dumps(work)
        self._loop.call_soon_threadsafe(lambda: self._spawn(self._run(worker, key, data, sources)))

    def news(self) -> list[Members | TaskResult]:
        """Raises CannotRun if the scheduler is lost, once all that came before is taken."""
        with suppress(BlockingIOError):
            os.read(self.bell, 65536)
        found: list[Members | TaskResult] = []
        while not self._news.empty():
            if isinstance(item := self._news.get(), CannotRun):
                if not found:
                    raise item
                self._post(item)
                break
            found.append(item)
        return found

    def close(self, slots: Iterable[str]) -> None:
        with suppress(Exception):  # the workers drop what is left of the run by themselves
            closing = self._close(list(slots))
            asyncio.run_coroutine_threadsafe(closing, self._loop).result(_CONNECT_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop):  # it ends the tasks that are left
            self._loop.run_forever()
        os.close(self.bell)
        os.close(self._ringer)

    async def _connect(self) -> Any:
        client, problem = None, f"cannot reach a Dask scheduler at {self._address}"
        try:
            client = Client(
                self._address, asynchronous=True, timeout=_CONNECT_SECONDS, set_as_default=False
            )
            await client
            problem = f"the Dask scheduler at {self._address} needs this Quarena installed"
            members = await client.run_on_scheduler(_members)
        except Exception as error:  # Dask has many kinds, for a bad address and for TLS
            if client:
                with suppress(Exception):
                    await client.close()  # or it would try to at exit, and hang
            why = str(error).strip() or type(error).__name__
            if "ssl_context" in why:
                why = "tls:// needs DASK_DISTRIBUTED__COMM__TLS__CA_FILE and a client certificate"
            raise CannotRun(f"{problem}: {why}") from None
        self._set_members(client, members)
        self._spawn(self._watch(client))
        return client

    async def _watch(self, client: Any) -> None:
        with suppress(Exception):
            while client.status == "running":
                async with asyncio.timeout(_SILENT_SECONDS):
                    # The scheduler logs each run_on_scheduler, so that is kept for a change.
                    if (await client.nthreads()).keys() != self._members.keys():
                        self._set_members(client, await client.run_on_scheduler(_members))
                await asyncio.sleep(_POLL)
        self._post(CannotRun(f"lost the Dask scheduler at {self._address}"))

    def _set_members(self, client: Any, members: dict[str, tuple[str, int]]) -> None:
        for worker in members.keys() - self._members.keys():
            self._spawn(self._keep_in_touch(client, worker))
        self._members = members
        self._post(Members({at: each for at, each in members.items() if self._is_there(at)}))

    def _is_there(self, worker: str) -> bool:
        return worker in self._members and worker not in self._silent

    async def _keep_in_touch(self, client: Any, worker: str) -> None:
        while worker in self._members:
            await asyncio.sleep(LEASE / 3)
            call = partial(renew, self._run_id) if worker in self._probed else time.time
            answered = False
            with suppress(Exception):
                await asyncio.wait_for(client.run(call, workers=[worker]), LEASE)
                answered = True
            if answered == (worker in self._silent) and worker in self._members:
                self._silent ^= {worker}
                self._set_members(client, self._members)

    async def _run(self, worker: str, key: str, data: bytes, sources: Iterable[str]) -> None:
        reply, result = None, asyncio.ensure_future(self._ask(worker, data, sources))
        try:
            while not result.done() and self._is_there(worker):
                await asyncio.wait([result], timeout=_POLL)
            if result.done() and not result.cancelled():
                reply = pickle.loads(result.result())
        except (CancelledError, CommClosedError, KilledWorker):
            pass
        except Exception as error:
            if worker in self._members and self._client.status == "running":
                reply = f"{type(error).__name__}: {error}"[:1000]
        finally:
            result.cancel()
        self._post(TaskResult(key, reply))

    async def _ask(self, worker: str, data: bytes, sources: Iterable[str]) -> Any:
        if worker not in self._probed:  # a task that it cannot import would shut a worker down
            task = f"{play_batch.__module__}:{play_batch.__name__}"
            try:
                await self._client.run(pkgutil.resolve_name, task, workers=[worker])
            except (ImportError, AttributeError) as error:
                return pickle.dumps(f"it does not have this Quarena installed: {error}")
            self._probed.add(worker)
        for version in sources:
            await self._send_source(worker, version)
        key = f"quarena-{secrets.token_hex(16)}"
        task_of = (play_batch, self._run_id, release(), data)
        future = self._client.submit(*task_of, key=key, workers=[worker])
        try:
            return await self._client.gather(future)
        finally:
            future.release()

    async def _send_source(self, worker: str, version: str) -> None:
        for offset in itertools.count(0, _PIECE):
            piece = await asyncio.to_thread(read_piece, version, offset, _PIECE)
            is_last = len(piece) < _PIECE
            await self._client.run(
                receive_source, self._run_id, version, offset, piece, is_last, workers=[worker]
            )
            if is_last:
                return

    async def _close(self, slots: list[str]) -> None:
        for task in self._out:
            task.cancel()
        await asyncio.sleep(0)
        if self._client.status == "running":
            workers = list(filter(self._is_there, self._probed))
            await self._client.run(
                _end_run, self._run_id, slots, workers=workers, on_error="ignore"
            )
        await self._client.close()

    def _spawn(self, work: Any) -> None:
        task = self._loop.create_task(work)
        self._out.add(task)
        task.add_done_callback(self._out.discard)

    def _post(self, item: Members | TaskResult | CannotRun) -> None:
        self._news.put(item)
        os.write(self._ringer, b".")


def _members(dask_scheduler: Any) -> dict[str, tuple[str, int]]:
    return {at: (str(each.name), each.nthreads) for at, each in dask_scheduler.workers.items()}


async def _end_run(run: str, slots: list[str]) -> None:
    await asyncio.to_thread(cancel, run)
    await asyncio.gather(*(asyncio.to_thread(dismiss, slot) for slot in slots))
