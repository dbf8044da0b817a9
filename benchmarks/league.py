"""A served league under load: many entrants hand in at once, while many pages are open."""

import argparse
import gzip
import http.client
import io
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from arena import open_results
from arena.league.cores import move_to, physical_cores, share_out
from referee.core.reasons import FORFEITS

_ARENA = [sys.executable, "-m", "arena"]
_MOST_SLOWER, _FIRST_RATING_SECONDS = 3, 60
_SETTINGS = {"time": '"0.05/move"', "games_per_version": "1000000"}
"""A clock on which a stall of 65 ms loses, and a ladder that never rests."""
_PAGES = ["/", "/me", "/", "/me", "/games.html", "/", "/me", "/", "/me", "/history.html"]
_RARE_PAGES = ["/crosstable.html", "/organiser"]
"""Each of these is open once."""
_PHASES = ("before", "uploads", "builds", "after")
_MANIFEST = 'build = "python3 -m py_compile bot.py"\ncommand = "python3 bot.py"\n'
_BOT = """\
import random, time
from referee.client import Bot, run

class Entrant(Bot):
    name = {name!r}

    def move(self, turn):
        done = time.process_time() + min(0.01, turn.budget_ms / 5000)
        while time.process_time() < done:
            pass
        return random.choice(turn.legal)

run(Entrant())
"""


