"""The site's process. Its standard output is a pipe to the league, for one line of JSON."""

import json
import os
import sys
from pathlib import Path

from arena import log
from arena.errors import ArenaError
from arena.league.cores import give_way
from arena.league.folder import LeagueFolder
from arena.league.settings import load_settings
from arena.league.site.app import league_app
from arena.web.app import run_site
from arena.workers.machine import secure_descriptors

_MAX_CONNECTIONS = 800


def _end_with_the_league() -> None:
    os.read(0, 1)
    os._exit(0)  # nothing is lost, since a request is stored before it is answered


def _answer_league(**answer: str) -> None:
    """Gives the league the site's URL, or the error that kept the site from starting."""
    os.write(1, f"{json.dumps(answer)}\n".encode())


def main(folder: str, host: str, port: str, *spare_cores: str) -> None:
    def announce(url: str) -> None:
        _answer_league(url=url)
        if not spare_cores:
            give_way()

    log.thread(_end_with_the_league)
    try:
        settings = load_settings(LeagueFolder(Path(folder)))
        secure_descriptors(3, _MAX_CONNECTIONS)
        key, certificate = settings.ladder.tls or (None, None)
        run_site(
            league_app(settings, host, [*map(int, spare_cores)]),
            host,
            int(port),
            announce,
            ssl_keyfile=key,
            ssl_certfile=certificate,
            proxy_headers=bool(settings.league.proxy),
            forwarded_allow_ips=settings.league.proxy,
            limit_concurrency=_MAX_CONNECTIONS,
        )
    except ArenaError as error:
        _answer_league(error=str(error))


if __name__ == "__main__":
    log.take_over_process()
    with log.kept_in(log.LogFile(Path(sys.argv[1]))):
        main(*sys.argv[1:])
