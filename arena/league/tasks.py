"""Work that needs the league at rest: a new season, and an erasure.

A task is written to the register before it begins, and is taken out by its last step. Whoever holds
the league carries it out: a served league pauses for it, and finishes one that a kill cut short.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from arena import log
from arena.errors import CannotRun
from arena.league.context import LOOK_EVERY
from arena.league.erasing import erase
from arena.league.register import Register, Task
from arena.league.restore import catch_up_register, refuse_older_stores
from arena.league.seasons import close_season
from arena.league.settings import Settings
from arena.service.folder import BeingServed


def carry_out(settings: Settings, ask: Callable[[Register], Task]) -> Task:
    """Returns once the task is done, and a served league is open again. `ask` raises BadInput if
    the task cannot be done."""
    with Register.of(settings.folder) as register:
        _wait_until_done(settings, register)
        with register.changing():
            if register.task:
                raise CannotRun("another command is changing the league; try again when it is done")
            register.task = task = ask(register)
        with log.announced("Waiting for the league to finish the games that it has begun"):
            _wait_until_done(settings, register)
    return task


def _wait_until_done(settings: Settings, register: Register) -> None:
    while True:
        if not (is_served := settings.folder.is_served()):
            with suppress(BeingServed), settings.folder.served():
                put_in_order(settings, register)
        if register.task is None and not (is_served and register.is_paused):
            return
        time.sleep(LOOK_EVERY)


def put_in_order(settings: Settings, register: Register) -> None:
    """Checks the league's databases against each other, and finishes any task. The caller holds it.

    A task that has begun may have left the databases apart, and brings them together itself.
    """
    if (task := register.task) is None or not task.has_begun:
        refuse_older_stores(settings.folder)
        catch_up_register(settings.folder, register)
    if task:
        with settings.folder.kept_from_tasks():
            register.task, register.is_paused = task._replace(has_begun=True), True
            if task.season:
                close_season(settings, register, task.season)
            else:
                erase(settings, register, task)
