"""Failures that the user is told about in words, each with its exit status."""

import traceback


class ArenaError(Exception):
    status: int


class BadInput(ArenaError):
    status = 2


class CannotRun(ArenaError):
    status = 4


class Interrupted(ArenaError):
    status = 130


class OutOfTime(Interrupted):
    status = 3


def in_words(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
    if isinstance(error, ArenaError):
        return "\n".join([str(error), *getattr(error, "__notes__", ())])
    return "".join(traceback.format_exception(error)) + "this is a bug in Quarena"
