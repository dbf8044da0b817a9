"""The base of every table that users write in TOML, and the kinds of value that tables share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from referee.games.interface import as_text

Mistakes = list[tuple[str, str]]
"""Each is a key and what is wrong with it."""


class BaseTable(BaseModel):
    # Assignments are validated so that `check_table` can keep the sound keys of an unsound table.
    model_config = ConfigDict(extra="forbid", validate_assignment=True)


def without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {as_text(value)}")
    return value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(_number)]
Whole = Annotated[int, BeforeValidator(_number)]
Text = Annotated[str, AfterValidator(without_nul)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]
"""A list of texts, or one text alone."""
