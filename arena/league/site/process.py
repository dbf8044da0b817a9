"""The site's process. It says its URL, or why it has none, in one line of JSON."""

import json
import os
import sys
import threading
from pathlib import Path

from arena import log
from arena.errors import ArenaError
from arena.league.cores import give_way
from arena.league.folder import LeagueFolder
from arena.league.settings import load_settings
from arena.league.site.app import application
from arena.web.app import run_site
from arena.workers.machine import secure_descriptors

_MAX_CONNECTIONS = 800


def _end_with_the_league() -> None:
    os.read(0, 1)
    os._exit(0)  # whatever it has acknowledged is on disk


def _say(**message: str) -> None:
    print(json.dumps(message), flush=True)


def main(folder: str, host: str, port: str, *spare_cores: str) -> None:
    def announce(url: str) -> None:
        _say(url=url)
        if not spare_cores:
            give_way()

    threading.Thread(target=_end_with_the_league, daemon=True).start()
    try:
        settings = load_settings(LeagueFolder(Path(folder)))
        secure_descriptors(3, _MAX_CONNECTIONS)
        key, certificate = settings.ladder.tls or (None, None)
        run_site(
            application(settings, host, [*map(int, spare_cores)]),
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
        _say(error=str(error))


if __name__ == "__main__":
    log.take_over_process()
    with log.kept_in(log.LogFile(Path(sys.argv[1]))):
        main(*sys.argv[1:])
