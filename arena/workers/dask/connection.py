"""The connection to a Dask scheduler. Its coroutines run in the thread of Dask's client."""

import asyncio
import itertools
import pickle
import pkgutil
import queue
import secrets
import time
from collections.abc import Coroutine
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from distributed import Client, KilledWorker
from distributed.comm.core import CommClosedError

from arena import log
from arena.builds.packed import read_piece
from arena.text import counted
from arena.workers.dask import task
from arena.workers.dask.machines import Machine
from arena.workers.dask.work import LEASE, Delivery, Lacking, OtherRelease, Prepare, Reply, release
from arena.workers.slots import NoWorkers

_CONNECT_SECONDS = 10
_SILENT_SECONDS = 60
"""A scheduler that is silent for this long counts as lost."""
_POLL = 0.5
_PIECE = 4 << 20
"""Bytes of a source to send at once. Dask's own uploads hold whole files in the scheduler."""


@dataclass(frozen=True)
class Members:
    workers: dict[str, tuple[str, int]]
    """The name and the number of threads of each worker that answers, by address."""


News = Members | tuple[Machine | str, Reply]
"""The reply to a Prepare comes with its machine, and any other message with its slot's key."""


class SchedulerConnection:
    def __init__(self, address: str, client: Any) -> None:
        self._address = address
        self._client = client
        self._run_id: str = client.id
        """Also the topic of the run's events, because Dask clears it after the client has gone."""
        self._news = queue.SimpleQueue[News]()
        self._is_lost = False
        self._members: dict[str, tuple[str, int]] = {}
        self._has_quarena: set[str] = set()
        self._silent: set[str] = set()
        """Members that have stopped answering. Dask itself waits five minutes for them."""

    @classmethod
    def open(cls, address: str) -> Self:
        """Raises NoWorkers."""
        problem = f"cannot reach a Dask scheduler at {address}"
        try:
            with ExitStack() as on_failure:
                client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
                on_failure.callback(client.close)
                problem = f"the Dask scheduler at {address} needs this Quarena installed"
                client.run_on_scheduler(release, callback_timeout=_SILENT_SECONDS)
                on_failure.pop_all()
        except Exception as error:  # Dask has many kinds, for a bad address and for TLS
            why = str(error).strip() or type(error).__name__
            if "ssl_context" in why:
                why = "tls:// needs DASK_DISTRIBUTED__COMM__TLS__CA_FILE and a client certificate"
            raise NoWorkers(f"{problem}: {why}") from None
        connection = cls(address, client)
        client.subscribe_topic(client.id, connection._take_event)
        connection._spawn(connection._watch())
        return connection

    def send(self, machine: Machine, work: Delivery | Prepare) -> None:
        """The work gets exactly one reply, however often Dask runs it."""
        self._spawn(self._deliver(machine, work))

    def recall(self, machine: Machine, slot: str) -> None:
        self._spawn(self._call(machine.address, task.recall, slot))

    def drop(self, machine: Machine, slot: str) -> None:
        """Asks the worker to end the slot's bots. If it cannot be reached, its lease ends them."""
        self._spawn(self._call(machine.address, task.drop, slot))

    def news(self, timeout: float) -> list[News]:
        """Raises NoWorkers if the scheduler is lost, once all earlier news has been taken."""
        if self._is_lost and self._news.empty():
            raise NoWorkers(f"lost the Dask scheduler at {self._address}")
        try:
            first = self._news.get(timeout=timeout)
        except queue.Empty:
            return []
        return [first, *(self._news.get() for _ in range(self._news.qsize()))]

    def close(self) -> None:
        client, workers = self._client, list(filter(self._answers, self._has_quarena.copy()))
        with suppress(Exception):  # if this fails, the workers drop the run when its lease ends
            if client.status == "running":
                client.unsubscribe_topic(self._run_id)
                options = {"on_error": "ignore", "callback_timeout": _CONNECT_SECONDS}
                client.run(task.end_run, self._run_id, workers=workers, **options)
        with suppress(Exception):
            self._client.close(_CONNECT_SECONDS)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._client.loop.asyncio_loop)

    async def _call(self, worker: str, function: Any, *args: object) -> None:
        await self._client.run(function, self._run_id, *args, workers=[worker])

    def _take_event(self, event: tuple[float, object]) -> None:
        if isinstance(message := event[1], bytes):  # the scheduler's own events are dictionaries
            self._news.put(pickle.loads(message))

    async def _watch(self) -> None:
        is_first = True
        with suppress(Exception):
            while self._client.status == "running":
                async with asyncio.timeout(_SILENT_SECONDS):
                    # Only a change is worth the scheduler's full account of every worker.
                    if (await self._client.nthreads()).keys() != self._members.keys() or is_first:
                        self._set_members((await self._client.scheduler.identity())["workers"])
                is_first = False
                await asyncio.sleep(_POLL)
        self._is_lost = True

    def _set_members(self, found: dict[str, Any]) -> None:
        for worker in found.keys() - self._members.keys():
            self._spawn(self._renew_lease(worker))
        self._members = {at: (str(each["name"]), each["nthreads"]) for at, each in found.items()}
        self._post_members()

    def _post_members(self) -> None:
        self._news.put(
            Members({at: each for at, each in self._members.items() if self._answers(at)})
        )

    def _answers(self, worker: str) -> bool:
        return worker in self._members and worker not in self._silent

    async def _renew_lease(self, worker: str) -> None:
        while worker in self._members:
            await asyncio.sleep(LEASE / 3)
            call = partial(task.renew, self._run_id) if worker in self._has_quarena else time.time
            is_silent = True
            with suppress(Exception):
                await asyncio.wait_for(self._client.run(call, workers=[worker]), LEASE)
                is_silent = False
            if is_silent != (worker in self._silent) and worker in self._members:
                self._silent ^= {worker}
                self._post_members()

    async def _deliver(self, machine: Machine, work: Delivery | Prepare) -> None:
        worker, reply = machine.address, None
        asking = self._prepare if isinstance(work, Prepare) else self._submit
        result = asyncio.ensure_future(asking(machine, work))
        try:
            while not result.done() and self._answers(worker):
                await asyncio.wait([result], timeout=_POLL)
            if result.done() and not result.cancelled():
                reply = result.result()
        except (CancelledError, CommClosedError, KilledWorker):
            pass
        except Exception as error:
            if worker in self._members and self._client.status == "running":
                reply = f"{type(error).__name__}: {error}"[:1000]
        finally:
            result.cancel()
        self._news.put((machine if isinstance(work, Prepare) else work.slot, reply))

    async def _prepare(self, machine: Machine, work: Delivery | Prepare) -> Reply:
        try:  # a task that a worker cannot import would shut it down, but a call does not
            name = f"{task.__name__}:{task.play_batch.__name__}"
            await self._client.run(pkgutil.resolve_name, name, workers=[machine.address])
        except (ImportError, AttributeError) as error:
            return OtherRelease(f"it does not have this Quarena installed: {error}")
        self._has_quarena.add(machine.address)
        await self._call(machine.address, task.renew)
        if isinstance(reply := await self._submit(machine, work), Lacking):
            said = f"Sending {counted(len(reply.versions), 'source')} to {machine.name}."
            log.info("worker_joining", said, worker=machine.name)
            for version in reply.versions:
                await self._send_source(machine.address, version)
            if isinstance(reply := await self._submit(machine, work), Lacking):
                return "the sources that it was sent are not in its cache"
        return reply

    async def _submit(self, machine: Machine, work: Delivery | Prepare) -> Reply:
        call = (task.play_batch, self._run_id, release(), pickle.dumps(work))
        key = f"quarena-{secrets.token_hex(16)}"
        future = self._client.submit(*call, key=key, workers=[machine.address])
        try:
            # Not `gather`, which leaves a task that asyncio complains of when it is cancelled.
            reply: Reply = pickle.loads(await future)
            return reply
        finally:
            future.release()

    async def _send_source(self, worker: str, version: str) -> None:
        for offset in itertools.count(0, _PIECE):
            piece = await asyncio.to_thread(read_piece, version, offset, _PIECE)
            is_last = len(piece) < _PIECE
            await self._call(worker, task.receive_source, version, offset, piece, is_last)
            if is_last:
                return
