"""The one stream of events by which the arena says what is happening.

Every event goes to the log file, if one is open, and an event with a `message` is also shown to the
user. Both destinations belong to the calling context, so two runs in one process do not mix, and
nothing global is configured unless a command asks for it.
"""

import fcntl
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from pathlib import Path
from typing import Any

from arena.text import printable_lines

MAX_BYTES = 16 << 20
_OLD_FILES = 4
_LONG_WAIT = 1.5
_PREFIXES = {"warning": "Warning: "}
_NOISY_LIBRARIES = ("distributed", "tornado")
"""Dask logs a traceback for each lost peer. The arena says in its own words what that means."""

Write = Callable[[str], None]


class LogFile:
    """logs/arena.jsonl in a folder of results. Several processes may append to it."""

    def __init__(self, results: Path, *, held: bool = False) -> None:
        """If `held`, nothing is written until `release`, so that a refused run leaves no trace."""
        self._path = results.absolute() / "logs/arena.jsonl"
        self._folder = str(self._path.parent)
        self._held: list[str] | None = [] if held else None

    def release(self) -> None:
        lines, self._held = self._held or [], None
        for line in lines:
            self.write(line)

    def write(self, line: str) -> None:
        if self._held is not None:
            self._held.append(line)
            return
        with suppress(OSError):  # a full disk or a lost folder is reported by the store
            if not os.path.isdir(self._folder):
                os.mkdir(self._folder)
            with open(self._path, "ab", buffering=0) as file:
                file.write(f"{line}\n".encode())
                if file.tell() > MAX_BYTES:
                    fcntl.flock(file, fcntl.LOCK_EX)
                    if os.path.samestat(os.fstat(file.fileno()), self._path.stat()):
                        self._rotate()

    def _rotate(self) -> None:
        names = [str(self._path), *(f"{self._path}.{n}" for n in range(1, _OLD_FILES + 1))]
        for number in reversed(range(_OLD_FILES)):
            with suppress(FileNotFoundError):
                os.replace(names[number], names[number + 1])


_screen = ContextVar[Write | None]("screen", default=None)
_file = ContextVar[LogFile | None]("file", default=None)


def _emit(level: str, event: str, message: str | None = None, /, **fields: object) -> None:
    """`event` is a fixed word for programs, and `message` a sentence for people."""
    if _file.get() or (message and _screen.get()):
        fields["message"] = message
        getattr(_logger(), level)(event, **{k: v for k, v in fields.items() if v is not None})


info = partial(_emit, "info")
warning = partial(_emit, "warning")
error = partial(_emit, "error")


@cache
def _logger() -> Any:
    import structlog  # slow to load, and a worker process never logs

    as_json = structlog.processors.JSONRenderer()

    def deliver(_: object, level: str, event: MutableMapping[str, Any]) -> str:
        if (show := _screen.get()) and "message" in event:
            show(_PREFIXES.get(level, "") + event["message"])
        if file := _file.get():
            file.write(str(as_json(None, level, event)))
        return ""

    return structlog.wrap_logger(
        structlog.ReturnLogger(),
        [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), deliver],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        context_class=dict,
    ).bind()


def tell(text: str) -> None:
    """Writes to standard error. Commands use it for their closing advice, which is no event."""
    with suppress(OSError):  # a closed pipe or terminal must not end a run
        print(printable_lines(text), file=sys.stderr, flush=True)


@contextmanager
def shown_by(write: Write | None) -> Iterator[None]:
    token = _screen.set(write)
    try:
        yield
    finally:
        _screen.reset(token)


@contextmanager
def kept_in(file: LogFile) -> Iterator[LogFile]:
    token = _file.set(file)
    try:
        yield file
    finally:
        _file.reset(token)


def thread(target: Callable[..., object], *args: object) -> threading.Thread:
    """Starts a thread whose events go where the caller's do."""
    started = threading.Thread(target=copy_context().run, args=[target, *args], daemon=True)
    started.start()
    return started


@contextmanager
def announced(words: str) -> Iterator[None]:
    """No wait is silent: a step that takes long says what it is."""
    timer = threading.Timer(_LONG_WAIT, copy_context().run, [info, "waiting", f"{words}..."])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


class _Bridge(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        if record.name.startswith(_NOISY_LIBRARIES):
            warning("library", logger=record.name, detail=text)
        else:
            with shown_by(_screen.get() or tell):  # a library's own thread has no screen
                warning("library", text, logger=record.name)


def take_over_process() -> None:
    """For a command: shows its events, and the warnings and errors of its libraries."""
    _screen.set(tell)
    logging.basicConfig(
        level=logging.WARNING, handlers=[_Bridge(logging.WARNING)], format="%(message)s"
    )
