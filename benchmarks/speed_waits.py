"""What a user waits for apart from moves: a large event's reports, and bots' starts."""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from arena.formats import schedule_for
from arena.formats.plan import Plan
from arena.formats.schedule import Request
from arena.model.job import Job
from arena.model.record import Record, result_of
from arena.runner.recorder import rewrite_derived_files
from arena.storage import store as stores
from benchmarks.made_up import describe
from benchmarks.rounds import Settings, alternate, judge, ratios, table
from benchmarks.site_scale import Event, load_ms, served

_ARENA = [sys.executable, "-P", "-m", "arena"]
_ROUNDS = 3


def swiss(settings: Settings) -> list[bool]:
    """`arena standings` for 1,000 bots: a Swiss event, and as many games of a round robin."""
    names = [f"bot {number}" for number in range(settings.games(1000) + 2 * (settings.scale < 1))]
    with tempfile.TemporaryDirectory() as home:
        rows = {}
        for format in ("swiss", "round-robin"):
            _make_up(folder := Path(home, format), format, names, _ROUNDS * len(names))
            rows[format] = partial(_seconds, [*_ARENA, "standings", str(folder)])
        found = alternate(settings.rounds, rows)
    table(["seconds", "CPU seconds"], found)
    ours, theirs = ([wall for wall, _ in each] for each in found.values())
    return [judge("time, Swiss over round robin", ratios(ours, theirs), "at most", 2)]


def crosstable(settings: Settings) -> list[bool]:
    """The served crosstable of 300 bots who have all met: its first load, and later ones."""
    bots = settings.games(300)
    with tempfile.TemporaryDirectory() as home:
        event = Event(Path(home, str(bots * (bots - 1))), bots, bots * (bots - 1))
        with served(event.folder) as url:
            first, *later = (load_ms(f"{url}crosstable.html") for _ in range(1 + settings.rounds))
    table(["ms"], {"first": [[first]], "later": [[each] for each in later]})
    return [judge("a later load over the first", [each / first for each in later], "at most", 0.2)]


def many_bots(settings: Settings) -> list[bool]:
    """Whole round robins of sample:random at 9x9 Quadrex over pipe, with every process's CPU."""
    many = max(settings.games(300), 8)
    games = many * (many - 1)
    rows = {
        "5 bots": [[_cpu_a_game(5, max(1, games // 200))]],
        f"{many} bots": [[_cpu_a_game(many, 1)]],
    }
    table(["CPU ms/game"], rows)
    (few,), (most,) = rows.values()
    return [judge("CPU a game, many bots over 5", ratios(most, few), "at most", 4)]


def _cpu_a_game(bots: int, pairs: int) -> float:
    text = f'game = "quadrex"\noptions.size = 9\ntransport = "pipe"\npairs = {pairs}\n'
    text += "".join(f'[[bots]]\nname = "b{n}"\ncommand = "sample:random"\n' for n in range(bots))
    with tempfile.TemporaryDirectory() as home:
        (file := Path(home, "many.toml")).write_text(text, encoding="utf-8")
        _, cpu = _seconds([*_ARENA, "run", str(file)])
    return 1000 * cpu / (bots * (bots - 1) * pairs)


def _seconds(command: Sequence[str]) -> list[float]:
    """By the clock, and of CPU in all its processes."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    quiet = subprocess.DEVNULL
    subprocess.run(command, stdout=quiet, stderr=quiet, env=env, check=True)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return [wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime]


def _make_up(folder: Path, format: str, names: Sequence[str], games: int) -> None:
    """A store with the first games of that schedule, and results drawn by lot."""
    keys = {"rounds": _ROUNDS} if format == "swiss" else {}
    plan, rng = Plan(format, 1, names, 1, keys), random.Random(1)
    schedule, request, records = schedule_for(plan), Request(dict.fromkeys(names)), list[Record]()
    while len(records) < games and (job := schedule.take(request)):
        records.append(_record(job, rng.choice(["first", "second"])))
        schedule.add(records[-1].result)
    folder.mkdir()
    with stores.writing(folder) as store:
        describe(store, names, name=format, format=format, pairs=1, **keys)
        store.add([(record, None) for record in records])
        rewrite_derived_files(store)


def _record(job: Job, result: str) -> Record:
    header: Any = job._asdict() | {"result": result, "reason": "rules", "detail": "generated"}
    return Record(result_of(header, [])._replace(fingerprint=job.seed), header, "[]")
