"""Reads CSV and JSON: a file's numbered lines become games' fields. Raises BadInput."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from arena.errors import BadInput
from arena.importers.games import Entry, Lines, result_named
from arena.model.record import check_version
from arena.text import MAX_LINE

_NEEDED = ("first", "second", "result")
FIELDS = {
    **dict.fromkeys(["first", "white", "player1", "bot1", "firstplayer"], "first"),
    **dict.fromkeys(["second", "black", "player2", "bot2", "secondplayer"], "second"),
    **dict.fromkeys(["result", "outcome"], "result"),
    **dict.fromkeys(["reason", "termination"], "reason"),
    **{name: name for name in ("pair", "id", "moves", "programs", "commits")},
    "gameid": "id",
    "chancekey": "chance_key",
    "lasttry": "last_try",
    "startedat": "started_at",
}
_DELIMITERS = ",;\t|"
_GUARDED = re.compile(r"'+[=+\-@]")


def read_csv(path: Path, lines: Lines) -> Iterator[Entry]:
    csv.field_size_limit(MAX_LINE)
    start = list(islice(lines, 20))
    try:
        skip, delimiter, width, columns = _layout(path, [text for _, text in start])
        at = 0

        def texts() -> Iterator[str]:
            nonlocal at
            for at, text in chain(start[skip:], lines):  # noqa: B007 - read by the loop below
                yield text

        for row in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True, strict=True):
            fields = {name: row[index] for name, index in columns.items() if index < len(row)}
            if (
                not "".join(row).strip(" \xa0-:")
                or field_named(fields.get("result", "")) == "result"
            ):
                continue  # an empty row, a table's rule, or the header of a joined file
            if row[0].startswith("#") and not result_named(fields.get("result", "")):
                continue
            if "".join(row[width:]).strip():
                raise BadInput(
                    f"{path}, line {at}: more cells than columns; "
                    f"put quotes round a name or a result that holds {delimiter!r}"
                )
            for seat in ("first", "second"):
                if _GUARDED.match(fields.get(seat, "")):  # as our own export writes a formula
                    fields[seat] = fields[seat][1:]
            yield at, fields
    except csv.Error as error:
        raise BadInput(f"{path} is not a readable table: {error}") from None


def read_json(path: Path, lines: Lines) -> Iterator[Entry]:
    """An object a line, or one array of objects."""
    for at, line in lines:
        text = line.strip().removeprefix("\ufeff").removesuffix(",")
        if not text or text.startswith(("#", "//")):
            continue
        is_array = text.startswith("[")
        if is_array:
            text = _whole(path, chain([line], (rest for _, rest in lines)))
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path}, line {at}: not one JSON object: {error}") from None
        for each in parsed if is_array else [parsed]:
            if not isinstance(each, dict):
                raise BadInput(f"{path}, line {at}: not a JSON object")
            check_version(each.get("format_version"))
            fields = {field_named(key): value for key, value in each.items()}
            yield at, {**fields, "moves": _move_texts(fields.get("moves"))}


@lru_cache(maxsize=256)
def field_named(heading: str) -> str:
    return FIELDS.get(re.sub(r"[\W_]", "", heading.lower()), "")


def _layout(path: Path, start: list[str]) -> tuple[int, str, int, dict[str, int]]:
    """How many lines precede the games, the delimiter, the width, and each field's column."""
    for skip, line in enumerate(start):
        for delimiter in _DELIMITERS:
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [field_named(cell) for cell in row]
            if set(_NEEDED) <= set(names):
                if twice := [name for name in _NEEDED if names.count(name) > 1]:
                    raise BadInput(f"{path} has more than one column for {twice[0]}")
                columns = {name: names.index(name) for name in names if name}
                return skip + 1, delimiter, len(row), columns
            if skip == 0 and len(row) == 3 and result_named(row[2]):
                return 0, delimiter, 3, {name: index for index, name in enumerate(_NEEDED)}
    raise BadInput(
        f"{path} is no PGN or JSONL, and its first 20 lines hold no CSV header with the columns "
        f"first, second and result. It starts: {start[0].strip()[:60]!r}"
    )


def _move_texts(moves: object) -> str:
    if not isinstance(moves, list):
        return ""
    return " ".join([str(move.get("text") if isinstance(move, dict) else move) for move in moves])


def _whole(path: Path, lines: Iterable[str]) -> str:
    pieces, size = [], 0
    for line in lines:
        pieces.append(line)
        if (size := size + len(line)) > MAX_LINE:
            raise BadInput(f"{path}: a JSON array may be 64 MiB; write an object a line")
    return "".join(pieces)
