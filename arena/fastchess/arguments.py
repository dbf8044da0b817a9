"""Reads a command line as fastchess does, and refuses by name what Quarena cannot honour."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from arena.errors import BadInput
from referee.games.interface import suggest

_OF_ENGINES = "cmd name args dir proto tc st timemargin nodes plies depth restart"
_KEYS = {
    "engine": _OF_ENGINES,
    "each": _OF_ENGINES,
    "quick": "cmd book",
    "openings": "file format order plies start policy",
    "sprt": "elo0 elo1 alpha beta model",
    "draw": "movenumber movecount score",
    "resign": "movecount score twosided",
    "pgnout": "file append notation min nodes nps timeleft "
    "seldepth hashfull tbhits pv latency match_line",
    "epdout": "file append",
    "output": "format",
    "report": "penta",
    "crc32": "pgn",
    "config": "file outname discard stats",
    "log": "file level append compress realtime engine",
}
"""The flags that take KEY=VALUE words, with their keys."""
_ONE_VALUE = (
    *("concurrency", "games", "rounds", "maxmoves", "srand", "seeds", "tournament", "variant"),
    *("ratinginterval", "scoreinterval", "autosaveinterval", "wait"),
    *("startup-ms", "ucinewgame-ms", "ping-ms"),
)
_ANY_VALUES = ("event", "site", "repeat", "use-affinity")
_SWITCHES = (
    *("recover", "reverse", "force-concurrency", "strict", "testEnv"),
    *("check-mate-pvs", "show-latency"),
)
_NO_TABLEBASES = "Quarena does not adjudicate by tablebases"
_LACKED = {
    **dict.fromkeys(("tb", "tbpieces", "tbignore50", "tbadjudicate"), _NO_TABLEBASES),
    "noswap": "Quarena plays every opening with both colours",
    "debug": "for the engines' lines, give -log engine=true",
    "-compliance": "to check an engine, run: arena check COMMAND --transport uci",
}
_FLAG = re.compile(r"-[^0-9.].*", re.DOTALL)


@dataclass
class Keys:
    """The KEY=VALUE words of one flag. A later value replaces an earlier one."""

    flag: str
    given: dict[str, str] = field(default_factory=dict)

    def refusal(self, key: str, why: str) -> BadInput:
        word = f"{key}={self.given[key][:60]}" if key in self.given else key
        return BadInput(f"-{self.flag} {word}: {why}" if self.flag else f"-{key}: {why}")

    def whole(self, key: str, default: int = 0) -> int:
        if not re.fullmatch("[+-]?[0-9]{1,20}", text := self.given.get(key, str(default))):
            raise self.refusal(key, f"needs a whole number, not {text[:60]!r}")
        return int(text)

    def number(self, key: str) -> float:
        try:
            return float(self.given.get(key, 0))
        except ValueError:
            raise self.refusal(key, "needs a number") from None

    def choice(self, key: str, *choices: str) -> str:
        """The first choice is the default."""
        if (text := self.given.get(key, choices[0])) not in choices:
            raise self.refusal(key, f"Quarena takes {' or '.join(choices)} here")
        return text

    def is_true(self, key: str, default: bool = False) -> bool:
        return self.choice(key, *("false", "true")[:: -1 if default else 1]) == "true"


@dataclass
class Arguments:
    engines: list[Keys] = field(default_factory=list)
    tables: dict[str, Keys] = field(default_factory=dict)
    """The other flags that take keys, by their names without the dash."""
    values: Keys = field(default_factory=lambda: Keys(""))
    """Every other flag, with its value, or with an empty text."""
    ignored: list[str] = field(default_factory=list)
    """What is accepted and has no effect, each with the reason. None of it changes a result."""

    def __getitem__(self, flag: str) -> Keys:
        return self.tables.get(flag, Keys(flag))

    def __contains__(self, flag: str) -> bool:
        return flag in self.tables or flag in self.values.given


def parse(words: Sequence[str]) -> Arguments:
    """Raises BadInput."""
    arguments, starts = Arguments(), [at for at, word in enumerate(words) if _FLAG.fullmatch(word)]
    if words and starts[:1] != [0]:
        raise BadInput(f"{words[0][:60]!r} is not a flag, such as -engine")
    for start, end in zip(starts, [*starts[1:], len(words)], strict=True):
        _take(arguments, words[start][1:], words[start + 1 : end])
    for engine in arguments.engines:  # -each wins, wherever it stands
        engine.given |= arguments["each"].given
    return arguments


def _take(arguments: Arguments, flag: str, words: Sequence[str]) -> None:
    values = arguments.values.given
    if flag in _LACKED:
        raise BadInput(f"-{flag} is not supported: {_LACKED[flag]}")
    if flag == "quick":
        _take_quick(arguments, _pairs(flag, words))
    elif flag == "engine":
        arguments.engines.append(Keys(flag, dict(_pairs(flag, words))))
    elif flag in _KEYS:
        arguments.tables.setdefault(flag, Keys(flag)).given.update(_pairs(flag, words))
    elif flag == "repeat":
        if values.get("games", "2") != "2" and not words:
            why = "-repeat after it sets it back to 2; give the number of pairs as -rounds"
            arguments.ignored.append(f"-games {values['games']}, since {why}")
        values["games"] = words[0] if words else "2"
    elif flag in _ANY_VALUES:
        values[flag] = "".join(words)
    elif flag not in (*_ONE_VALUE, *_SWITCHES):
        known = [*_KEYS, *_ONE_VALUE, *_ANY_VALUES, *_SWITCHES]
        raise BadInput(f"-{flag[:60]} is not supported; {suggest(flag, known)}")
    elif len(words) != (flag in _ONE_VALUE):
        raise BadInput(f"-{flag} takes {'one value' if flag in _ONE_VALUE else 'no value'}")
    else:
        values[flag] = "".join(words)


def _pairs(flag: str, words: Sequence[str]) -> list[tuple[str, str]]:
    pairs, known = [], _KEYS[flag].split()
    for at, word in enumerate(words):
        key, equals, value = word.partition("=")
        if flag in ("pgnout", "epdout") and not equals and (at == 0 or word == "min"):
            key, equals, value = ("min", "=", "true") if at else ("file", "=", word)  # as cutechess
        if not (key in known or (key.startswith("option.") and flag in ("engine", "each"))):
            raise BadInput(f"-{flag} {key[:60]} is not supported; {suggest(key, known)}")
        if not equals:
            raise BadInput(f"-{flag} {key} needs a value, as in {key}=VALUE")
        pairs.append(("plies" if key == "depth" else key, value))
    return pairs


def _take_quick(arguments: Arguments, pairs: list[tuple[str, str]]) -> None:
    commands, book = [value for key, value in pairs if key == "cmd"], dict(pairs).get("book")
    if len(commands) != 2 or not book:
        raise BadInput("-quick needs cmd=ENGINE twice, and book=FILE")
    for number, command in enumerate(commands, 1):
        name = f"{command}{number}" if commands[0] == commands[1] else command
        _take(arguments, "engine", [f"cmd={command}", f"name={name}", "tc=10+0.1"])
    _take(arguments, "openings", [f"file={book}", "order=random"])
    _take(arguments, "draw", ["movenumber=30", "movecount=8", "score=8"])
    _take(arguments, "output", ["format=cutechess"])
    arguments.values.given |= {"games": "2", "rounds": "25000", "concurrency": "-2", "recover": ""}
