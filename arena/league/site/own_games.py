"""An entrant's games as a download, and what their page says of a bot that keeps forfeiting."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from arena.league.site.versions import Shown
from arena.league.site.visit import Visit
from arena.model.record import Record, Result, public_ending
from arena.model.versions import Version
from arena.service.visit import attachment
from arena.storage.folder import FINAL, earlier_seasons
from arena.storage.store import reading
from arena.tools.causes import cause_of_crash
from arena.web.catalogue import Filter

_PUBLIC = (
    *("format_version", "referee_version", "id", "pair", "round", "pair_number", "seed", "game"),
    *("options", "first", "second", "clocks", "result", "reason", "fault", "opening_moves"),
    *("started_at", "position", "chance_key", "game_file", "adjudicate", "score_scales"),
)
"""The keys of a record that say nothing of how an opponent is built or set up."""
_AT_ONCE = 200
_WANTED: dict[str, Callable[[Result, str], bool]] = {
    "": lambda game, bot: True,
    "won": lambda game, bot: game.loser not in (None, bot),
    "lost": lambda game, bot: game.loser == bot,
    "draw": lambda game, bot: game.result == "draw",
    "forfeited": lambda game, bot: game.offender == bot,
}


class Forfeits(NamedTuple):
    version: Shown
    games: int
    latest: str
    """Why it forfeited the latest of them, in a sentence. It is empty if that is not known."""


class _Part(NamedTuple):
    """The entrant's games in one event."""

    folder: Path
    season: int
    bots: dict[str, int]
    """The version's number, for each first name that a bot of theirs has in this event."""


def download(visit: Visit) -> Response:
    """Of every season's ladder and final, oldest first. `result` and `version` narrow it."""
    if (wanted := _WANTED.get(visit.text("result"))) is None:
        raise HTTPException(400, "The result must be won, lost, draw or forfeited.")
    version = visit.number("version") if visit.text("version") else None
    lines = (line for part in list(_parts(visit, version)) for line in _lines(part, wanted))
    name = "losses.jsonl" if visit.text("result") == "lost" else "games.jsonl"
    return StreamingResponse(lines, media_type="application/x-ndjson", headers=attachment(name))


def forfeits(visit: Visit, playing: Shown | None) -> Forfeits | None:
    """None unless the playing version has forfeited most of its games."""
    if not (playing and playing.row):
        return None
    if 2 * (count := sum(playing.row.forfeits.values())) <= playing.row.games:
        return None
    catalogue, latest = visit.events.ladder.snapshot.catalogue, ""
    for game in catalogue.entries(catalogue.select(Filter(playing.name, result="forfeited"))[:1]):
        with reading(visit.settings.folder.path) as store:
            if store.number_of(game.id):
                header = store.renamed().find(str(store.number_of(game.id))).header
                output = store.output_of(game.id).decode(errors="replace")
                cause = header["reason"] == "disconnect" and cause_of_crash(output)
                latest = f"{playing.name} {cause.words}" if cause else header["detail"]
    return Forfeits(playing, count, latest)


def _parts(visit: Visit, only: int | None) -> Iterator[_Part]:
    league, register, entrant = visit.settings.folder, visit.register, visit.entrant
    ladders = [*earlier_seasons(league.path), league.path]
    for folder in league.events():
        if folder in ladders:
            ladder, own = folder, register.submissions_of(entrant)
            bots = {Version(entrant, each.number).name: each.number for each in own}
        else:
            field = register.finalists_of(league, ladder := folder.parent) or ()
            bots = {each.name: each.number for each in field if each.entrant == entrant}
        if bots := {name: number for name, number in bots.items() if only in (None, number)}:
            yield _Part(folder, ladders.index(ladder) + 1, bots)


def _lines(part: _Part, wanted: Callable[[Result, str], bool]) -> Iterator[str]:
    """The store is not held open while a slow client reads."""
    with reading(part.folder) as store:
        games = [
            (game.id, seat, part.bots[bot])
            for game in store.results()
            for seat, bot in (("first", game.first), ("second", game.second))
            if bot in part.bots and wanted(game, bot)
        ]
    for start in range(0, len(games), _AT_ONCE):
        yield "".join(_batch(part, games[start : start + _AT_ONCE]))


def _batch(part: _Part, games: Sequence[tuple[str, str, int]]) -> Iterator[str]:
    event = FINAL if part.folder.name == FINAL else "ladder"
    with reading(part.folder) as store:
        named = store.renamed()
        for game_id, seat, version in games:
            if number := store.number_of(game_id):  # unless it has just been annulled
                own = {"season": part.season, "event": event, "seat": seat, "version": version}
                game = _shown(named.find(str(number)), seat) | own
                yield json.dumps(game, separators=(",", ":")) + "\n"


def _shown(record: Record, seat: str) -> dict[str, Any]:
    """The words of an ending may quote the loser's output, so only the loser gets them."""
    game: dict[str, Any] = dict(record.game())
    shown = {key: game[key] for key in _PUBLIC if key in game}
    shown["detail"] = public_ending(record.header)
    if record.result.offender == game[seat]:
        shown |= {key: game[key] for key in ("detail", "last_try") if key in game}
    return shown | {"moves": game["moves"]}
