"""Follows a script to the other files of its program: Python's imports, and a wrapper's commands.

It only reads, so it misses a module whose name is computed while the bot runs.
"""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_MAX_SCRIPT = 1 << 20
_MAX_FILES = 2000
_CODE = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".jar", ".rb", ".lua", ".pl", ".so")


def code_of(command: Sequence[str], named: Iterable[Path], cwd: Path) -> list[Path]:
    """The files of code that a command leads to, besides those that it names."""
    first = dict.fromkeys(named)
    found = [(path, path.parent) for path in first] + list(_in_words(command[1:], [cwd]))
    seen = set[Path]()
    for path, root in found:  # the list grows as it is read
        if path not in seen and len(seen) < _MAX_FILES:
            seen.add(path)
            found += _used_by(path, root, cwd)
    return sorted(seen - first.keys())


def _used_by(path: Path, root: Path, cwd: Path) -> list[tuple[Path, Path]]:
    """Each file comes with the folder from which its own imports start."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        if path.is_file() and path.stat().st_size < _MAX_SCRIPT:
            data = path.read_bytes()
            shebang = data.partition(b"\n")[0] if data.startswith(b"#!") else b""
            if path.suffix == ".py" or b"python" in shebang:
                return [(each, root) for each in _imported(data, path, root)]
            if shebang or path.suffix in (".sh", ".js", ".mjs", ".cjs", ".ts"):
                text = re.sub(r"(?m)^\s*#.*", "", os.fsdecode(data))
                return list(_in_words([text], [cwd, path.parent]))
    return []


def _in_words(texts: Sequence[str], folders: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    """The programs that a shell command or a script mentions by their paths."""
    text = " ".join(texts)
    for module in re.findall(r"(?<!\S)-m ([\w.]+)", text):
        yield from ((each, folders[0]) for each in _module(folders[0], f"{module}.__main__"))
    # A path that starts with a variable, as in "$HERE/engine", is tried from each folder.
    for word in dict.fromkeys(re.findall(r"[\w./+-]+", re.sub(r"(\$\w+|[)}])\"?/", " ./", text))):
        for path in (Path(os.path.normpath(folder / word)) for folder in folders):
            is_system = path.is_relative_to("/usr") or path.is_relative_to("/bin")
            is_code = path.suffix in _CODE or ("/" in word and os.access(path, os.X_OK))
            if is_code and not is_system and os.path.isfile(path):
                yield path, path.parent


def _imported(data: bytes, path: Path, root: Path) -> Iterator[Path]:
    with warnings.catch_warnings(action="ignore"):  # the bot's own Python gives those
        tree = ast.parse(data)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module(root, alias.name)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(path.parents):
            start = path.parents[node.level - 1] if node.level else root
            for alias in node.names:
                yield from _module(start, f"{node.module or ''}.{alias.name}")


def _module(folder: Path, name: str) -> Iterator[Path]:
    """The files that importing it runs, with those of the packages above it."""
    for part in filter(None, name.split(".")):
        yield from filter(os.path.isfile, (folder / f"{part}.py", folder / part / "__init__.py"))
        if part.isidentifier():
            yield from folder.glob(f"{part}.*so")
        folder /= part
