"""What bots are called on pages and in addresses."""

import hashlib
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from arena.formats import FORMATS


class Names:
    """`match`, `tune` and `selfplay` name a bot after its command, which the site must not show."""

    def __init__(self, event: Mapping[str, Any]) -> None:
        flags = event["flags"] or {}  # an event from a dict has flags too, but names its own bots
        is_match = event["match"] and "sprt" not in flags
        given = flags.get("bots", ()) if is_match or FORMATS[event["format"]].plays_itself else ()
        aliases = ("NEW", "BASE") if is_match or given[1:] else ("BOT",)
        self._aliases = {
            bot["name"]: alias
            for bot, alias in zip(given, aliases, strict=False)
            if _spells_out(bot.get("name", ""), str(bot.get("command")).strip())
        }
        self._hidden = "|".join(map(re.escape, sorted(self._aliases, key=len, reverse=True)))

    def label(self, name: str) -> str:
        return self._aliases.get(name, name)

    def slug(self, name: str) -> str:
        return slug_of(self.label(name))

    def within(self, text: str) -> str:
        """Replaces each bot's name in the text by its label."""
        if not self._hidden:
            return text
        return re.sub(self._hidden, lambda found: self._aliases[found[0]], text)


def _spells_out(name: str, command: str) -> bool:
    """Whether the name shows a path or an argument of the command. A single word does not."""
    stem = re.sub(r" \((new|base)\)$", "", name)
    is_its_end = stem.startswith("...") and command.endswith(stem[3:])
    return is_its_end or (stem == command and bool(re.search(r"[\s/]", command)))


@lru_cache(4096)
def slug_of(name: str) -> str:
    """A form of the name that is safe in a path or a URL. Links use it, so it must not change."""
    words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:24].rstrip("-") or "bot"
    return f"{words}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
