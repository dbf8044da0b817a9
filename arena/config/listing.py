"""Who `entrants` lists: the rows of a roster as a spreadsheet saves it, or a folder's sources."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from arena.config.files import is_clutter
from arena.errors import BadInput
from arena.storage.store import NAME as STORE
from arena.text import decoded, read_text

_NEEDED = ("name", "source")
_DELIMITERS = ",;\t|"
_ARCHIVE = re.compile(r"(.+?)(?:\.(?:zip|rar|7z|tar|tgz|gz|bz2|xz))+", re.IGNORECASE | re.DOTALL)
"""An archive that is not a zip still gets a row, so that its author is told why it fails."""
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers", ".zip")


class Listed(NamedTuple):
    where: str
    """Where the bot is listed, for messages."""
    table: dict[str, object]
    """The bot's keys, as a [[bots]] table would have them."""
    columns: dict[str, str]
    """The roster's other cells, by their headings."""


class Listing(NamedTuple):
    bots: list[Listed]
    passed_over: list[str]
    """The files of a folder that are not sources."""


def read_listing(path: Path) -> Listing:
    """Raises BadInput."""
    return _folder(path) if os.path.isdir(path) else Listing(_roster(path), [])


def _folder(folder: Path) -> Listing:
    listing = Listing([], [])
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise BadInput(f"cannot read {folder}: {error.strerror}") from None
    for path in paths:
        if path.name.startswith(".") or is_clutter(path.name) or os.path.exists(path / STORE):
            continue
        name = unicodedata.normalize("NFC", decoded(os.fsencode(path.name)))
        archive = _ARCHIVE.fullmatch(name)
        if archive or os.path.isdir(path):
            table: dict[str, object] = {"name": archive[1] if archive else name, "source": path}
            listing.bots.append(Listed(f"{folder.name}/{name}", table, {}))
        else:
            listing.passed_over.append(name)
    return listing


def read_names(path: Path) -> list[Listed]:
    """A roster that needs no sources. Raises BadInput."""
    return _roster(path, ("name",))


def _roster(path: Path, needed: Sequence[str] = _NEEDED) -> list[Listed]:
    if path.suffix.lower() in _WORKBOOKS:
        raise BadInput(f"{path.name} must be a roster that is saved as CSV, or a folder")
    header, rows = _table(read_text(path, 8), path.name, needed)
    headings = [cell.lower() if cell.lower() in _NEEDED else cell for cell in header]
    if twice := [each for each in headings if each and headings.count(each) > 1]:
        raise BadInput(f"{path.name} has two columns named {twice[0][:60]!r}")
    listed = []
    for line, row in rows:
        where = f"{path.name}, line {line}"
        if any(row[len(headings) :]):
            raise BadInput(f"{where} has more cells than the header; put quotes around a comma")
        row += [""] * len(headings)
        cells = {
            heading or f"column {place + 1}": row[place]
            for place, heading in enumerate(headings)
            if heading or row[place]
        }
        name, source = cells.pop("name"), cells.pop("source", "").replace("\\", "/")
        table: dict[str, object] = {"name": name, "source": source and path.parent / source}
        listed.append(Listed(where, table, cells))
    return listed


def _table(
    text: str, name: str, needed: Sequence[str]
) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, and each row below it with its line. A title may stand above the header."""
    columns = "column" if len(needed) == 1 else "columns"
    problem = f"{name} needs a header with the {columns} {' and '.join(needed)}"
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        header, rows, line = None, [], 1
        try:
            for cells in reader:
                row = [cell.replace("\xa0", " ").strip() for cell in cells]
                if header is None and {cell.lower() for cell in row}.issuperset(needed):
                    header = row
                elif header and any(row) and row != header:
                    if "\n" in cells[-1] and text.count('"') % 2:  # it has swallowed the rest
                        raise BadInput(f"{name}, line {line}: a quote is not closed")
                    rows.append((line, row))
                line = reader.line_num + 1
        except csv.Error as error:
            problem = f"{name}, line {line}: {error}"
            continue
        if header:
            return header, rows
    raise BadInput(problem)
