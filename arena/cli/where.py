"""Where a match, a tuning or self-play is played: here, on a cluster, or by a queue."""

import math
import shlex
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena import log
from arena.cli import flags
from arena.cli.shared import print_json
from arena.cli.signals import Controls
from arena.errors import BadInput, CannotRun, Interrupted, OutOfTime

if TYPE_CHECKING:
    from arena.config.event import Event
    from arena.config.project import Project
    from arena.queue.client import Client, Test

_NO_CORE = "Waiting for a core."
_PROGRESS_EVERY = 10
"""Seconds between two lines of a queued test's figures."""


@dataclass(frozen=True)
class Where:
    cluster: str | None
    to: str | None
    is_local: bool
    priority: int | None
    wait: bool

    def beneath(self, project: "Project", *bots: str) -> "Where":
        """The project's queue takes the tests of commits, unless a flag says otherwise."""
        kinds = {bot.partition(":")[0].lower() for bot in bots}
        is_for_a_queue = "git" in kinds and kinds <= {"git", "sample"}
        if [bool(self.to), self.cluster is not None, self.is_local].count(True) > 1:
            raise BadInput("give only one of --to, --cluster and --local")
        where = self
        if is_for_a_queue and self.to is None and self.cluster is None and not self.is_local:
            where = replace(self, to=project.to)
        if where.to is None and (self.priority is not None or not self.wait):
            raise BadInput("--priority and --no-wait are for a queue, which --to names")
        return where

    def resume(self, out: Path | None) -> str | None:
        """The advice for a test that has not ended. None if nothing of it is kept."""
        command = shlex.join(["arena", *sys.argv[1:]])
        if self.to is not None:
            return f"The queue goes on with the test. To wait for it again: {command}"
        return f"To resume: {command}" if out else None

    def play(
        self,
        event: "Event",
        folder: Path,
        controls: Controls,
        *,
        max_time: str | None,
        quiet: bool,
        as_json: bool,
    ) -> None:
        """Leaves the games in `folder`. With --no-wait, it ends the command instead."""
        if self.to is None:
            from arena.api import run_event

            run_event(
                event, folder, cluster=self.cluster, max_time=max_time, quiet=quiet, **controls
            )
            return
        from arena.config.arguments import seconds
        from arena.queue.client import Client

        client, deadline = Client.from_environment(self.to), seconds(max_time) or math.inf
        _QueuedTest(client, controls, time.monotonic() + deadline).play(
            self, event, folder, as_json
        )


def where(
    cluster: flags.Cluster = None,
    to: Annotated[
        str | None, typer.Option(metavar="URL", help="Submit it to this queue, with ARENA_TOKEN.")
    ] = None,
    priority: Annotated[
        int | None, typer.Option(min=-1000, max=1000, help="In a queue, higher goes first; 0.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="For the result of a test in a queue.")] = True,
    local: Annotated[
        bool, typer.Option("--local", help="Play here, though arena.toml names a queue.")
    ] = False,
) -> Where:
    return Where(cluster, to, local, priority, wait)


@dataclass
class _QueuedTest:
    client: "Client"
    controls: Controls
    deadline: float
    test: "Test | None" = None

    def play(self, where: Where, event: "Event", folder: Path, as_json: bool) -> None:
        client = self.client
        test = self.test = client.submit(event, folder, where.priority, self._check)
        news = "Submitted as" if test["is_new"] else "You submitted this before, as"
        log.info("submitted", f"{news} test {test['id']}: {client.page_of(test)}")
        if not where.wait:
            if as_json:
                print_json(test | {"url": client.page_of(test)})
            else:
                print(test["id"])
            raise typer.Exit
        with suppress(OutOfTime):
            self._follow(test)
        test, page = self.test, client.page_of(test)
        if test["state"] == "broken":
            error = BadInput if test["exit_status"] == BadInput.status else CannotRun
            raise error(f"{test['problem']}\nThis is test {test['id']}: {page}")
        if test["state"] == "stopped":
            raise CannotRun(
                f"test {test['id']} has no result, because {test['problem']} "
                "The same command resumes it."
            )
        self.deadline = math.inf if test["state"] == "finished" else time.monotonic() + 30
        if not client.download(test, event, folder, self._check):
            raise OutOfTime(f"The time ran out before the first game. {where.resume(None)}")

    def _follow(self, submitted: "Test") -> None:
        """Repeats what the test's runs say, but not what they said before this command began."""
        heard = set() if submitted["is_new"] else set(map(tuple, submitted["said"]))
        line, speak_at = "", time.monotonic() + 2
        for test in self.client.follow(submitted, self._check):
            self.test = test
            for _, words in (each for each in test["said"] if tuple(each) not in heard):
                log.info("queue", words)
            heard = set(map(tuple, test["said"]))
            now = test["so_far"]
            if test["state"] == "waiting":
                now = f"Waiting for the queue: {why}" if (why := test["problem"]) else _NO_CORE
            if now and now != line and time.monotonic() > speak_at:
                log.info("progress", line := now)
                speak_at = time.monotonic() + _PROGRESS_EVERY

    def _check(self) -> None:
        if self.controls["stop"].is_set() or self.controls["abort"].is_set():
            if self.test is None:
                raise Interrupted("Stopped before the queue acknowledged the test.")
            number, url = self.test["id"], self.client.url
            raise Interrupted(
                f"Test {number} goes on, and the same command finds it again. "
                f"To stop it: arena queue stop {number} --to {url}"
            )
        if time.monotonic() > self.deadline:
            raise OutOfTime("The time ran out before the queue answered.")
