"""Ways to serve play in the browser, and to visit it with a browser or without one."""

import html
import json
import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import uvicorn
from starlette.routing import Mount

from arena import log
from arena.config.arguments import event_from
from arena.web.app import application
from arena.web.play import ListedBot, PlaySite
from referee.games import load_rules
from tests.helpers import ROOT, running, until
from tests.hosting import Visitor
from tests.sites import words

PROMPTED = (f"{sys.executable} -S {ROOT}/tests/bots/prompted.py", "--transport", "json")


@contextmanager
def playing(page, folder, *args, replies=""):
    """A game that has begun. The prompted bot has `replies`, such as 2.b1 for the second move."""
    for reply in replies.split():
        (folder / reply).touch()
    command = ("play", *args, "--web", "--time", "100/move")
    with running(*command, stdout=subprocess.PIPE, cwd=folder) as server:
        page.open(url := server.stdout.readline().strip())
        page.follow("#begin")
        yield url, server


def pick(page, *picks):
    for each in picks:
        page.click(f'[data-pick="{each}"]')


def turns_are(page, *turns):
    """And it is the person's move."""
    page.says("#moves li", *turns)
    until(lambda: "Your move" in page.texts("#news")[0])


def opponent(bot, game="quadrex", **keys):
    """From a bot's table, whose name is the public one. The player's is SECRET."""
    table = bot | {"name": f"SECRET {bot['name']}"}
    keys = {"game": game, "opening_moves": 0, "transport": "pipe"} | keys
    event = event_from(keys, ("", table), ("", {"name": "other", "command": "unused"}))
    return ListedBot(bot["name"], event.entrants[0].player)


@contextmanager
def mounted(opponents, game="quadrex", options=None, on_trouble=None, **more):
    """The address of a site that has play below /play/, as a league has."""
    rules = load_rules(game, {"size": 3} if options is None else options)
    site = PlaySite(game, rules, lambda: opponents, **more)
    app = application([Mount("/play", routes=site.routes)], address=None)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener, closing(site):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with log.shown_by(on_trouble):
            thread = log.thread(server.run, [listener])
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/play/"
        finally:
            server.should_exit = True
            thread.join()


class Guest(Visitor):
    """A browser with one game open. It follows a redirect, and comes as through a local proxy."""

    def __init__(self, url, address="192.0.2.1"):
        self.lobby = urlsplit(url).path
        self._address = address
        super().__init__(SimpleNamespace(url=url.removesuffix(self.lobby) + "/"))

    def ask(self, method, path, body=None, **headers):
        answer = super().ask(method, path, body, X_Forwarded_For=self._address, **headers)
        if answer.status != 303:
            return answer
        self.game = urljoin(path, answer.headers["Location"])
        return self.get(self.game)

    def begin(self, name, seat="first"):
        return self.post(self.lobby, {"opponent": name, "seat": seat})

    def page(self):
        return self.get(self.game).text

    def settled(self):
        """The page, once the bot has nothing more to do."""
        return until(lambda: 'data-thinking="1"' not in (page := self.page()) and page)

    def send(self, **fields):
        return self.post(self.game, fields)

    def move(self, text):
        return self.send(move=text, version=version(self.settled()))

    def legal(self):
        found = re.search("data-choices='(.*?)'", self.settled())
        return (
            list(dict.fromkeys(move for move, _ in json.loads(found[1])["ways"])) if found else []
        )

    def moves(self):
        turns = re.findall(r'<b class="by\d">(.*?)</b>', self.settled())
        return [html.unescape(move).rstrip("+-") for turn in turns for move in turn.split()]


def version(page):
    return re.search(r'data-version="(\d+)"', page)[1]


def said(page, element):
    return words(re.search(rf'<p id="{element}".*?</p>', page, re.S)[0])
