"""Ways to serve play in the browser, and to visit it without one."""

import html
import json
import re
import socket
import threading
from contextlib import closing, contextmanager

import httpx
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from arena.event.arguments import event_from
from arena.web.play import Opponent, PlaySite
from referee.games import load_rules
from tests.helpers import until
from tests.sites import words


def opponent(bot, game="quadrex", **keys):
    """From a bot's table, whose name is the public one. The player's is SECRET."""
    table = bot | {"name": f"SECRET {bot['name']}"}
    keys = {"game": game, "opening_moves": 0, "transport": "pipe"} | keys
    event = event_from(keys, ("", table), ("", {"name": "other", "command": "unused"}))
    return Opponent(bot["name"], event.entrants[0].player)


@contextmanager
def mounted(opponents, game="quadrex", options=None, **more):
    """The address of a site that has play below /play/, as a league has."""
    rules = load_rules(game, {"size": 3} if options is None else options)
    site = PlaySite(game, rules, lambda: opponents, **more)
    app = Starlette(routes=[Mount("/play", app=site.app)])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener, closing(site):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/play/"
        finally:
            server.should_exit = True
            thread.join()


class Visitor:
    """One browser's cookies, and the game that it has open."""

    def __init__(self, url, address="192.0.2.1"):
        self.url = url
        # As a proxy on the same machine would say it. No connection is kept, so none is left open.
        headers = {"X-Forwarded-For": address, "Connection": "close"}
        self.http = httpx.Client(
            headers=headers, follow_redirects=True, trust_env=False, verify=False, timeout=60
        )

    def begin(self, name, seat="first"):
        response = self.http.post(self.url, data={"opponent": name, "seat": seat})
        if response.is_success:
            self.game = str(response.url)
        return response

    def page(self):
        return self.http.get(self.game).text

    def settled(self):
        """The page, once the bot has nothing more to do."""
        return until(lambda: 'data-thinking="1"' not in (page := self.page()) and page)

    def post(self, **fields):
        return self.http.post(self.game, data=fields)

    def move(self, text):
        return self.post(move=text, version=version(self.settled()))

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
