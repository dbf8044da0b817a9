"""The pages of the ladder, the final and the practice matches, as `arena serve` makes them."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from starlette.requests import Request

from arena.errors import ArenaError
from arena.league.entry_rules import in_words, is_closed, terms_of
from arena.league.register import Register
from arena.league.settings import Settings
from arena.league.site.arrivals import Arrivals
from arena.model.amendment import Amendments
from arena.storage.store import has_event, stored_amendments
from arena.web.follower import Snapshot
from arena.web.server import Site, follow

_REST = 9
_MAX_AGE = 3
"""A page is handed out again for `_REST` times as long as it took, up to so many seconds."""
_KEPT_PAGES = 64


@dataclass
class _Copy:
    html: str = ""
    made_at: float = 0
    stale_at: float = 0
    making: threading.Lock = field(default_factory=threading.Lock)


class SharedSite(Site):
    """Many people have one page open, so its cost must not grow with their number."""

    def __init__(self, folder: Path, extras: Callable[[], Mapping[str, object]]) -> None:
        super().__init__(folder, in_season=False)
        self.folder = folder
        self._extras = extras
        self._copy_of = lru_cache(_KEPT_PAGES)(lambda path, query: _Copy())

    def html(self, request: Request, snapshot: Snapshot) -> str:
        copy = self._copy_of(request.path_params["path"] or "index.html", request.url.query)
        is_recent = bool(copy.html) and time.monotonic() < copy.made_at + _MAX_AGE
        if time.monotonic() > copy.stale_at and copy.making.acquire(blocking=not is_recent):
            try:
                if time.monotonic() > copy.stale_at:
                    started, event = time.thread_time(), snapshot.event | {**self._extras()}
                    copy.html = super().html(request, replace(snapshot, event=event))
                    rest = min(_REST * (time.thread_time() - started), _MAX_AGE)
                    copy.made_at = time.monotonic()
                    copy.stale_at = copy.made_at + rest
            finally:
                copy.making.release()
        return copy.html


class Events:
    def __init__(self, settings: Settings, can_play: bool) -> None:
        self._folder = settings.folder
        self._can_play = can_play
        self._notice = ""
        self.arrivals = Arrivals()
        self.ladder = SharedSite(self._folder.path, self.extras)
        self.final: SharedSite | None = None
        self._look()
        threading.Thread(target=follow, args=[self._look], daemon=True).start()

    def amendments(self) -> Amendments:
        """The ladder's, as they are stored now."""
        return stored_amendments(self._folder.path)

    def practice(self, number: int) -> SharedSite | None:
        folder = self._folder.practice(number)
        return SharedSite(folder, self._beside_ladder) if has_event(folder) else None

    def links(self) -> list[tuple[str, str]]:
        links = [("Final", "/final/")] * bool(self.final) + [("Play", "/play/")] * self._can_play
        return [*links, ("Your page", "/me")]

    def extras(self) -> dict[str, object]:
        """What the frame of every page has in a league, beside an event's own sections."""
        final = self.final.snapshot.standings if self.final else None
        return {"links": self.links(), "notice": self._notice, "final": final}

    def _beside_ladder(self) -> dict[str, object]:
        return {"links": [("Ladder", "/"), ("Your page", "/me")]}

    def _look(self) -> list[Site]:
        """Brings the deadline and the final up to date, and gives the sites to follow."""
        try:
            with Register.of(self._folder) as register:
                self._notice = _notice(register)
                deadline = terms_of(register).deadline
                is_news = deadline and register.received_by != deadline
                if is_news and self.arrivals.are_settled(deadline):
                    register.received_by = deadline
            if self.final is None and has_event(self._folder.final):
                self.final = SharedSite(self._folder.final, self._beside_ladder)
        except (ArenaError, OSError):
            pass  # requests tell of files that cannot be read
        return [self.ladder, *filter(None, [self.final])]


def _notice(register: Register) -> str:
    if not (deadline := terms_of(register).deadline):
        return ""
    if not is_closed(register):
        return f"Entries close at {in_words(deadline)}. A final then decides the league."
    closed, field = f"Entries closed at {in_words(deadline)}.", register.finalists
    if field is None:
        return f"{closed} The final begins once the last of them have joined the ladder."
    if not field:
        return f"{closed} There is no final, since there were fewer than two."
    return f"{closed} The ladder has ended, and the final decides the league."
