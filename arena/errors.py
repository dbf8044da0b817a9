"""Failures that the user is told about in words, each with its exit status."""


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


def in_words(error: OSError) -> str:
    return f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
