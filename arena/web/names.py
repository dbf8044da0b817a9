"""What bots are called on pages and in addresses."""

import hashlib
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any


class Names:
    """`arena match` names a bot after its command, which the site must not show."""

    def __init__(self, event: Mapping[str, Any], bots: Mapping[str, Mapping[str, Any]]) -> None:
        aliases = ("NEW", "BASE") if event.get("flags") else ()
        self._aliases = {
            name: alias
            for (name, bot), alias in zip(bots.items(), aliases, strict=False)
            if re.search(r"[\s/]", name) and bot["command"][-1][-40:] in name
        }
        self._hidden = "|".join(map(re.escape, sorted(self._aliases, key=len, reverse=True)))

    def label(self, name: str) -> str:
        return self._aliases.get(name, name)

    def slug(self, name: str) -> str:
        """Safe as a file's name and in a URL. Links rest on it, so it must never change."""
        return _slug(self.label(name))

    def within(self, text: str) -> str:
        """A sentence about bots, with their labels."""
        if not self._hidden:
            return text
        return re.sub(self._hidden, lambda found: self._aliases[found[0]], text)


@lru_cache(4096)
def _slug(name: str) -> str:
    words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:24].rstrip("-") or "bot"
    return f"{words}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
