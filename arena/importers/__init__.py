"""Reads results from CSV, PGN and JSONL files, ours or anyone's, to rate them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from arena.errors import BadInput
from arena.importers.formats import read_csv, read_json
from arena.importers.games import Collector, Entry
from arena.importers.pgn import read_pgn
from arena.storage.folder import GAMES
from arena.storage.store import stored_amendments
from arena.text import read_lines
from referee.games.interface import SEATS

Source = Path | Mapping[str, object] | Sequence[object]
"""A file or a folder of results; or one game, as its fields or as first, second and result."""


def read_results(sources: Iterable[Source]) -> Collector:
    collector = Collector()
    for number, source in enumerate(sources):
        where = f"game {number + 1}"
        try:
            if isinstance(source, Path):
                path = source / GAMES if source.is_dir() else source
                for line, fields in _amended(_entries(path), source):
                    where = f"{path}, line {line}"
                    collector.add(fields, source=number)
            elif isinstance(source, Mapping):
                collector.add(source, source=-1)  # one source, so that a pair's two games meet
            elif len(source) == 3:
                collector.add(dict(zip(("first", "second", "result"), source, strict=True)), number)
            else:
                raise ValueError("give the first player, the second and the result")
        except ValueError as error:
            raise BadInput(f"{where}: {error}") from None
    return collector


def _amended(entries: Iterator[Entry], source: Path) -> Iterator[Entry]:
    """A folder's games are those of its standings."""
    amendments = stored_amendments(source)
    for line, fields in entries:
        if not amendments.made:
            yield line, fields
        elif amendments.counts(*(names := [str(fields.get(seat)) for seat in SEATS])):
            yield (
                line,
                {**fields, **dict(zip(SEATS, map(amendments.present_name, names), strict=True))},
            )


def _entries(path: Path) -> Iterator[Entry]:
    """The content decides the format, since endings lie."""
    lines = (line for line in read_lines(path) if not line[1].startswith("```"))
    start = list(islice((line for line in lines if line[1].strip()), 200))
    if not start:
        raise BadInput(f"{path} is empty")
    texts = [text.strip() for _, text in start]
    reader = read_csv
    if re.search(r'(^|\})\s*\[\s*\w+\s*"', "\n".join(text[:1000] for text in texts), re.M):
        reader = read_pgn
    elif any(re.match(r'\[?\s*\{\s*("|$)|\[\]?$', text) for text in texts[:3]):
        reader = read_json
    yield from reader(path, chain(start, lines))
