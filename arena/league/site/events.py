"""The pages of the ladder, the final and the practice matches, as `arena serve` makes them."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from arena import log
from arena.errors import ArenaError
from arena.league.entry_rules import in_words, is_closed, terms_of
from arena.league.front import front_of
from arena.league.register import Register
from arena.league.settings import Settings
from arena.league.site.arrivals import Arrivals
from arena.league.site.overview import Overview
from arena.storage.folder import FINAL, SEASONS
from arena.storage.store import has_event
from arena.web.background import Step, repeat
from arena.web.server import Site


class Events:
    def __init__(self, settings: Settings, can_play: bool) -> None:
        self._settings, self._folder = settings, settings.folder
        self._can_play = can_play
        self._notice = ""
        with Register.of(self._folder) as register:
            self._front = front_of(settings, register)
        self._earlier: dict[Path, Site] = {}
        self.overview = Overview(settings)
        self.arrivals = Arrivals()
        self.ladder = Site(self._folder.path, self.extras)
        self.final: Site | None = None

    def follow(self) -> None:
        """Starts the thread that keeps the pages up to date."""
        with suppress(ArenaError, OSError):  # the thread tries again, and logs why it fails
            self._check_deadline()
            self._find_final()
        log.thread(repeat, self._steps)

    def practice(self, number: int) -> Site | None:
        folder = self._folder.practice(number)
        return Site(folder, self._beside_ladder) if has_event(folder) else None

    def earlier(self, season: int, below: str = "") -> Site | None:
        """An earlier season's ladder, or an event below it. It is read when it is first wanted."""
        results = self._folder.path / SEASONS / str(season) / below
        if results not in self._earlier and has_event(results):
            self._earlier[results] = Site(results, partial(self._of_earlier, season, below))
        return self._earlier.get(results)

    def _of_earlier(self, season: int, below: str) -> dict[str, object]:
        final = None if below else self.earlier(season, FINAL)
        return {
            "links": [("This season", "/"), ("Your page", "/me")],
            "notice": f"This is season {season}, which is over.",
            "final": final and final.snapshot.standings,
        }

    def links(self) -> list[tuple[str, str]]:
        final = [("Final", "/final/")] if self.final else []
        play = [("Play", "/play/")] if self._can_play else []
        return [*final, *play, ("Your page", "/me")]

    def extras(self) -> dict[str, object]:
        """What every page of a league shows, besides the event's own sections."""
        final = self.final.snapshot.standings if self.final else None
        return {"links": self.links(), "notice": self._notice, "final": final, "front": self._front}

    def _beside_ladder(self) -> dict[str, object]:
        return {"links": [("Ladder", "/"), ("Your page", "/me")]}

    def _steps(self) -> list[Step]:
        final = self.final.catch_up if self.final else self._find_final
        earlier = [site.catch_up for site in self._earlier.copy().values()]  # for amendments
        return [self._check_deadline, self.ladder.catch_up, final, *earlier]

    def _check_deadline(self) -> None:
        """Updates the front page, and records when every upload that met the deadline is stored."""
        with Register.of(self._folder) as register:
            self._notice, self._front = _notice(register), front_of(self._settings, register)
            deadline = terms_of(register).deadline
            is_news = deadline and register.received_by != deadline
            if is_news and self.arrivals.are_settled(deadline):
                register.received_by = deadline

    def _find_final(self) -> None:
        if has_event(self._folder.final):
            self.final = Site(self._folder.final, self._beside_ladder)


def _notice(register: Register) -> str:
    if not (deadline := terms_of(register).deadline):
        return ""
    if not is_closed(register):
        return f"Entries close at {in_words(deadline)}. A final then decides the league."
    closed, field = f"Entries closed at {in_words(deadline)}.", register.finalists
    if field is None:
        return f"{closed} The final begins once the last of them are through the ladder's tests."
    if not field:
        return f"{closed} There is no final, since there were fewer than two."
    return f"{closed} The ladder has ended, and the final decides the league."
