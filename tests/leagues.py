"""Ways to run leagues of many quick bots, and to stop them at a chosen point."""

import sys
from contextlib import contextmanager
from pathlib import Path

from arena.config.load import build_event
from arena.formats import schedule_for
from arena.formats.schedule import Request
from arena.model.record import Result
from tests.helpers import ROOT, logged, running, until


def steady(name, **keys):
    command = [sys.executable, "-S", str(ROOT / "tests/bots/steady.py"), name]
    return {"name": name, "command": command, "transport": "json", **keys}


def command(folder, *flags):
    return "run", folder / "event.toml", "--out", folder / "out", *flags


@contextmanager
def held(folder, games, *flags):
    """A run that has stored at least this many games, and whose bots begin no more."""
    (folder / "hold").write_text(str(games))
    with running(*command(folder, *flags)) as process:
        until(lambda: len(logged(folder / "out")) >= games or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        yield process
    (folder / "hold").unlink()


def event_of(names, **keys):
    bots = [{"name": str(name), "command": "x"} for name in names]
    return build_event({"game": "quadrex", "bots": bots, **keys}, Path("/e"), [])


def result_of(job, winner, fingerprint=None):
    result = {job.first: "first", job.second: "second", None: "draw"}[winner]
    return Result(job.id, job.pair, *job.names, result, "rules", fingerprint)


def schedule_of(event, played=()):
    return schedule_for(event.plan, played)


def due(schedule):
    """Every job that it hands out before it needs a result."""
    return list(iter(lambda: schedule.take(Request(schedule.plan.field)), None))
