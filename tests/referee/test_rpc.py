"""The order and the end of a gRPC link's writes, with a real server and client."""

import asyncio
import gc

import pytest
import uvloop

from referee.session import Session
from referee.transports.grpc_server import RpcServer, grpc
from referee.v1.referee_pb2 import BotMessage, RefereeMessage
from referee.v1.referee_pb2_grpc import RefereeStub


def run(scene, options=()):
    """Fails if the loop reports anything, since that would end a worker."""

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda _, what: reported.append(what))
        server, session = RpcServer(), Session()
        async with grpc.aio.insecure_channel(
            await server.start("127.0.0.1:0"), [("grpc.enable_http_proxy", 0), *options]
        ) as channel:
            token = ("authorization", f"Bearer {server.invite(session)}")
            call = RefereeStub(channel).Play(metadata=[token])
            await call.write(BotMessage(hello={}))
            await session.wait(30)
            await scene(session, call)
        await server.stop()

    reported = []
    uvloop.run(main())
    gc.collect()
    assert reported == []


def send(session, count, size=0):
    for number in range(count):
        session.link.send(RefereeMessage(turn={"id": number, "board": ["." * size]}))


@pytest.mark.parametrize("count", [0, 1, 300])
def test_a_stream_closes_after_all_its_writes_in_order(count):
    async def scene(session, call):
        send(session, count)
        session.link.close()
        assert [message.turn.id async for message in call] == list(range(count))
        assert await call.code() == grpc.StatusCode.OK

    run(scene)


@pytest.mark.parametrize("count", [0, 1, 200])
@pytest.mark.parametrize("cancels", [False, True])
def test_a_lost_stream_is_a_disconnection_and_no_error_of_the_referees(count, cancels):
    async def scene(session, call):
        send(session, count, size=100_000)  # 200 are more than the connection holds unread
        if cancels:
            call.cancel()
        else:
            await call.done_writing()
        session.stream.open_game()
        await session.wait(30)
        assert session.fault.reason == "disconnect"
        send(session, 1)
        session.link.close()

    run(scene)


def test_a_bot_that_does_not_read_is_at_fault():
    async def scene(session, call):
        send(session, 2000)
        assert session.fault.words == "does not read its stream"

    run(scene)


@pytest.mark.slow
def test_a_bot_may_ping_while_it_thinks():
    async def scene(session, call):
        session.stream.open_game()
        await asyncio.sleep(7)
        assert session.fault is None
        await call.write(BotMessage(ready={}))
        await session.wait(30)
        assert session.fault is None

    run(scene, [("grpc.keepalive_time_ms", 500), ("grpc.http2.max_pings_without_data", 0)])
