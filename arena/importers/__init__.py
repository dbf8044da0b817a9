"""Reads results from CSV, PGN and JSONL files, ours or anyone's, to rate them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path

from arena.errors import BadInput
from arena.importers.formats import read_csv, read_json
from arena.importers.games import Collector, Entry, LeftOut, Lines, PlainGames
from arena.importers.pgn import read_pgn
from arena.storage.folder import GAMES
from arena.storage.store import stored_amendments
from arena.text import lines_in, read_blocks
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
                    if isinstance(fields, PlainGames):
                        where += " or later"
                        collector.add_plain(fields, source=number)
                    elif isinstance(fields, LeftOut):
                        collector.leave_out(fields)
                    else:
                        collector.add(fields, source=number)
            elif isinstance(source, Mapping):
                collector.add(source, source=-1)  # one source, so that a pair's two games meet
            elif len(source) == 3:
                collector.add(dict(zip(("first", "second", "result"), source, strict=True)), number)
            else:
                raise ValueError("give the first player, the second and the result")
        except ValueError as error:
            raise BadInput(f"{where}: {error}") from None
    collector.finish()
    return collector


def _amended(entries: Iterator[Entry], source: Path) -> Iterator[Entry]:
    """A folder's games are those of its standings."""
    amendments = stored_amendments(source)
    for line, fields in entries:
        if not amendments.made or isinstance(fields, PlainGames | LeftOut):
            yield line, fields
        elif amendments.counts(*(names := [str(fields.get(seat)) for seat in SEATS])):
            yield (
                line,
                {**fields, **dict(zip(SEATS, map(amendments.present_name, names), strict=True))},
            )


def _entries(path: Path) -> Iterator[Entry]:
    """The content decides the format, since endings lie."""
    blocks = read_blocks(path)
    first = list(islice(blocks, 1))
    blocks = chain(first, blocks)
    start = list(islice((line for line in _unfenced(iter(first)) if line[1].strip()), 200))
    if not start:
        raise BadInput(f"{path} is empty")
    texts = [text.strip() for _, text in start]
    if re.search(r'(^|\})\s*\[\s*\w+\s*"', "\n".join(text[:1000] for text in texts), re.M):
        return read_pgn(path, blocks)
    lines = chain(start, dropwhile(lambda line: line[0] <= start[-1][0], _unfenced(blocks)))
    if any(re.match(r'\[?\s*\{\s*("|$)|\[\]?$', text) for text in texts[:3]):
        return read_json(path, lines)
    return read_csv(path, lines)


def _unfenced(blocks: Lines) -> Lines:
    return (line for line in lines_in(blocks) if not line[1].startswith("```"))
