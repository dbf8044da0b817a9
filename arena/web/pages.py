"""Each page's HTML, by its path. The server and the static report both take it from here."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from arena.errors import BadInput
from arena.model.record import LoggedGame, public_ending, rules_of
from arena.reports.wording import Wording
from arena.storage.live import LiveGame
from arena.storage.store import Store
from arena.web import charts, replay, wording
from arena.web.bracket import bracket
from arena.web.catalogue import Entry, Filter
from arena.web.drawing import by_artist
from arena.web.follower import Snapshot
from arena.web.game_list import PAGE_SIZE, game_list
from arena.web.lessons import lessons_of
from arena.web.progress_chart import progress_chart
from arena.web.templating import render
from arena.web.time_use import SAMPLE, time_use
from referee.games import Rules, RulesError

PATH = re.compile(r"(?:(bots|games)/)?([a-z0-9-]{1,64})\.html")
_LIVE_BOARDS = 8
_LATEST = 8


class NoSuchPage(Exception):
    pass


class GameWithdrawn(NoSuchPage):
    """The game was played, and is now history. The message says why, for a visitor."""


@dataclass(frozen=True)
class Pages:
    store: Store
    snapshot: Snapshot
    live: Sequence[LiveGame] | None = None
    """None if no run is playing."""
    replays: Collection[str] | None = None
    """For a static site, the games that have a page."""
    recent: Mapping[str, LiveGame] = field(default_factory=dict)
    """The games lately in progress, by id."""
    in_season: bool = False
    """Whether the site lies below a front page of several events."""

    @property
    def sections(self) -> dict[str, str]:
        """The pages at the top, with their titles."""
        if self.snapshot.standings.self_play:  # which rates nobody
            return {"index": "Overview", "games": "Games", "rules": "Rules"}
        sections = {"index": "Standings"}
        if self.snapshot.standings.rounds:
            sections["rounds"] = "Bracket" if self._is_knockout else "Rounds"
        if not self.snapshot.standings.match:  # whose own result is its one gap
            sections["gaps"] = "Gaps"
        stems = ("crosstable", "history", "games", "rules")
        return sections | {stem: stem.title() for stem in stems}

    def page(self, path: str, query: Mapping[str, str] | None = None) -> str:
        """Raises NoSuchPage or BadQuery."""
        found = PATH.fullmatch(path)
        folder, stem = found.groups() if found else (None, "")
        if folder:
            values = self._bot(stem) if folder == "bots" else self._game(stem)
            return self._render(folder.removesuffix("s"), "../", values)
        if stem not in self.sections:
            raise NoSuchPage
        values = {}
        if stem == "index":
            values = self._overview()
        elif stem == "rounds" and self._is_knockout:
            values = {"bracket": bracket(self.snapshot.standings)}
        elif stem == "history":
            values = {"plot": charts.ratings(self.snapshot)}
        elif stem == "games":
            values = self._games(query or {})
        elif stem == "rules":
            values = {"lessons": lessons_of(self._rules) if self._rules else []}
        return self._render(stem, "", values)

    def has_replay(self, game_id: str) -> bool:
        return self.replays is None or game_id in self.replays

    @property
    def _is_knockout(self) -> bool:
        return bool(self.snapshot.event["format"] == "knockout")

    def _render(self, template: str, root: str, values: Mapping[str, object]) -> str:
        snapshot = self.snapshot
        game = snapshot.event["game"]
        return render(
            f"{template}.html",
            section=template,
            root=root,
            sections=self.sections,
            has_replay=self.has_replay,
            served=self.replays is None,
            running=self.live is not None,
            in_season=self.in_season,
            knockout=self._is_knockout,
            event=snapshot.event,
            game_title=wording.game_title(game),
            rules=self._rules,
            artist=self._rules and by_artist(self._rules, lambda artist: artist),
            names=snapshot.names,
            say=Wording(snapshot.names.label, wording.MINUS),
            standings=snapshot.standings,
            disqualified=snapshot.disqualified,
            **values,
        )

    def _latest(self, count: int, bot: str = "") -> list[Entry]:
        catalogue = self.snapshot.catalogue
        return catalogue.entries(catalogue.select(Filter(bot), self.snapshot.disqualified)[:count])

    def _overview(self) -> dict[str, object]:
        snapshot, live, match = self.snapshot, self.live or (), self.snapshot.standings.match
        drawn = () if self._hides_live_games else live[:_LIVE_BOARDS]
        boards = [self._draw(game, len(game["moves"])) for game in drawn]
        return {
            "live": live,
            "is_secret": self._hides_live_games,
            "times": {bot["time"] for bot in snapshot.bots.values()} - {None},
            "boards": boards,
            "workers": snapshot.workers,
            "scale": charts.interval_scale(snapshot.standings.rows),
            "latest": self._latest(_LATEST),
            "llr": match and match.sprt and charts.llr(match.sprt, snapshot.trace),
            "progress": progress_chart(snapshot.standings.progress),
            "paths": snapshot.standings.tuning and charts.paths(snapshot.standings.tuning),
        }

    def _games(self, query: Mapping[str, str]) -> dict[str, object]:
        snapshot = self.snapshot
        bots = [(slug, snapshot.names.label(name)) for slug, name in snapshot.slugs.items()]
        return {
            "list": game_list(snapshot, query),
            "bots": sorted(bots, key=lambda bot: bot[1].casefold()),
            "page_size": PAGE_SIZE,
            "replays": self.replays,
        }

    def _bot(self, slug: str) -> dict[str, object]:
        snapshot = self.snapshot
        if (name := snapshot.slugs.get(slug)) is None:
            raise NoSuchPage
        rows, latest = snapshot.standings.rows, self._latest(SAMPLE, name)
        row = next(r for r in (*rows, *snapshot.standings.earlier_versions) if r.name == name)
        times = time_use(name, filter(None, (self._stored(entry.id) for entry in latest)))
        return {
            "name": name,
            "bot": snapshot.bots[name],
            "row": row,
            "rivals": [(row, other) for other in rows if other is not row],
            "by_seat": snapshot.by_seat(name),
            "rating": charts.rating_of(snapshot, name),
            "times": times,
            "thinking": times and charts.thinking(times.by_move_ms),
            "latest": latest[:_LATEST],
        }

    def _game(self, game_id: str) -> dict[str, object]:
        stored = self._stored(game_id)
        playing = next((each for each in self.live or () if each["id"] == game_id), None)
        if not (stored or playing) and (why := self._why_withdrawn(game_id)):
            raise GameWithdrawn(why)
        if (game := stored or playing or self.recent.get(game_id)) is None:
            raise NoSuchPage
        is_playing, is_secret = game is playing, not stored and self._hides_live_games
        if is_secret:
            game = game.copy()
            game["moves"] = []
        board = None if is_secret else self._draw(game)
        twin = game_id[:-1] + ("b" if game_id.endswith("a") else "a")
        return {
            "game": game,
            "number": self.store.number_of(game_id),
            "ending": stored and public_ending(stored),
            "board": board,
            "steps": replay.steps(game, board.to_move if board and is_playing else None),
            "playing": is_playing,
            "is_secret": is_secret,
            "sided": charts.sided_scores(game),
            "unsided": charts.unsided_scores(game),
            "twin": twin if twin in self.store and self.has_replay(twin) else None,
        }

    def _why_withdrawn(self, game_id: str) -> str:
        """Empty unless an annulment or an update has made history of the game."""
        for each in reversed(self.store.amendments().made):
            if each.game == game_id:
                return f"This game was annulled, and does not count: {each.why}"
        for update in reversed(self.snapshot.standings.updates):
            with suppress(BadInput):
                if self.store.history(update.number).find(game_id).result.id == game_id:
                    return "This game does not count, since one of its bots has been updated."
        return ""

    @cached_property
    def _rules(self) -> Rules | None:
        try:
            return rules_of(self.snapshot.event)
        except RulesError:
            return None

    @property
    def _hides_live_games(self) -> bool:
        """Anyone may be watching for a player. Without the rules, any move may be a secret."""
        return self._rules is None or self._rules.hides_information

    def _draw(self, game: LoggedGame | LiveGame, start: int = 0) -> replay.Board | None:
        try:
            rules = self._rules and self._rules.starting_at(game.get("position", ""))
        except RulesError:
            return None
        moves = [move["text"] for move in game["moves"]]
        return replay.draw(rules, moves, start) if rules else None

    def _stored(self, game_id: str) -> LoggedGame | None:
        number = self.store.number_of(game_id)
        return None if number is None else self.store.renamed().find(str(number)).game()
