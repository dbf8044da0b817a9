"""An entrant's games in any of the league's events, and what their own bot printed in each."""

from collections.abc import Callable
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import Response

from arena.league.site.visit import Visit
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.storage.bot_logs import log_path
from arena.storage.store import reading
from arena.text import printable_lines
from arena.web.game_list import BadQuery, game_list
from arena.web.server import Site

_SHOWN = 1 << 20


class _Event(NamedTuple):
    site: Site
    root: str
    """The address of the event's pages."""
    is_own: Callable[[str], bool]
    """Says whether a bot is the entrant's, given the name under which it entered the event."""


def games(visit: Visit) -> Response:
    """Lists the games of one of the entrant's bots. On the ladder, `?version=` says which."""
    event, key = _event(visit), visit.request.path_params["event"]
    snapshot = event.site.snapshot
    amendments = Amendments(snapshot.standings.amendments)
    own = [name for name in snapshot.bots if event.is_own(amendments.first_name(name))]
    if key == "ladder":
        wanted = Version(visit.entrant, visit.number("version")).name
        own = [name for name in own if amendments.first_name(name) == wanted]
    if not own:
        raise HTTPException(404, "That bot of yours has no games here yet.")
    query = {name: visit.text(name) for name in ("result", "page")}
    try:
        listed = game_list(snapshot, query | {"bot": snapshot.names.slug(own[0])})
    except BadQuery as error:
        raise HTTPException(400, str(error)) from None
    return visit.page(
        "games",
        bot=own[0],
        title=snapshot.event["name"],
        list=listed,
        key=key,
        event_root=event.root,
        version=visit.number("version") if key == "ladder" else "",
    )


def log(visit: Visit) -> Response:
    event, game_id = _event(visit), visit.request.path_params["game"]
    with reading(event.site.folder) as store:
        number = store.number_of(game_id)
        record = None if number is None else store.find(str(number))
        bots = [record.result.first, record.result.second] if record else []
        if record is None or not (own := [*filter(event.is_own, bots)]):
            raise HTTPException(404, "Your bot played no such game.")
        amendments, last_words = store.amendments(), store.output_of(game_id)
    logs = []
    for bot in own:
        path = log_path(event.site.folder, bot, game_id)
        has_lost = bot == (record.result.offender or record.result.loser)
        # The words of an ending may quote the loser's output, so only the loser sees them.
        detail, stored = (record.header["detail"], last_words) if has_lost else ("", b"")
        output = path.read_bytes() if path.is_file() else stored
        text = printable_lines(output[-_SHOWN:].decode(errors="replace"))
        logs.append((amendments.present_name(bot), detail, text))
    return visit.page(
        "log", game=amendments.in_result(record.result), logs=logs, event_root=event.root
    )


def practice_page(visit: Visit) -> Response:
    return _practice(visit, str(visit.number())).site.respond(visit.request)


def _event(visit: Visit) -> _Event:
    key, entrant = visit.request.path_params["event"], visit.entrant
    if key == "ladder":
        return _Event(visit.events.ladder, "/", lambda bot: _is_version_of(entrant, bot))
    if key == "final" and visit.events.final:
        names = [each.name for each in visit.register.finalists or () if each.entrant == entrant]
        return _Event(visit.events.final, "/final/", lambda bot: bot in names)
    return _practice(visit, key.removeprefix("practice-"))


def _practice(visit: Visit, number: str) -> _Event:
    """Only the entrant who asked for a match sees it."""
    entrant = visit.entrant
    is_own = any(str(each.number) == number for each in visit.register.practice_matches(entrant))
    if not is_own or (site := visit.events.practice(int(number))) is None:
        raise HTTPException(404, "You have no such match, or it has not begun.")
    return _Event(site, f"/me/practice/{number}/", lambda bot: _is_version_of(entrant, bot))


def _is_version_of(entrant: str, bot: str) -> bool:
    version = Version.named(bot)
    return version is not None and version.entrant == entrant
