"""Which of the files in a bot's folder are the bot's."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

_CLUTTER = re.compile(r"__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.git|\.venv|__pycache__")


def is_clutter(name: str) -> bool:
    """What systems and tools leave in a folder, and is no part of a bot."""
    return bool(_CLUTTER.fullmatch(name))


def matching_files(folder: Path, pattern: str) -> Iterator[str]:
    """The files that a glob names, and those in the folders that it names."""
    for name in glob.iglob(os.path.expanduser(pattern), root_dir=folder, recursive=True):
        inside = glob.iglob(f"{glob.escape(name)}/**", root_dir=folder, recursive=True)
        for each in inside if os.path.isdir(folder / name) else [name]:
            if os.path.isfile(folder / each) and "__pycache__" not in each:
                yield os.path.normpath(each)
