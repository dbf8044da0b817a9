"""Whom a visitor can play: the house bots, and the version that stands for each entrant."""

from collections.abc import Iterator, Sequence

from arena import log
from arena.builds.build import check_out
from arena.config.event import Entrant
from arena.league.lookup import bot_named
from arena.league.register import Register
from arena.league.settings import Settings
from arena.league.site.events import Events
from arena.model.amendment import Amendments
from arena.reports.wording import Wording
from arena.web.background import repeat
from arena.web.play import ListedBot, PlayLimits, PlaySite
from arena.web.wording import MINUS

_LOOK_EVERY = 1


def play_site(settings: Settings, events: Events, cores: Sequence[int]) -> PlaySite:
    opponents = _Opponents(settings, events)
    log.thread(repeat, lambda: [opponents.update], _LOOK_EVERY)
    return PlaySite(
        settings.ladder.game,
        settings.ladder.rules,
        lambda: opponents.now,
        limits=PlayLimits(
            games=settings.league.browser_games,
            games_per_client=settings.league.browser_games_per_address,
            requests_a_minute=settings.league.requests_a_minute,
        ),
        cores=cores,
        title=settings.ladder.name,
        links=[("Standings", "../index.html"), ("Your page", "../me")],
    )


class _Opponents:
    def __init__(self, settings: Settings, events: Events) -> None:
        self._settings = settings
        self._events = events
        self._built: dict[str, Entrant | None] = {}
        self.now: Sequence[ListedBot] = ()

    def update(self) -> None:
        """Finding a bot's build means reading its source, which no request should wait for."""
        self.now = list(self._listed())

    def _listed(self) -> Iterator[ListedBot]:
        standings = self._events.ladder.snapshot.standings
        amendments, say = Amendments(standings.amendments), Wording(minus=MINUS)
        for row in standings.rows:
            if (name := amendments.first_name(row.name)) not in self._built:
                self._built[name] = self._build(name)
            if (bot := self._built[name]) and not (bot.failure or row.broken or row.disqualified):
                rating = "" if row.elo is None else f"{say.signed(row.elo)} Elo"
                yield ListedBot(row.name, bot.player, rating)

    def _build(self, name: str) -> Entrant | None:
        settings, hidden = self._settings, self._settings.hidden
        with Register.of(settings.folder) as register:
            bot = bot_named(settings, register, name)
        return bot and check_out(bot, None, hidden=hidden).blind_to(hidden)
