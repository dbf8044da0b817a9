"""A warning that is stored with the results, since they cannot be read rightly without it."""

from typing import NamedTuple


class Notice(NamedTuple):
    bot: str
    """The bot whose games it is about. It is empty for a notice about the whole event."""
    text: str
    """A sentence that may be published."""
    detail: str
    """Paths and commands, which the site never shows."""

    def __str__(self) -> str:
        return f"{self.text} {self.detail}"
