"""Reads results from CSV, PGN and JSONL files, ours or anyone's, to rate them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from arena.errors import BadInput
from arena.importers.formats import read_csv, read_json, read_pgn
from arena.importers.games import Collector, Entry
from arena.storage.folder import GAMES
from arena.text import read_lines


def read_results(paths: Sequence[Path]) -> Collector:
    collector = Collector()
    for number, path in enumerate(paths):
        path = path / GAMES if path.is_dir() else path
        for line, fields in _entries(path):
            try:
                collector.add(fields, source=number)
            except ValueError as error:
                raise BadInput(f"{path}, line {line}: {error}") from None
    return collector


def _entries(path: Path) -> Iterator[Entry]:
    """The content decides the format, since endings lie."""
    lines = (line for line in read_lines(path) if not line[1].startswith("```"))
    start = list(islice((line for line in lines if line[1].strip()), 20))
    if not start:
        raise BadInput(f"{path} is empty")
    texts = [text.strip() for _, text in start]
    reader = read_csv
    if any(re.match(r'\[\w+\s+"', text) for text in texts):
        reader = read_pgn
    elif any(re.match(r'\[?\s*\{\s*("|$)|\[\]?$', text) for text in texts[:3]):
        reader = read_json
    yield from reader(path, chain(start, lines))
