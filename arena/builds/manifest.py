"""The bot.toml of a source or a commit: how the bot is built and run."""

from pathlib import Path

from arena.builds.contents import MANIFEST, BadSource
from arena.config.samples import SAMPLES
from arena.config.schema import ManifestTable
from arena.config.tables import Mistakes, check_table
from arena.config.toml import parse_toml
from arena.errors import BadInput
from arena.text import decoded


def read_manifest(data: bytes) -> ManifestTable:
    """Raises BadSource."""
    try:
        text = decoded(data)
        document = parse_toml(text, Path(MANIFEST))
    except BadInput as error:
        raise BadSource(f"has a mistake in {' '.join(str(error).split())}") from None
    mistakes: Mistakes = []
    table, unsound = check_table(ManifestTable, document, mistakes)
    if "command" not in unsound and table.command[0] in SAMPLES:
        mistakes.append(("command", "must be a program of its own, not a sample bot"))
    if mistakes:
        words = "; ".join(f"{key[:60]}: {words[:200]}" for key, words in mistakes[:5])
        raise BadSource(f"has a mistake in {MANIFEST}: {words}")
    return table
