"""Follows a program to its other files: imports, the commands of a wrapper, and shared libraries.

It only reads, so it misses a file whose name is computed while the bot runs.
"""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, pairwise, product
from pathlib import Path
from typing import NamedTuple

import referee

_MAX_READ = 1 << 20
_MAX_FILES = 2000
_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts")
_CODE = (".py", ".sh", ".jar", ".rb", ".lua", ".pl", ".so", *_JAVASCRIPT)
_SYSTEM = ("/bin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64")
_SDK = os.path.dirname(referee.__file__)


class _Found(NamedTuple):
    path: Path
    roots: tuple[Path, ...]
    """The folders in which its imports and libraries are looked for."""


def code_of(
    command: Sequence[str], named: Iterable[Path], cwd: Path, env: Mapping[str, str]
) -> list[Path]:
    """The files of code that a command leads to, besides those that it names."""
    listed = (env.get(name, "").split(os.pathsep) for name in ("PYTHONPATH", "LD_LIBRARY_PATH"))
    roots = _folders(["src", *(each for paths in listed for each in paths if each)], [cwd])
    first = dict.fromkeys(named)
    found = [_Found(path, (path.parent, *roots)) for path in first]
    found += _in_words(" ".join(command[1:]), [cwd], roots)
    seen = set[Path]()
    for each in found:  # the list grows as it is read
        if each.path not in seen and len(seen) < _MAX_FILES:
            seen.add(each.path)
            found += _used_by(each, cwd)
    return sorted(seen - first.keys())


def _used_by(found: _Found, cwd: Path) -> list[_Found]:
    path, roots = found
    with suppress(OSError, SyntaxError, ValueError, RecursionError), open(path, "rb") as file:
        data = file.read(_MAX_READ)
        shebang = data.partition(b"\n")[0] if data.startswith(b"#!") else b""
        if data.startswith(b"\x7fELF"):
            return list(_libraries(data, [*roots, cwd]))
        if path.suffix == ".py":
            return list(_imported(data, found, cwd))
        if b"python" in shebang:  # pip writes such a script for a package that is being edited
            return list(_imported(data, _Found(path, (*roots, cwd)), cwd))
        if shebang or path.suffix in (".sh", *_JAVASCRIPT):
            text = re.sub(r"(?m)^\s*#.*", "", os.fsdecode(data))
            return list(_in_words(text, [cwd, path.parent], roots))
    return []


def _in_words(text: str, homes: Sequence[Path], roots: Sequence[Path]) -> Iterator[_Found]:
    """The programs that a command or a script mentions by their paths."""
    # A path that starts with a variable, as in "$HERE/engine", is tried from each folder.
    words = re.findall(r"[\w./+-]+", re.sub(r"(\$\w+|[)}])\"?/", " ./", text))
    after = list(pairwise(words))
    homes = [*homes, *_folders([word for flag, word in after if flag == "cd"], homes)]
    roots = [*roots, *_folders([word for flag, word in after if flag.endswith("PATH")], homes)]
    for flag, word in after:
        if flag == "-m":
            yield from _module(f"{word}.__main__", (*homes, *roots))
        elif flag in ("-cp", "-classpath"):
            for folder in _folders([word], homes):
                yield from (_Found(p, ()) for p in islice(folder.rglob("*.class"), _MAX_FILES))
    for home, word in product(homes, dict.fromkeys(words)):
        endings = ["", "/__main__.py"] if word.strip("./") else []
        if word.startswith(("./", "../")):
            endings += [*_JAVASCRIPT, "/index.js"]
        for path in (Path(os.path.normpath(f"{home / word}{each}")) for each in endings):
            is_code = path.suffix in _CODE or ("/" in word and os.access(path, os.X_OK))
            if is_code and _is_own_file(path):
                yield _Found(path, (path.parent, *roots))


def _imported(data: bytes, script: _Found, cwd: Path) -> Iterator[_Found]:
    path, roots = script
    with warnings.catch_warnings(action="ignore"):  # the bot's own Python gives those
        nodes = list(ast.walk(ast.parse(data)))
    if b"sys.path" in data:  # any folder that it names may be one that it adds
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
        names = [".", *(each for text in texts for each in (text, text.lstrip("/")))]
        roots = (*roots, *_folders(names, [path.parent, path.parent.parent, cwd]))
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module(alias.name, roots)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(path.parents):
            starts = [path.parents[node.level - 1]] if node.level else None
            for alias in node.names:
                yield from _module(f"{node.module or ''}.{alias.name}", roots, starts)


def _module(
    name: str, roots: Sequence[Path], starts: Sequence[Path] | None = None
) -> Iterator[_Found]:
    """The files that importing it runs, with those of the packages above it."""
    for folder in starts or roots:
        for part in filter(str.isidentifier, name.split(".")):
            paths = [
                folder / f"{part}.py",
                folder / part / "__init__.py",
                *folder.glob(f"{part}.*so"),
            ]
            yield from (_Found(path, tuple(roots)) for path in paths if _is_own_file(path))
            folder /= part


def _libraries(data: bytes, roots: Sequence[Path]) -> Iterator[_Found]:
    """A program names its libraries near its start. ldd might run a stranger's code."""
    folders = _folders([".", "lib", "../lib"], roots)
    for name, folder in product({*re.findall(rb"lib[\w+-]+\.so[.0-9]*", data)}, folders):
        if _is_own_file(path := folder / os.fsdecode(name)):
            yield _Found(path, tuple(roots))


def _folders(names: Iterable[str], homes: Sequence[Path]) -> list[Path]:
    paths = (Path(os.path.normpath(home / name)) for name, home in product(names, homes))
    return list(dict.fromkeys(filter(os.path.isdir, paths)))


def _is_own_file(path: Path) -> bool:
    is_shared = "site-packages" in path.parts or any(map(path.is_relative_to, (*_SYSTEM, _SDK)))
    return os.path.isfile(path) and not is_shared
