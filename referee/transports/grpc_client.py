"""The bot's end of the `grpc` transport. A remote bot calls again after UNAVAILABLE."""

import queue
import random
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import grpc

from referee.v1.referee_pb2 import BotMessage, RefereeMessage

_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 2.0
_PATIENCE = 45
"""Seconds to go on calling an arena that has no room: it may still count a process that died."""
_WAIT = "86400"
"""Seconds to go on calling an arena that does not answer, unless ARENA_WAIT gives others."""
_OPTIONS = (
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),  # or a new channel would wait out the last one's backoff
)
# Pings find a connection that was lost but not closed, while there is still time on the clock.
_REMOTE_OPTIONS = (
    ("grpc.keepalive_time_ms", 2000),
    ("grpc.keepalive_timeout_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.http2.max_pings_without_data", 0),
)
_HINTS = {
    "CERTIFICATE_VERIFY_FAILED": "set ARENA_CA to the certificate that the organiser gave you",
    "Hostname Verification": "call the arena by a name or address that its certificate lists",
    "WRONG_VERSION_NUMBER": "this arena has no TLS, so unset ARENA_TLS and ARENA_CA",
    "Socket closed": "if the arena uses TLS, set ARENA_TLS=1",
}


class GrpcClient:
    def __init__(self, environment: Mapping[str, str], hello: BotMessage) -> None:
        """Raises SystemExit, as `messages` does when the referee refuses the bot."""
        self._address = environment["ARENA_ADDRESS"].strip()
        self._token = environment.get("ARENA_TOKEN", "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise SystemExit("ARENA_TOKEN holds characters that no token has")
        self._remote = "ARENA_LAUNCHED" not in environment
        self._credentials = _credentials(environment)
        try:
            self._wait = float(environment.get("ARENA_WAIT") or _WAIT)
        except ValueError:
            raise SystemExit("ARENA_WAIT must be a number of seconds") from None
        self._hello = hello
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def send(self, message: BotMessage) -> None:
        """Sends on the stream that brought the last message, never on a newer one."""
        self._outbox.put(message.SerializeToString())

    def messages(self) -> Iterator[RefereeMessage]:
        pause, said, patient_until = _FIRST_PAUSE, None, time.monotonic() + _PATIENCE
        last_heard = time.monotonic()
        while True:
            try:
                for message in self._call():
                    yield message
                    pause, said = _FIRST_PAUSE, None
                return
            except grpc.RpcError as error:
                why = f"{error.code().name}: {error.details()}"
                passing = error.code() == grpc.StatusCode.UNAVAILABLE or (
                    error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
                    and time.monotonic() < patient_until
                )
                if not (self._remote and passing):
                    raise SystemExit(f"Lost the referee at {self._address}: {why}") from None
            if unanswered := "failed to connect" in why or "resolv" in why:
                if time.monotonic() - last_heard > self._wait:
                    raise SystemExit(
                        f"No answer from {self._address} for {self._wait:g} seconds (ARENA_WAIT). "
                        "The event may be over."
                    )
            else:
                last_heard = time.monotonic()
            if why != said:
                hints = "".join(f"\nHint: {_HINTS[sign]}." for sign in _HINTS if sign in why)
                limit = f", for up to {self._wait:g} seconds (ARENA_WAIT)" if unanswered else ""
                words = f"Calling {self._address} until it answers{limit}. {why}"
                print(words + hints if unanswered else words, file=sys.stderr)
            time.sleep(pause * (0.5 + random.SystemRandom().random()))
            pause, said = min(2 * pause, _LONGEST_PAUSE), why

    def _call(self) -> Iterator[RefereeMessage]:
        self._outbox = outbox = queue.SimpleQueue[bytes | None]()
        outbox.put(self._hello.SerializeToString())
        options = _OPTIONS + _REMOTE_OPTIONS if self._remote else _OPTIONS
        with (
            grpc.secure_channel(self._address, self._credentials, options)
            if self._credentials
            else grpc.insecure_channel(self._address, options)
        ) as channel:
            play: grpc.StreamStreamMultiCallable[bytes, RefereeMessage] = channel.stream_stream(
                "/referee.v1.Referee/Play", None, RefereeMessage.FromString
            )
            try:
                yield from play(
                    iter(outbox.get, None), metadata=(("authorization", f"Bearer {self._token}"),)
                )
            finally:
                outbox.put(None)


def _credentials(environment: Mapping[str, str]) -> grpc.ChannelCredentials | None:
    tls, trusted = environment.get("ARENA_TLS", "").strip().lower(), environment.get("ARENA_CA")
    if tls in ("0", "false") or (not tls and not trusted):
        return None
    if tls not in ("", "1", "true"):
        raise SystemExit(f"ARENA_TLS is {tls!r}; it must be 1 or 0")
    try:
        roots = Path(trusted).expanduser().read_bytes() if trusted else None
    except OSError as error:
        raise SystemExit(f"Cannot read ARENA_CA, {trusted}: {error.strerror}") from None
    if roots is not None and b"-----BEGIN CERTIFICATE-----" not in roots:
        raise SystemExit(f"ARENA_CA must name a certificate in PEM form, and {trusted} is none")
    return grpc.ssl_channel_credentials(roots)
