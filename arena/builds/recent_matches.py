"""The cache's copies of the latest matches that had no --out, whose reports point to games."""

from pathlib import Path
from tempfile import TemporaryDirectory

from arena.builds.cache import cache_folder, remove
from arena.storage.store import NAME, Store

_MOST = 10


def keep_copy(store: Store, name: str) -> Path:
    """Returns the copy's folder, and deletes the oldest copies. Raises OSError or an ArenaError."""
    (home := cache_folder() / "matches").mkdir(0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=home) as draft:
        store.copy_to(Path(draft))
        (home / name).mkdir(exist_ok=True)
        Path(draft, NAME).replace(home / name / NAME)
    for old in sorted(home.iterdir(), key=lambda each: each.stat().st_mtime)[:-_MOST]:
        remove(old)
    return home / name
