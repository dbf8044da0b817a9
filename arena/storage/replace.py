"""Writes a file in one step."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Readers see the old file or the new one, never a part."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        with open(path, "w", encoding="utf-8") as file:
            yield file
        return
    with drafting(path) as draft, open(draft, "w", encoding="utf-8") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A path to write to, which then takes the file's place."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    try:
        yield draft
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
