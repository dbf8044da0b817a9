"""Checks one TOML table against its schema, and puts the mistakes in words."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from arena.errors import BadInput
from arena.model.table import BaseTable
from arena.model.table import Mistakes as Mistakes
from referee.games.interface import suggest

T = TypeVar("T", bound=BaseTable)

_WORDS = {
    "int_type": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "float_type": "must be a number",
    "float_parsing": "must be a number",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "string_type": "must be a text in quotes",
    "dict_type": "must be a table, such as {{ key = 1 }}",
    "model_type": "must be a table, such as {{ key = 1 }}",
    "list_type": "must be a list",
    "greater_than": "must be more than {gt:g}",
    "greater_than_equal": "must be at least {ge:,.0f}",
    "less_than_equal": "must be at most {le:,.0f}",
}


def check_table(
    schema: type[T], table: Mapping[str, Any], mistakes: Mistakes, others: Collection[str] = ()
) -> tuple[T, set[str]]:
    """Adds (key, words) to `mistakes`. Returns what was sound, and the keys that were not.

    A key that was not sound has its default, or is absent if it has none. A nested table that was
    not sound is present but empty. So the caller can go on to check whatever does not depend on it.
    `others` are keys of the same table that another schema checks.
    """
    own = {key: value for key, value in table.items() if key.lower() not in others}
    folded = _in_lower_case(schema, own, "", mistakes)
    unsound: set[str] = set()
    try:
        return schema.model_validate(folded), unsound
    except ValidationError as error:
        for problem in error.errors():
            key = ".".join(str(part) for part in problem["loc"] if part != "[key]")
            unsound.add(str(problem["loc"][0]))
            mistakes.append((key, _in_words(schema, others, problem)))
    tables = (key for key in unsound if isinstance(folded.get(key), dict))
    empty = {key: inner.model_construct() for key in tables if (inner := _nested(schema, key))}
    sound = schema.model_construct().model_copy(update=empty)
    for key in folded.keys() - unsound:
        setattr(sound, key, folded[key])
    return sound, unsound


def refusal(path: Path, mistakes: Mistakes) -> BadInput:
    return BadInput("\n".join(f"{path}: {key[:140]}: {words}" for key, words in mistakes))


def _nested(schema: type[BaseTable], key: str) -> type[BaseTable] | None:
    """The schema of the table that this key holds, if it holds one."""
    annotation = schema.model_fields[key].annotation if key in schema.model_fields else None
    options = get_args(annotation) or [annotation]
    return next((each for each in options if type(each) is type(BaseTable)), None)


def _in_lower_case(
    schema: type[BaseTable], table: Mapping[str, Any], prefix: str, mistakes: Mistakes
) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for key, value in table.items():
        if (name := key.lower()) in folded:
            mistakes.append((prefix + key, "is given twice"))
        if isinstance(value, dict) and (inner := _nested(schema, name)):
            value = _in_lower_case(inner, value, f"{prefix}{name}.", mistakes)
        folded[name] = value
    return folded


def _in_words(schema: type[BaseTable], others: Collection[str], problem: Mapping[str, Any]) -> str:
    kind, context = problem["type"], problem.get("ctx", {})
    shown = repr(problem["input"])[:60]
    if kind == "extra_forbidden":
        *outer_keys, key = problem["loc"]
        for outer in outer_keys:
            schema, others = _nested(schema, outer) or schema, ()
        return f"unknown key; {suggest(key, [*schema.model_fields, *others])}"
    if kind == "missing":
        return "is required"
    if kind == "value_error":
        return str(context["error"])
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return f"cannot be {shown}; {suggest(str(problem['input']), choices)}"
    words = _WORDS[kind].format(**context) if kind in _WORDS else problem["msg"]
    return f"{words}, not {shown}"
