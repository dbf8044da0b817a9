"""A page of the list of games, from the query in its address."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlencode

from arena.web.catalogue import OWN_RESULTS, RESULTS, Entry, Filter
from arena.web.follower import Snapshot
from arena.web.wording import REASONS

PAGE_SIZE = 50


class BadQuery(Exception):
    pass


class GameList(NamedTuple):
    chosen: dict[str, str]
    """The query's filters."""
    entries: list[Entry]
    total: int
    page: int
    pages: int

    def link(self, page: int) -> str:
        return f"games.html?{urlencode(self.chosen | {'page': page})}"


def game_list(snapshot: Snapshot, query: Mapping[str, str]) -> GameList:
    """Raises BadQuery. A page past the end is the last one."""
    choices = {
        "bot": snapshot.slugs,
        "opponent": snapshot.slugs,
        "result": {word: word for word in (*RESULTS, *OWN_RESULTS)},
        "reason": {word: word for word in (*REASONS, "forfeit")},
    }
    chosen = {key: query[key] for key in choices if query.get(key)}
    for key, value in chosen.items():
        if value not in choices[key]:
            raise BadQuery(f"This event has no such {key}.")
    asked = query.get("page") or "1"
    if not (asked.isdecimal() and len(asked) < 10 and int(asked)):
        raise BadQuery("The page must be a number from 1 up.")
    catalogue = snapshot.catalogue
    wanted = Filter(**{key: choices[key][word] for key, word in chosen.items()})
    places = catalogue.select(wanted, snapshot.disqualified)
    pages = max(-(-len(places) // PAGE_SIZE), 1)
    page = min(int(asked), pages)
    entries = catalogue.entries(places[(page - 1) * PAGE_SIZE : page * PAGE_SIZE])
    return GameList(chosen, entries, len(places), page, pages)
