"""Says which parts of a source make it large."""

from collections import Counter
from collections.abc import Iterable

_NAMED = 5
_NEGLIGIBLE = 0.02
"""The share of the whole below which a part is not worth naming."""
_DEEPEST = 20


def largest_parts(files: Iterable[tuple[str, int]]) -> str:
    """Each file's path comes with its size in bytes. The words are empty if there is no file."""
    split = [(path.split("/", _DEEPEST), size) for path, size in files]
    for depth in range(_DEEPEST + 1):  # people zip a folder as often as its files
        sizes = Counter[str]()
        for parts, size in split:
            sizes[parts[depth] + ("/" if parts[depth + 1 :] else "")] += size
        if len(sizes) != 1 or not next(iter(sizes)).endswith("/"):
            break
    largest = (each for each in sizes.most_common(_NAMED) if each[1] >= _NEGLIGIBLE * sizes.total())
    return ", ".join(f"{name[-100:]} ({in_mib(size)})" for name, size in largest)


def in_mib(size: int) -> str:
    """Rounded up, so that what is over a limit never seems to be within it."""
    return f"{-(-10 * size // 2**20) / 10:,.1f} MiB"
