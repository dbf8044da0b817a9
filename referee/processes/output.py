"""A bot's error output: always drained, held in memory, and capped."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress

HEAD = 32 << 10
TAIL = 96 << 10


class Output:
    """Owns the reading end of a pipe, and keeps the start and end of the output since `take`."""

    def __init__(self, descriptor: int, edit: Callable[[bytes], bytes] = bytes) -> None:
        """`edit` is applied to the output whenever it is asked for."""
        self._edit = edit
        self._descriptor: int | None = descriptor
        self._kept = bytearray()
        self._dropped = 0
        self._loop = asyncio.get_running_loop()
        os.set_blocking(descriptor, False)
        self._loop.add_reader(descriptor, self._read)

    def so_far(self) -> bytes:
        self._read()
        kept = bytes(self._kept)
        if self._dropped:
            kept = kept[:HEAD] + f"\n[{self._dropped:,} bytes left out]\n".encode() + kept[HEAD:]
        return self._edit(kept)

    def take(self) -> bytes:
        kept = self.so_far()
        self._kept.clear()
        self._dropped = 0
        return kept

    def add(self, data: bytes) -> None:
        self._kept += data

    def close(self) -> None:
        self._read()
        self._release()

    def _read(self) -> None:
        if self._descriptor is None:
            return
        with suppress(BlockingIOError):
            data = os.read(self._descriptor, 65536)
            if not data:
                self._release()
            self._kept += data
            if (excess := len(self._kept) - HEAD - TAIL) > 0:
                del self._kept[HEAD : HEAD + excess]
                self._dropped += excess

    def _release(self) -> None:
        if self._descriptor is not None:
            self._loop.remove_reader(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None
