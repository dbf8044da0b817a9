"""The process of a league's site. Its further arguments are the spare cores."""

from pathlib import Path

from starlette.types import ASGIApp

from arena.league.cores import give_way
from arena.league.folder import LeagueFolder
from arena.league.settings import load_settings
from arena.league.site.app import league_app
from arena.service.exposure import Exposure
from arena.service.site_process import serve_site
from arena.storage.folder import earlier_seasons
from arena.storage.store import has_event, reading
from referee.games.files import GameFile
from referee.games.registry import allow


def _make(folder: Path, host: str, spare_cores: list[str]) -> tuple[ASGIApp, Exposure]:
    settings = load_settings(LeagueFolder(folder))
    for results in filter(has_event, (folder, *earlier_seasons(folder))):
        with reading(results) as store:  # each season is replayed by the game file that it had
            if source := store.event.get("game_source"):
                allow(GameFile(store.event["game"], source))
    return league_app(settings, host, [*map(int, spare_cores)]), settings.exposure


def _on_ready(spare_cores: list[str]) -> None:
    if not spare_cores:
        give_way()


if __name__ == "__main__":
    serve_site(_make, _on_ready)
