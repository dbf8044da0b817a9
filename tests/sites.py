"""Stores of made-up games, and ways to look at their site."""

import html
import json
import random
import re
import subprocess
from contextlib import contextmanager
from itertools import combinations, count

from arena.builds.identity import bot_settings
from arena.model.job import pair_of
from arena.model.record import Record, result_of
from arena.runner.resume import event_facts
from arena.standings.of_event import stored_schedule
from arena.storage.store import reading, writing
from arena.web.follower import Follower
from arena.web.names import Names
from arena.web.page_cache import PageCache
from arena.web.pages import Pages
from referee.core.reasons import FORFEITS
from referee.games import load_rules
from tests.helpers import running
from tests.leagues import due, event_of

SCRIPT = "<script>alert(1)</script>"
NAMES = [SCRIPT, "../x", "Ann", "ann"]
ALIKE = [f"team-deep-search-engine-{word}" for word in ("alpha", "beta", "gamma")]
CLOCKS = [{"time": "10+0.1", "margin_ms": 25}] * 2
slug = Names({"flags": None, "match": False, "format": "round-robin"}).slug


def entries(texts, game="quadrex", options=None):
    position, moves = load_rules(game, options).start(), []
    for number, text in enumerate(texts.split(), 1):
        seat = position.to_move
        position.play(text)
        moves.append({"text": text, "seat": seat, "elapsed_ms": number, "clock_ms": 9000 - number})
    return moves


def record(job, result="first", reason="rules", detail="so it ended", moves=(), **fields):
    header = job._asdict() | {"result": result, "reason": reason, "detail": detail}
    header |= {"clocks": CLOCKS, "opening_moves": 0, "worker": "SECRET"}
    header |= {"started_at": "2026-03-01T12:30:00.000Z"} | fields
    summary = result_of(header, moves)._replace(fingerprint=job.seed)
    return Record(summary, header, json.dumps(moves)), b"SECRET output"


def add(folder, records):
    with writing(folder) as store:
        store.add(list(records))


def new_event(folder, names, **facts):
    event = {"name": "League", "game": "quadrex", "options": {"size": 4}, "seed": 1, "pairs": 99}
    event |= {"format": "round-robin", "path": "/SECRET/event.toml"}
    bot = {"command": ["SECRET"], "cwd": "SECRET", "params": {"SECRET": 1}, "env": {"SECRET": 1}}
    event |= {
        "field": list(names),
        "match": "sprt" in facts or ("flags" in facts and len(names) > 1),
    }
    usual = event_of("ab")
    folder.mkdir(exist_ok=True)
    with writing(folder) as store:
        store.event = event_facts(usual) | event | facts
        store.bots = dict.fromkeys(names, bot_settings(usual.entrants[0]) | bot)
    return folder


def round_robin(names, pairs):
    rng, moves = random.Random(1), entries("a1 b2")
    for number in range(1, pairs + 1):
        for one, other in combinations(names, 2):
            for job in pair_of(1, one, other, number):
                result = rng.choice(["first", "second", "first", "second", "draw"])
                reason = "rules" if result == "draw" else rng.choice(["rules"] * 9 + [*FORFEITS])
                yield record(job, result, reason, moves=moves)


def play_rounds(folder, format, names, games, **facts):
    """The bot that comes first in `names` wins."""
    new_event(folder, names, format=format, field=names, pairs=1, **facts)
    with writing(folder) as store:
        for _ in range(games):
            job = due(stored_schedule(store))[0]
            won = names.index(job.first) < names.index(job.second)
            store.add([record(job, "first" if won else "second")])


def snapshot_of(folder, follower=None):
    with reading(folder) as store:
        return (follower or Follower()).catch_up(store)


def page(folder, path, live=None, **more):
    with reading(folder) as store:
        return Pages(store, Follower().catch_up(store), live, **more).page(path)


def words(source):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", source)).split())


def passing(games, bot="", opponent="", result="", reason=""):
    """The numbers of the games that a filter should find."""
    return [
        number
        for number, game in reversed(list(enumerate(games, 1)))
        if {bot, opponent} - {""} <= {game.first, game.second}
        and result in ("", game.result, game.loser and ("lost" if game.loser == bot else "won"))
        and reason in ("", game.reason, game.reason in FORFEITS and "forfeit")
    ]


def unhurried(site):
    """Makes a minute pass between requests, so that each is checked for changes."""
    site._cache = PageCache(count(0, 60).__next__)
    return site


@contextmanager
def serving(*folders, **options):
    with running("serve", *folders, "--port", 0, stdout=subprocess.PIPE, **options) as server:
        url = server.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:"), server.stderr.read()
        yield url, server


def cells(svg, symbol):
    found = re.findall(rf'href="#{symbol}" x="(\d+)" y="(\d+)"', svg)
    return sorted(f"{chr(97 + int(x) // 20)}{int(y) // 20 + 1}" for x, y in found)
