"""Checks one TOML table against its schema, and puts the mistakes in words."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from referee.games.interface import suggest

T = TypeVar("T", bound=BaseModel)
Mistakes = list[tuple[str, str]]
"""Each is a key and what is wrong with it."""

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
    "list_type": "must be a list",
    "greater_than": "must be more than {gt:g}",
    "greater_than_equal": "must be at least {ge:,.0f}",
    "less_than_equal": "must be at most {le:,.0f}",
}


def check_table(
    schema: type[T], table: Mapping[str, Any], mistakes: Mistakes
) -> tuple[T, set[str]]:
    """Adds (key, words) to `mistakes`. Returns what was sound, and the keys that were not.

    A key that was not sound has its default, or is absent if it has none. So the caller can go
    on to check whatever does not depend on it.
    """
    folded: dict[str, Any] = {}
    for key, value in table.items():
        if (name := key.lower()) in folded:
            mistakes.append((key, "is given twice"))
        folded[name] = value
    unsound: set[str] = set()
    try:
        return schema.model_validate(folded), unsound
    except ValidationError as error:
        for problem in error.errors():
            key = ".".join(str(part) for part in problem["loc"] if part != "[key]")
            unsound.add(str(problem["loc"][0]))
            mistakes.append((key, _in_words(schema, key, problem)))
    sound = schema.model_construct()
    for key in folded.keys() - unsound:
        schema.__pydantic_validator__.validate_assignment(sound, key, folded[key])
    return sound, unsound


def _in_words(schema: type[BaseModel], key: str, problem: Mapping[str, Any]) -> str:
    kind, context = problem["type"], problem.get("ctx", {})
    shown = repr(problem["input"])[:60]
    if kind == "extra_forbidden":
        return f"unknown key; {suggest(key, schema.model_fields)}"
    if kind == "missing":
        return "is required"
    if kind == "value_error":
        return str(context["error"])
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return f"cannot be {shown}; {suggest(str(problem['input']), choices)}"
    words = _WORDS[kind].format(**context) if kind in _WORDS else problem["msg"]
    return f"{words}, not {shown}"
