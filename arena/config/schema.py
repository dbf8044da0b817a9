"""The keys of an event file, with their types, ranges and defaults."""

import shlex
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from arena.config.address import Address
from arena.config.samples import SAMPLES
from arena.formats import FORMATS
from arena.model.table import BaseTable, Number, Text, Texts, Whole, without_nul
from arena.stats import MAX_ANCHOR
from arena.stats.pentanomial import Sprt
from referee.core.clock import MAX_SECONDS, TimeControl
from referee.games.files import is_file
from referee.games.interface import as_text, suggest

MAX_BOTS = 1000
SPRT_PAIRS = 20_000
_INT32 = 2**31 - 1


def _folded(value: Any) -> Any:
    return unicodedata.normalize("NFKC", value).strip().lower() if isinstance(value, str) else value


def _game(value: Any) -> Any:
    """A file's path keeps its capitals."""
    return value.strip() if isinstance(value, str) and is_file(value) else _folded(value)


def _scalar(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError("must be a text, a number, true or false")
    return without_nul(as_text(value))


def bot_name(text: str) -> str:
    if not 1 <= len(text.strip()) <= 100:
        raise ValueError("must be 1 to 100 characters long")
    return text.strip()


def _path(value: Any) -> str:
    if not isinstance(value, str | Path):
        raise ValueError("must be a text in quotes")
    return without_nul(str(value))


def _variable(name: str) -> str:
    if not name or "=" in name:
        raise ValueError("is not a name for an environment variable")
    return name


def _command(value: Any) -> list[str]:
    if isinstance(value, str):
        lexer = shlex.shlex(value, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        lexer.whitespace += "\xa0\u2007\u202f"  # no-break spaces, as pasted from a web page
        try:
            value = list(lexer)
        except ValueError as error:
            raise ValueError(f"cannot be split into words: {str(error).lower()}") from None
    if not isinstance(value, list):
        raise ValueError('must be a text, or a list such as ["./bot", "--fast"]')
    words = [_scalar(word) for word in value]
    if not words or not words[0]:
        raise ValueError("is empty")
    if words[0].lower().startswith("sample:"):
        words[0] = words[0].lower()
        if words[0] not in SAMPLES:
            raise ValueError(f"there is no {words[0]}; {suggest(words[0], SAMPLES)}")
        if words[1:]:
            raise ValueError(f"{words[0]} takes no arguments")
    return words


def _format(value: Any) -> str:
    if not isinstance(name := _folded(value), str) or name not in FORMATS:
        raise ValueError(f"cannot be {repr(name)[:60]}; {suggest(str(name), FORMATS)}")
    return name


def _secret(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; leave it out, and the arena draws one")
    return text


def _ref(text: str) -> str:
    if not text or text.startswith("-"):
        raise ValueError("must name a branch, a tag or a commit")
    return text


def _build(value: Any) -> list[str]:
    """Unlike a bot's command, a text is run by a shell: builds need && and variables."""
    if value and isinstance(value, str):
        return ["sh", "-c", without_nul(value)]
    return _command(value) if value else []


Seconds = Annotated[Number, Field(gt=0, le=MAX_SECONDS)]
Scalar = Annotated[str, PlainValidator(_scalar)]
Name = Annotated[Text, AfterValidator(bot_name)]
Word = Annotated[str, BeforeValidator(_folded)]
Time = Annotated[TimeControl, PlainValidator(lambda value: TimeControl.parse(_scalar(value)))]
Transport = Annotated[Literal["grpc", "json", "pipe", "uci", "gtp"], BeforeValidator(_folded)]


class BotDefaults(BaseTable):
    """Keys that stand at the top for every bot, or in a bot's table for that one."""

    transport: Transport = "grpc"
    time: Time = TimeControl.parse("10+0.1")
    margin_ms: Whole = Field(25, ge=0, le=3_600_000)
    nodes: Whole = Field(0, ge=0, le=_INT32)
    depth: Whole = Field(0, ge=0, le=10_000)
    watchdog: Seconds = 60
    startup_timeout: Seconds = 30
    memory_mb: Whole = Field(0, ge=0, le=_INT32)
    max_processes: Whole = Field(0, ge=0, le=_INT32)
    sandbox: bool = False
    sandbox_read: Texts = Field([])
    remote_wait: Seconds = 120
    build_timeout: Seconds = 600
    build_memory_mb: Whole = Field(4096, ge=0, le=_INT32)


class ManifestTable(BaseTable):
    command: Annotated[list[str], PlainValidator(_command)]
    build: Annotated[list[str], PlainValidator(_build)] = Field([])
    transport: Transport | None = None


class GitTable(BaseTable):
    repo: Text = "."
    ref: Annotated[Scalar, AfterValidator(_ref)]
    build: Annotated[list[str], PlainValidator(_build)] = Field([])
    build_timeout: Seconds = 3600


class SprtTable(BaseTable):
    elo0: Number
    elo1: Number
    alpha: Number = 0.05
    beta: Number = 0.05
    model: Word = "logistic"
    max_faults: Whole | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _is_a_test(self) -> Self:
        self.test()
        return self

    def test(self) -> Sprt:
        """Raises ValueError."""
        return Sprt(self.elo0, self.elo1, self.alpha, self.beta, self.model)


class QualifyTable(BaseTable):
    results: Text
    top: Whole = Field(ge=2, le=MAX_BOTS)


Switch = Annotated[bool | None, AfterValidator(lambda is_on: is_on or None)]
"""It is None unless it is on, and so is stored only then."""


class ResignTable(BaseTable):
    score: Number = Field(gt=0, le=1e9)
    moves: Whole = Field(ge=1)
    one_sided: Switch = None
    any_sign: Switch = None

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if self.one_sided and self.any_sign:
            raise ValueError("one_sided and any_sign cannot go together")
        return self


class DrawTable(BaseTable):
    score: Number = Field(ge=0, le=1e9)
    moves: Whole = Field(ge=1)
    after: Whole = Field(0, ge=0)
    from_move_one: Switch = None


class AdjudicateTable(BaseTable):
    resign: ResignTable | None = None
    draw: DrawTable | None = None
    max_moves: Whole | None = Field(default=None, ge=1)
    max_moves_after_opening: Whole | None = Field(default=None, ge=1)


class BotTable(BotDefaults):
    name: Name
    command: Annotated[list[str], PlainValidator(_command)] = Field([])
    remote: bool = False
    cwd: Text = "."
    env: dict[Annotated[Text, AfterValidator(_variable)], Scalar] = Field({})
    params: dict[str, Scalar] = Field({})
    max_instances: Whole | None = Field(None, ge=1)
    files: Texts = Field([])
    challenger: bool = False
    anchor: Number | None = Field(None, ge=-MAX_ANCHOR, le=MAX_ANCHOR)
    git: GitTable | None = None
    source: Annotated[str | None, PlainValidator(_path)] = None


class EventTable(BotDefaults):
    """The keys that every format has."""

    name: Name | None = None
    game: Annotated[str, BeforeValidator(_game)]
    options: dict[str, Any] = Field({})
    format: Annotated[str, PlainValidator(_format)] = "round-robin"
    pairs: Whole | None = Field(None, ge=1, le=1_000_000)
    opening_moves: Whole | None = Field(None, ge=0, le=100)
    openings: Text | None = None
    shuffle_openings: bool = False
    skip_openings: Whole = Field(0, ge=0, le=_INT32)
    opening_plies: Whole | None = Field(None, ge=0, le=_INT32)
    adjudicate: AdjudicateTable = AdjudicateTable()
    seed: Whole = 1
    chance_seed: Annotated[Scalar, AfterValidator(_secret)] | None = None
    concurrency: Whole | None = Field(None, ge=1, le=1024)
    cores: Whole | None = Field(None, ge=1, le=1024)
    pin: bool = False
    ponder: bool = False
    reference_speed: Number | None = Field(None, gt=0, le=1_000_000)
    on_broken: Annotated[Literal["stop", "skip"], BeforeValidator(_folded)] = "stop"
    listen: Annotated[Address, PlainValidator(lambda value: Address.parse(_scalar(value)))] = (
        Address("127.0.0.1", 7337)
    )
    tls_cert: Text | None = None
    tls_key: Text | None = None
    sprt: SprtTable | None = None
    entrants: Text | None = None
    qualify: QualifyTable | None = None
    bots: list[Any] = Field([])
    """Each is checked by itself as a `BotTable`, like the rows of a roster."""


def format_keys() -> dict[str, str]:
    """Each key that belongs to a format, with the name of a format that has it."""
    return {key: name for name, kind in FORMATS.items() for key in kind.keys.model_fields}


def event_keys() -> list[str]:
    """Every key that may stand at the top of an event file."""
    return [*EventTable.model_fields, *format_keys()]
