"""Builds and starts some of a league's bots, outside any run."""

from collections.abc import Sequence
from contextlib import closing

from arena.builds.build import build
from arena.config.event import Entrant
from arena.league.settings import Settings
from arena.runner.commands import Commands
from arena.runner.lineup import Lineup
from arena.runner.preflight import Preflight, try_bots
from arena.runner.start_workers import start_workers


def try_out(
    settings: Settings, entrants: Sequence[Entrant], commands: Commands
) -> tuple[Lineup, Preflight]:
    """Raises OSError if the arena fails a build, and Stopped."""
    built = [build(each, commands.check, settings.hidden) for each in entrants]
    event = settings.event(built, concurrency=1, pin=False)
    lineup = Lineup(event, settings.folder.path, commands.check)
    with closing(start_workers(event, None, lineup, commands)) as workers:
        return lineup, try_bots(workers, lineup, event.names, commands)
