"""Standard output and error, which whoever reads them may close at any time."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import typer


class _Output(io.FileIO):
    """Drops what nobody reads, so that a closed pipe or terminal never changes a verdict."""

    strict = False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if self.strict or (self.fileno() == 1 and error.errno not in (errno.EPIPE, errno.EIO)):
                raise
            return len(data)


def open_streams() -> None:
    # If one of the three is closed, the next file to be opened would get its number.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_Output(number, "w", closefd=False)),
            encoding=None if os.isatty(number) else "utf-8",
            errors="backslashreplace",
            line_buffering=number == 2 or os.isatty(number),
        )
        for number in (1, 2)
    )


@contextmanager
def strict_stdout() -> Iterator[TextIO]:
    """For a command that has nothing to do but write. It ends when its reader does."""
    _Output.strict = True
    try:
        yield sys.stdout
        sys.stdout.flush()
    except BrokenPipeError:
        raise typer.Exit(141) from None  # as if by SIGPIPE
    finally:
        _Output.strict = False
