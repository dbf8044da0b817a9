"""The parameters that a bot declares in its `hello`, and what they allow."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from referee.games.interface import suggest
from referee.v1.referee_pb2 import Hello

_WHOLE = re.compile(r"[+-]?[0-9]{1,19}")
_NUMBER = re.compile(r"[+-]?([0-9]{1,30}(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")


class Declared(NamedTuple):
    default: str
    span: tuple[float, float] | None
    """The lowest and highest values, if the parameter is a number."""
    whole: bool

    def allows(self, text: str) -> bool:
        if self.span is None:
            return True
        number = read_number(text, self.whole)
        return number is not None and self.span[0] <= number <= self.span[1]

    def describe(self) -> str:
        """The allowed values of a numeric parameter, in words."""
        assert self.span
        kind = "whole number" if self.whole else "number"
        return f"a {kind} from {self.span[0]:.15g} to {self.span[1]:.15g}"


def read_number(text: str, whole: bool = False) -> float | None:
    """Accepts only spellings that every language reads alike, so not `1_000` or `nan`."""
    return float(text) if (_WHOLE if whole else _NUMBER).fullmatch(text.strip()) else None


def declared_in(hello: Hello) -> dict[str, Declared]:
    found = {}
    for param in hello.params:
        has_span = param.HasField("min") and param.HasField("max")
        is_sound = has_span and -math.inf < param.min <= param.max < math.inf
        span = (param.min, param.max) if is_sound else None
        found[param.name] = Declared(param.default_value, span, param.whole)
    return found


def objection(declared: Mapping[str, Declared], given: Mapping[str, str]) -> str:
    """What is wrong with these params, in words that follow the bot's name, or else "".

    A bot that declares no params accepts any.
    """
    for name, value in given.items() if declared else ():
        if name not in declared:
            return f"has no parameter {name[:100]!r}; {suggest(name, declared)[:600]}"
        if not declared[name].allows(value):
            return f"takes {declared[name].describe()} as {name}, not {value[:100]!r}"
    return ""
