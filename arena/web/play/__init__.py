"""People play bots in a browser. The games are unrated, and kept only in memory."""

from arena.web.play.game import ListedBot
from arena.web.play.games import PlayLimits
from arena.web.play.site import PlaySite

__all__ = ["ListedBot", "PlayLimits", "PlaySite"]