def _zip(name: str) -> bytes:
    """No two are alike, so no build comes from the cache."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("bot.toml", _MANIFEST)
        archive.writestr("bot.py", _BOT.format(name=name))
    return data.getvalue()


def _arena(*words: object) -> Any:
    command = [*_ARENA, *map(str, words), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def _create(folder: Path, entrants: int) -> tuple[str, list[str]]:
    """The organiser's token, and the entrants'."""
    organiser = _arena("league", "init", folder, "--option", "size=5")["token"]
    text = (settings := folder / "league.toml").read_text()
    for key, value in _SETTINGS.items():
        text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", text)
    settings.write_text(text)
    roster = folder.with_name("roster.csv")
    roster.write_text("name\n" + "".join(f"team {n}\n" for n in range(entrants)))
    made = _arena("league", "invite", folder, "--roster", roster)["invitations"]
    return organiser, [each["token"] for each in made]


@contextmanager
def _served(folder: Path, log: Path) -> Iterator[str]:
    """Gives its host and port."""
    command = [*_ARENA, "league", "serve", str(folder), "--port", "0"]
    env = os.environ | {"ARENA_CACHE": str(folder.with_name("cache"))}
    with (
        open(log, "w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=env) as server,
    ):
        try:
            assert server.stdout
            yield urlsplit(server.stdout.readline().decode()).netloc or sys.exit(log.read_text())
        finally:
            server.send_signal(signal.SIGINT)


class Crowd:
    """The visitors, and what they have seen."""

    def __init__(self, address: str) -> None:
        self._address = address
        self.phase = ""
        self.errors: list[str] = []
        self.page_ms: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        """By phase and path."""

    def hand_in(self, token: str, data: bytes) -> float:
        """The seconds until it was acknowledged."""
        started = time.perf_counter()
        self._ask_api(token, "/api/versions", data)
        return time.perf_counter() - started

    def wait_for_rating(self, token: str) -> None:
        while (version := self._ask_api(token, "/api/versions/1")) and version["elo"] is None:
            if version["problem"]:
                self.errors.append(version["problem"])
                return
            time.sleep(0.5)

    def keep_open(self, path: str, token: str, first_wait: float, closed: threading.Event) -> None:
        """Asks again and again on one connection, as static/live.js does."""
        headers = {"Accept-Encoding": "gzip", "Authorization": f"Bearer {token}"}
        wait, refresh = first_wait, 1.0
        with closing(http.client.HTTPConnection(self._address, timeout=30)) as connection:
            while not closed.wait(wait):
                phase, started = self.phase, time.perf_counter()
                answer = self._ask(connection, path, None, headers)
                took = time.perf_counter() - started
                self.page_ms[phase, path].append(1000 * took)
                if answer and answer[0].status == 200:
                    response, body = answer
                    headers["If-None-Match"] = response.headers.get("ETag", "")
                    html = gzip.decompress(body) if response.headers["Content-Encoding"] else body
                    refresh = int(re.findall(rb'data-refresh-ms="(\d+)"', html)[0]) / 1000
                wait = max(refresh, min(4 * took, 10))
                if (
                    wait > 4
                ):  # the server closes a connection that rests, and a browser makes another
                    connection.close()

    def _ask_api(self, token: str, path: str, data: bytes | None = None) -> Any:
        with closing(http.client.HTTPConnection(self._address, timeout=60)) as connection:
            answer = self._ask(connection, path, data, {"Authorization": f"Bearer {token}"})
        return answer and json.loads(answer[1])

    def _ask(
        self,
        connection: http.client.HTTPConnection,
        path: str,
        data: bytes | None,
        headers: dict[str, str],
    ) -> tuple[http.client.HTTPResponse, bytes] | None:
        try:
            connection.request("POST" if data else "GET", path, data, headers)
            body = (response := connection.getresponse()).read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            self.errors.append(f"{path}: {error!r}")
            return None
        if response.status not in (200, 202, 304):
            self.errors.append(f"{path}: status {response.status}")
            return None
        return response, body


def _load(crowd: Crowd, organiser: str, tokens: Sequence[str], pages: int, idle: float) -> None:
    zips = [_zip(f"entrant {number}") for number in range(len(tokens))]
    paths = [path for path, _ in zip(cycle(_PAGES), range(pages))]
    paths[: -len(_RARE_PAGES) - 1 : -1] = _RARE_PAGES
    closed, line = threading.Event(), threading.Barrier(len(tokens) + 1)

    def hand_in(token: str, data: bytes) -> float:
        line.wait()
        return crowd.hand_in(token, data)

    with ThreadPoolExecutor(pages + len(tokens)) as threads:
        try:
            opened = [
                threads.submit(
                    crowd.keep_open,
                    path,
                    organiser if path == "/organiser" else token,
                    number / pages,
                    closed,
                )
                for number, (path, token) in enumerate(zip(paths, cycle(tokens)))
            ]
            uploads = threads.map(hand_in, tokens, zips)
            time.sleep(2)  # a first load compiles its templates
            crowd.phase = "before"
            time.sleep(idle)
            crowd.phase, started = "uploads", time.perf_counter()
            line.wait()
            print(f"{len(tokens)} uploads at once: all acknowledged in {max(uploads):.1f} s")
            crowd.phase = "builds"
            for token in tokens:
                crowd.wait_for_rating(token)
            print(f"All built, checked and rated in {time.perf_counter() - started:.0f} s")
            crowd.phase = "after"
            time.sleep(idle)
        finally:
            closed.set()
            line.abort()
        for each in opened:
            each.result()


def _print_pages(crowd: Crowd) -> dict[str, float]:
    """Returns the median of all loads, for each phase that had any."""
    print(f"\n{'median / 95%, ms':18}" + "".join(f"{phase:>18}" for phase in _PHASES))
    medians = {}
    for title in [*dict.fromkeys(_PAGES + _RARE_PAGES), "all"]:
        cells = []
        for phase in _PHASES:
            found = crowd.page_ms.items()
            ms = sorted(
                t for key, ts in found if key[0] == phase and title in (key[1], "all") for t in ts
            )
            cells.append(
                f"{statistics.median(ms):.1f} / {ms[len(ms) * 95 // 100]:.0f}" if ms else ""
            )
            if ms and title == "all":
                medians[phase] = statistics.median(ms)
        print(f"{title:18}" + "".join(f"{cell:>18}" for cell in cells))
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=200)
    parser.add_argument("--pages", type=int, default=50)
    parser.add_argument("--idle", type=float, default=30, help="seconds, before and after")
    given = parser.parse_args()
    if given.entrants < 1 or given.pages < 3 or given.idle < 2:
        parser.error("it needs at least 1 entrant, 3 pages and 2 idle seconds")
    with tempfile.TemporaryDirectory() as home:
        folder, log = Path(home, "league"), Path(home, "serve.log")
        organiser, (pioneer, *tokens) = _create(folder, given.entrants + 1)
        with _served(folder, log) as address:
            # Real visitors have machines of their own. These at least keep off the rated cores.
            move_to(share_out(physical_cores(), None).for_the_rest)
            crowd, started = Crowd(address), time.perf_counter()
            crowd.hand_in(pioneer, _zip("pioneer"))
            crowd.wait_for_rating(pioneer)
            first_rating = time.perf_counter() - started
            _load(crowd, organiser, tokens, given.pages, given.idle)
        errors = crowd.errors + re.findall(r"(?mi)^(?:warning|error|traceback).*", log.read_text())
        endings = Counter(game.reason for game in open_results(folder).games())
    medians = _print_pages(crowd)
    figures = [
        ("Seconds to a first rating, with an empty queue", first_rating, _FIRST_RATING_SECONDS),
        ("Errors", len(errors), 0),
        (f"Losses on time in {endings.total():,} games", endings["time"], 0),
        ("Other forfeits", sum(endings[each] for each in FORFEITS) - endings["time"], 0),
    ] + [
        (
            f"Page time during the {busy}, over that {idle}",
            medians[busy] / medians[idle],
            _MOST_SLOWER,
        )
        for busy in ("uploads", "builds")
        for idle in ("before", "after")
        if busy in medians
    ]
    print()
    for title, figure, most in figures:
        print(f"{title:50}{figure:8.3g}   at most {most}{'   MISSED' * (figure > most)}")
    for words, count in Counter(errors).most_common(10):
        print(f"{count} x {words}")
    sys.exit(any(figure > most for _, figure, most in figures))


if __name__ == "__main__":
    main()
