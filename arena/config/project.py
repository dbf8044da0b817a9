"""A project's arena.toml: the usual settings of its matches, tunings and self-play."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from pydantic import create_model

from arena.config.arguments import Playing
from arena.config.entrants import is_url, resolve
from arena.config.schema import AdjudicateTable, BotTable, EventTable, Seconds
from arena.config.tables import Mistakes, check_table, refusal
from arena.config.toml import parse_toml
from arena.model.table import BaseTable, Text
from arena.storage.store import NAME
from arena.text import read_text
from referee.games.files import is_file

FILE = "arena.toml"

_BUDGET = {"time", "nodes", "depth"}
_BOOK = {"openings", "shuffle_openings", "opening_plies"}
_REPLACES = {
    **dict.fromkeys(_BUDGET, _BUDGET),
    "openings": {"opening_moves"},
    "opening_moves": _BOOK,
    "resign": {"resign_one_sided"},
}
"""For each flag, the other keys of the file that it takes the place of."""


class _OwnKeys(BaseTable):
    """The keys that the top of an event file lacks, or that mean something else there."""

    to: Text | None = None
    repo: Text | None = None
    build: Text | None = None
    build_timeout: Seconds | None = None
    run: Text | None = None


_EVENT_KEYS = {*Playing.__optional_keys__, "adjudicate"} & EventTable.model_fields.keys()
_FIELDS = {key: each for key, each in EventTable.model_fields.items() if key in _EVENT_KEYS}
_FIELDS["params"] = BotTable.model_fields["params"]
_SHARED: dict[str, Any] = {
    key: (each.rebuild_annotation(), None if each.is_required() else each.default)
    for key, each in _FIELDS.items()
    if key not in _OwnKeys.model_fields
}
_ProjectTable = create_model("ProjectTable", __base__=_OwnKeys, **_SHARED)


@dataclass(frozen=True)
class Project:
    path: Path | None = None
    """None if there is no file."""
    usual: Mapping[str, Any] = field(default_factory=dict)
    """Its settings, as `Playing` has them."""
    to: str | None = None
    """The address of the project's queue."""

    def beneath(self, flags: Playing, *, takes_clock: bool = True) -> Playing:
        """The flags, with the file's settings wherever they leave one open."""
        given: dict[str, Any] = {
            key: value
            for key, value in flags.items()
            if value is not None and value is not False and value != {}
        }
        unused = {other for key in given for other in _REPLACES.get(key, ())}
        if "game" in given and given["game"].lower() != self.usual.get("game", "quadrex"):
            unused |= {"options", *_BOOK}
        if not takes_clock and (self.usual.get("time") != "none"):
            unused.add("time")
        usual = {key: value for key, value in self.usual.items() if key not in unused}
        tables = {
            key: {**usual[key], **given[key]}
            for key in {"options", "param"} & usual.keys() & given.keys()
        }
        taken = dict.fromkeys(usual.keys() - given.keys(), self.path)
        return cast(Playing, {**flags, **usual, **given, **tables, "from_file": taken})


def find_project(start: Path) -> Project:
    """The nearest file from `start` up to the top of its repository. Raises BadInput."""
    for path in (folder / FILE for folder in _folders(start.absolute())):
        if os.path.lexists(path):
            document = parse_toml(read_text(path, 1), path)
            if {"bots", "entrants"}.isdisjoint(map(str.lower, document)):  # or it is an event file
                return project_of(document, path, path.parent)
    return Project()


def _folders(start: Path) -> list[Path]:
    """Outside a repository, the folders above may be anyone's, and the file can name a command."""
    folders = [start, *start.parents]
    top = next((at for at, each in enumerate(folders) if os.path.exists(each / ".git")), 0)
    return folders[: top + 1]


def project_of(document: Mapping[str, Any], path: Path, folder: Path) -> Project:
    """Its relative paths start from `folder`. Raises BadInput."""
    mistakes: Mistakes = []
    table, _ = check_table(_ProjectTable, document, mistakes)
    usual = {key: getattr(table, key) for key in table.model_fields_set}
    if not mistakes and "adjudicate" in usual:
        usual |= dict(_as_flags(usual.pop("adjudicate"), mistakes))
    if mistakes:
        raise refusal(path, mistakes)
    if "params" in usual:
        usual["param"] = usual.pop("params")
    if "time" in usual:
        usual["time"] = usual["time"].text
    if "openings" in usual and not usual["openings"].lower().startswith("sample:"):
        usual["openings"] = resolve(folder, usual["openings"])
    if is_file(usual.get("game", "")):
        if (folder / NAME).exists():  # which someone may have handed over, with this file in it
            raise refusal(path, [("game", "a folder of results cannot name a game file to run")])
        usual["game"] = resolve(folder, usual["game"])
    if "repo" in usual and not is_url(usual["repo"]):
        usual["repo"] = resolve(folder, usual["repo"])
    to = usual.pop("to", None)
    return Project(path, usual, to)


def _as_flags(table: AdjudicateTable, mistakes: Mistakes) -> Iterator[tuple[str, object]]:
    resign, draw = table.resign, table.draw
    without_flags = {
        "resign.any_sign": resign and resign.any_sign,
        "draw.from_move_one": draw and draw.from_move_one,
        "max_moves_after_opening": table.max_moves_after_opening,
    }
    words = "is only for an event file"
    mistakes += [(f"adjudicate.{key}", words) for key, value in without_flags.items() if value]
    if resign:
        yield "resign", (resign.score, resign.moves)
        yield "resign_one_sided", bool(resign.one_sided)
    if draw:
        yield "draw", (draw.score, draw.moves, draw.after)
    if table.max_moves:
        yield "max_moves", table.max_moves
