"""A warning that is stored with the results, since they cannot be read rightly without it."""

from typing import NamedTuple


class Notice(NamedTuple):
    bot: str
    """Whose games it is about; empty for the whole event's."""
    text: str
    """A sentence that may be published."""
    detail: str
    """Paths and commands, which the site never shows."""

    def __str__(self) -> str:
        return f"{self.text} {self.detail}"
