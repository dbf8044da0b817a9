"""Ways to host a real queue on loopback, with a repository and a member's clone of it."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

from arena import open_results
from arena.queue.folder import QueueFolder
from arena.queue.register import Register
from arena.queue.settings import create_queue
from tests.helpers import ROOT, arena, git, running, until
from tests.hosting import Visitor

MANIFEST = 'command = "python3 -S bot.py"\nbuild = "sh build.sh"\ntransport = "json"\n'
USUAL = 'options = { size = 4 }\ntime = "30/move"\nopening_moves = 3\n'


def commit(repo, files, message="change"):
    for name, text in files.items():
        (repo / name).write_text(text)
    git(repo, "add", ".")
    git(repo, "commit", "-m", message)
    return git(repo, "rev-parse", "HEAD")


class Queue:
    """Its engine resigns less often the nearer `skill` is to 70, and main has 10."""

    def __init__(self, home, settings=""):
        self.home, self.path, self.log = home, home / "queue", home / "serve.log"
        self.origin, self.clone = home / "origin", home / "clone"
        self.origin.mkdir()
        git(self.origin, "init", "-b", "main")
        source = (ROOT / "tests/bots/tunable.py").read_text()
        source = source.replace(
            'start.get("params", {})', '{"skill": "10"} | start.get("params", {})'
        )
        (self.origin / "source.py").write_text(source)
        files = {"bot.toml": MANIFEST, "build.sh": "cp source.py bot.py\n", "arena.toml": USUAL}
        commit(self.origin, files)
        git(home, "clone", self.origin, self.clone)
        self.tokens = {"organiser": create_queue(self.path, [f"file://{self.origin}"])}
        with Register.of(QueueFolder(self.path)) as register:
            self.tokens |= {name: register.invite(name) for name in ("Ann", "Bo")}
        file = self.path / "queue.toml"
        file.write_text(settings + file.read_text().replace("public = false", ""))
        self.url = "http://127.0.0.1:0/"

    @contextmanager
    def served(self, *flags):
        """Gives the process. It ends by SIGKILL, and starts again on the same port."""
        command = "queue", "serve", self.path, "--port", urlsplit(self.url).port, *flags
        env = os.environ | {"ARENA_CACHE": str(self.home / "cache")}
        with (
            open(self.log, "a") as log,
            running(*command, stdout=subprocess.PIPE, stderr=log, env=env) as server,
        ):
            self.url = server.stdout.readline().strip()
            assert "://127.0.0.1:" in self.url, self.log.read_text()
            yield server
        assert "Traceback" not in self.log.read_text().replace("| Traceback", "")

    def options(self, member="Ann"):
        own = {"ARENA_TOKEN": self.tokens[member], "ARENA_CACHE": str(self.home / "own-cache")}
        return {"cwd": self.clone, "env": os.environ | own}

    def ask(self, *words, member="Ann", status=0):
        with patch.dict(os.environ, self.options(member)["env"]):  # so that the command is forked
            return arena(*words, "--to", self.url, status=status, cwd=self.clone)

    def json(self, *words, member="Ann", status=0):
        return json.loads(self.ask(*words, "--json", member=member, status=status).stdout)

    def submit(self, *flags, bots=("git:HEAD", "git:origin/main"), member="Ann"):
        return self.json("match", *bots, *flags, "--no-wait", member=member)["id"]

    def visitor(self, member="Ann"):
        return Visitor(self, self.tokens[member])

    def browser(self, member=None):
        visitor = Visitor(self)
        if member:
            assert visitor.post("/join", {"token": self.tokens[member]}).status == 303
        return visitor

    def test(self, number):
        return self.visitor().get(f"/api/tests/{number}").json

    def once(self, number, condition):
        def look():
            time.sleep(0.1)
            is_met = condition(test := self.test(number))
            assert is_met or test["state"] != "broken", test["problem"]
            return is_met and test

        return until(look, 100)

    def ended(self, number):
        return self.once(number, lambda test: test["state"] not in ("waiting", "running"))

    def games(self, number):
        return list(open_results(self.path / "tests" / str(number)).games())

    def improve(self, skill=70):
        """Changes the member's working tree."""
        text = (self.origin / "source.py").read_text().replace('"10"', f'"{skill}"')
        (self.clone / "source.py").write_text(text)
