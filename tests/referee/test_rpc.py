"""The order and the end of a gRPC link's writes, when the test says how each one goes."""

import asyncio
import gc

import pytest

from referee.session import Session
from referee.transports.grpc_server import RpcLink, grpc
from referee.v1.referee_pb2 import RefereeMessage


class Call:
    """Stands for gRPC's context, which allows one write at a time."""

    def __init__(self):
        self.written, self.writing = [], None
        self.incoming = asyncio.Queue()
        self.read = self.incoming.get
        self.session = Session()
        self.link = RpcLink(self.session)
        self.serving = asyncio.create_task(self.link.serve(self))

    async def send_initial_metadata(self, metadata):
        pass

    async def write(self, data):
        assert self.writing is None
        self.written.append(RefereeMessage.FromString(data).turn.id)
        self.writing = asyncio.get_running_loop().create_future()
        try:
            await self.writing
        finally:
            self.writing = None

    def send(self, *ids):
        for each in ids:
            self.link.send(RefereeMessage(turn={"id": each}))

    async def end_write(self, *, failed=False):
        if failed:
            self.writing.set_exception(grpc.aio.InternalError())
        else:
            self.writing.set_result(None)
        await settle()


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


def run(scene):
    """Fails if the loop reports anything, since that would end a worker."""

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda _, what: reported.append(what))
        call = Call()
        await settle()
        await scene(call)

    reported = []
    asyncio.run(main())
    gc.collect()
    assert reported == []


def test_a_write_begins_at_once_and_later_ones_follow_in_order():
    async def scene(call):
        call.send(1)
        assert call.written == [1]
        await call.end_write()
        call.send(2, 3, 4)
        assert call.written == [1, 2]
        await call.end_write()
        await call.end_write()
        assert (call.written, call.session.fault) == ([1, 2, 3, 4], None)

    run(scene)


@pytest.mark.parametrize("ids", [[1], [1, 2, 3]])
def test_a_stream_closes_only_after_its_last_write(ids):
    async def scene(call):
        call.send(*ids)
        call.link.close()
        await settle()
        for _ in ids:
            assert not call.serving.done()
            await call.end_write()
        assert call.serving.done()
        assert call.written == ids

    run(scene)


@pytest.mark.parametrize("ids", [[1], [1, 2]])
@pytest.mark.parametrize("read_ends_first", [False, True])
def test_a_lost_stream_is_a_disconnection_and_no_error_of_the_referees(ids, read_ends_first):
    async def scene(call):
        call.send(*ids)
        if not read_ends_first:
            await call.end_write(failed=True)
        call.incoming.put_nowait(grpc.aio.EOF)
        await settle()
        if read_ends_first:
            await call.end_write(failed=True)
        assert (call.session.fault.reason, call.written, call.writing) == ("disconnect", [1], None)

    run(scene)


def test_a_bot_that_does_not_read_is_at_fault():
    async def scene(call):
        call.send(*range(2000))
        assert call.session.fault.words == "does not read its stream"

    run(scene)
