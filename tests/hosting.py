"""Ways to host a real league on loopback, and to visit it as each of its people."""

import http.client
import io
import json
import os
import re
import secrets
import subprocess
import time
import zipfile
from contextlib import closing, contextmanager
from http.cookies import SimpleCookie
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from arena import open_results
from arena.league import invitations
from arena.league.create import create_league
from arena.league.folder import LeagueFolder
from arena.league.register import Register
from arena.league.settings import load_settings
from tests.helpers import running, toml, until

BOT = """\
import random, sys
from referee.client import Bot, Move, run

class Entry(Bot):
    name = "entry"

    def start(self, start):
        print({says!r}, file=sys.stderr)
        self.rng = random.Random(start.seed)

    def move(self, turn):
        {move}
        return Move(self.rng.choice(turn.legal))

run(Entry())
"""


HOUSE = [
    {"name": "greedy", "command": "sample:greedy", "anchor": 1000},
    {"name": "random", "command": "sample:random"},
]


def zip_of(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def bot_files(says="", build="", move="pass", top=""):
    """A random player. It prints `says` as each game starts, and runs `move` on each turn."""
    text = top + BOT.format(says=says, move=move)
    keys = {"command": "python3 bot.py", "transport": "pipe"} | ({"build": build} if build else {})
    return {"bot.py": text, "bot.toml": "".join(f"{k} = {toml(v)}\n" for k, v in keys.items())}


def bot_zip(**how):
    return zip_of(bot_files(**how))


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode(errors="replace")

    @property
    def json(self):
        return json.loads(self.body)


class Visitor:
    """Keeps its cookies as a browser does, or with a `token`, sends that as `arena submit` does."""

    def __init__(self, league, token=None):
        self.league = league
        self.token = token
        self.cookies = SimpleCookie()

    def ask(self, method, path, body=None, **headers):
        """A header that is None is left out."""
        address = urlsplit(self.league.url)
        usual = {
            "Authorization": self.token and f"Bearer {self.token}",
            "Cookie": "; ".join(f"{k}={v.value}" for k, v in self.cookies.items()) or None,
            "Origin": self.league.url[:-1] if method == "POST" and not self.token else None,
        }
        given = usual | {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection(address.hostname, address.port, 90)) as connection:
            connection.request(method, path, body, {k: v for k, v in given.items() if v})
            response = connection.getresponse()
            self.cookies.load(response.headers.get("Set-Cookie", ""))
            return Answer(response.status, response.headers, response.read())

    def get(self, path, **headers):
        return self.ask("GET", path, **headers)

    def post(self, path, fields=(), file=None, **headers):
        if file is None:
            kind, body = "application/x-www-form-urlencoded", urlencode(fields).encode()
        else:
            edge = secrets.token_hex(8)
            head = f'--{edge}\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n'
            kind = f"multipart/form-data; boundary={edge}"
            body = head.encode() + file + f"\r\n--{edge}--\r\n".encode()
        return self.ask("POST", path, body, Content_Type=kind, **headers)

    def hand_in(self, data):
        """Returns the version's number, as soon as it is acknowledged."""
        answer = self.ask("POST", "/api/versions", data)
        assert answer.status == 202, answer.text
        return answer.json["number"]

    def version(self, number):
        return self.get(f"/api/versions/{number}").json

    def once(self, number, condition):
        """That version, when it meets the condition. Asking oftener would meet the rate limit."""

        def look():
            time.sleep(0.15)
            return condition(version := self.version(number)) and version

        return until(look, 100)

    def verdict(self, number):
        return self.once(number, lambda v: v["status"] in ("playing", "earlier", "failed"))

    def rated(self, number):
        return self.once(number, lambda version: version["elo"] is not None)


class Hosted:
    """A league of 4x4 Quadrex. `keys` go in its league.toml, in place of any that are there."""

    def __init__(self, home, *names, **keys):
        self.path = home / "league"
        self.env = os.environ | {"ARENA_CACHE": str(home / "cache")}
        self.log = home / "serve.log"
        self.tokens = {"organiser": create_league(self.path, "quadrex", {"size": 4})}
        usual = {"time": "30/move", "transport": "pipe", "games_per_version": 4, "bots": HOUSE}
        self.set(**usual | keys)
        listed = [(name, {"initial": name[0]}) for name in names]
        with self.register() as register:
            made = invitations.invite(self.settings(), register, listed)
        self.tokens |= {each.name: each.token for each in made}

    def set(self, **keys):
        text = (file := self.path / "league.toml").read_text()
        if "bots" in keys:
            text = text.partition("[[bots]]")[0]
        if "final" in keys:
            text = re.sub(r"(?s)\[final\].*?\n\n", "", text)
        for key, value in keys.items():
            written = f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else toml(value)
            text = f"{key} = {written}\n" + re.sub(rf"(?m)^{key} = .*\n", "", text, count=1)
        file.write_text(text)

    def settings(self):
        return load_settings(LeagueFolder.at(self.path))

    def register(self):
        return Register.of(LeagueFolder.at(self.path))

    @contextmanager
    def served(self, **options):
        """Gives the process. It ends by SIGKILL."""
        command = "league", "serve", self.path, "--port", 0
        with (
            open(self.log, "a") as log,
            running(
                *command, stdout=subprocess.PIPE, stderr=log, env=self.env, **options
            ) as server,
        ):
            self.url = server.stdout.readline().strip()
            assert "://127.0.0.1:" in self.url, self.log.read_text()
            yield server
        assert "Traceback" not in self.log.read_text().replace("| Traceback", "")

    def client(self, name):
        return Visitor(self, self.tokens[name])

    def browser(self, name=None):
        visitor = Visitor(self)
        if name:
            assert visitor.post("/join", {"token": self.tokens[name]}).status == 303
        return visitor

    def standings(self, below=""):
        return open_results(self.path / below).standings()

    def games(self, below=""):
        return list(open_results(self.path / below).games())
