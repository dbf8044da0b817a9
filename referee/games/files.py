"""A game that is one Python file.

Loading such a file runs it. So nothing here finds a file by a name that a record or a message
gives: a process knows only the files that it was handed.
"""

import sys
from binascii import a2b_base64, b2a_base64
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from referee.games.interface import Rules, RulesError

if TYPE_CHECKING:
    from pathlib import Path

VARIABLE = "ARENA_GAME"
"""Holds the game file in the environment of each bot that the referee starts."""
MAX_BYTES = 96_000
"""Once it is packed, Linux allows a variable of the environment only a little more."""


class GameFile(NamedTuple):
    name: str
    """The game's name, which is the file's without `.py`."""
    source: str

    @classmethod
    def read(cls, path: "Path") -> "GameFile":
        """Reads the file, and does not run it. Raises RulesError."""
        from importlib.util import decode_source

        try:
            if path.exists() and not path.is_file():
                raise RulesError(f"{path} is not a file")
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            source = "" if len(data) > MAX_BYTES else decode_source(data)
        except OSError as error:
            raise RulesError(f"cannot read the game file {path}: {error.strerror}") from None
        except (SyntaxError, UnicodeError):
            raise RulesError(f"Python cannot read {path}; save it as UTF-8") from None
        if max(len(data), len(source.encode())) > MAX_BYTES:
            raise RulesError(f"{path} has over {MAX_BYTES:,} bytes; make a package of such a game")
        return cls(path.stem.lower(), source)

    @property
    def digest(self) -> str:
        """The SHA-256 of its text, which does not depend on how its lines end."""
        from hashlib import sha256  # slow to import, and a bot does not need it

        return sha256(self.source.encode()).hexdigest()

    def packed(self) -> str:
        """The value of VARIABLE."""
        return f"{self.name} {b2a_base64(self.source.encode(), newline=False).decode()}"

    @classmethod
    def unpacked(cls, text: str) -> "GameFile":
        name, source = text.split(" ")
        return cls(name, a2b_base64(source).decode())


def is_file(game: str) -> bool:
    """Whether what a user gave as a game is the path of a file."""
    return game.strip().lower().endswith(".py")


@cache
def rules_class(file: GameFile) -> type[Rules]:
    """Runs the file, and gives the subclass of Rules that it defines. Raises RulesError."""
    import linecache

    label = f"{file.name}.py"
    module = ModuleType(f"quarena_game_{len(sys.modules)}")
    sys.modules[module.__name__] = module  # dataclasses look for it there
    # The brackets keep Python from quoting any other file of that name in a traceback.
    where = f"<game>/{label}"
    linecache.cache[where] = (len(file.source), None, file.source.splitlines(True), where)
    try:
        exec(compile(file.source, where, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        line = _line_of(error, where)
        words = error.msg if isinstance(error, SyntaxError) else error
        raise RulesError(f"{label}{line}: {type(error).__name__}: {words}") from error
    own = {
        each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Rules) and each.__module__ == module.__name__
    }
    found = [each for each in own if own.isdisjoint(each.__subclasses__())]
    if len(found) != 1:
        has = " and ".join(sorted(each.__name__ for each in found)) or "none"
        raise RulesError(f"{label} must define one subclass of Rules, and it defines {has}")
    (rules,) = found
    missing = [
        *sorted(rules.__abstractmethods__),
        *([] if hasattr(rules, "summary") else ["summary"]),
    ]
    if missing:
        raise RulesError(f"{label}: {rules.__name__} must define {' and '.join(missing)}")
    rules.file = file
    return rules


def _line_of(error: BaseException, where: str) -> str:
    from traceback import extract_tb

    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == where]
    if isinstance(error, SyntaxError) and error.filename == where:
        lines.append(error.lineno)
    return f", line {lines[-1]}" if lines and lines[-1] else ""
