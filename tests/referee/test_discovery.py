"""Reflection and health checks, asked without a token."""

import asyncio
import tempfile

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from referee.transports.grpc_server import RpcServer


@pytest.fixture(params=["127.0.0.1:0", "unix://{}/socket"])
def listen(request):
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        yield request.param.format(short)


def ask(listen, question):
    def call(address):
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            return question(channel)

    async def serve():
        server = RpcServer()
        try:
            return await asyncio.to_thread(call, await server.start(listen))
        finally:
            await server.stop()

    return asyncio.run(serve())


def test_reflection_describes_the_protocol(listen):
    def question(channel):
        database = ProtoReflectionDescriptorDatabase(channel)
        play = DescriptorPool(database).FindServiceByName("referee.v1.Referee").methods[0]
        return set(database.get_services()), play.name, set(play.output_type.fields_by_name)

    services, method, kinds = ask(listen, question)
    assert services == {
        "referee.v1.Referee",
        "grpc.health.v1.Health",
        "grpc.reflection.v1alpha.ServerReflection",
    }
    assert method == "Play"
    assert kinds >= {"start", "turn", "end"}


def test_the_server_and_the_referee_are_healthy(listen):
    def question(channel):
        check = HealthStub(channel).Check
        with pytest.raises(grpc.RpcError) as unknown:
            check(HealthCheckRequest(service="other"))
        assert unknown.value.code() == grpc.StatusCode.NOT_FOUND
        return [
            check(HealthCheckRequest(service=name)).status for name in ("", "referee.v1.Referee")
        ]

    assert ask(listen, question) == [HealthCheckResponse.SERVING] * 2
