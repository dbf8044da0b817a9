"""gRPC's standard reflection and health services, for tools such as grpcurl.

They need no token, since they tell only what the .proto file does. They are methods beside `Play`
and not interceptors, so no move passes through them.
"""

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from referee.v1 import referee_pb2

_REFEREE = referee_pb2.DESCRIPTOR.services_by_name["Referee"].full_name


async def add_discovery(server: grpc.aio.Server) -> None:
    """Adds both services to a server that has not started yet."""
    checks = health.aio.HealthServicer()
    await checks.set(_REFEREE, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(
        (_REFEREE, health.SERVICE_NAME, reflection.SERVICE_NAME), server
    )
