"""Builds and checks the submissions, one at a time."""

import asyncio
import time
from contextlib import nullcontext
from typing import NamedTuple

from arena import log
from arena.builds.build import build
from arena.config.event import Entrant
from arena.errors import CannotRun, in_words
from arena.league import packages, uploads
from arena.league.context import League, failed_again, lost_build
from arena.league.cores import move_to
from arena.league.register import Register, Submission
from arena.model.versions import Version
from arena.runner.commands import Stopped
from arena.runner.field import RETRY_PAUSE
from arena.storage.store import reading
from arena.text import printable_lines
from arena.tools import advice
from arena.tools.check import Checker, Finding
from arena.tools.check_event import findings_of_build
from arena.tools.findings import describe, headline

_CHECK_SECONDS = 180
_TOO_LONG = "Start quickly, and keep within the budget of each turn."
_SIGNAL_LAG = 0.3
_SHOW_EVERY = 0.5
_INSTALL_AGAIN = 300
"""Seconds until `python_packages` are tried again, if pip could not install them."""
_LOG_END = 16_000
"""Characters that are kept from each end of a build's output."""


class Verdict(NamedTuple):
    problem: str
    """Why the submission failed. It is empty if the submission passed."""
    log: str


class _Log:
    """The log of one submission. It is stored as it grows, so that its entrant can watch."""

    def __init__(self, register: Register, version: Version) -> None:
        self._register, self._version = register, version
        self._output, self._stored, self._next_at = b"", "", 0.0
        self.findings: list[Finding] = []

    @property
    def text(self) -> str:
        output = printable_lines(_shortened(self._output.decode(errors="replace")))
        return output + "\n".join(map(describe, self.findings))

    def set_output(self, output: bytes) -> None:
        self._output = output
        self.show()

    def show(self) -> None:
        """Call it often; most calls do nothing."""
        if time.monotonic() > self._next_at:
            if (text := self.text) != self._stored:
                self._register.set_log(self._version, text)
            self._stored, self._next_at = text, time.monotonic() + _SHOW_EVERY


class Judge:
    def __init__(self, league: League) -> None:
        self._league = league
        self._next_try: dict[Version, float] = {}
        """When to try each held version again, by the monotonic clock."""
        self._install_at: float | None = 0
        """When to install `python_packages`, likewise. None once they are there."""

    def step(self, register: Register) -> bool:
        """Says whether there was a submission. One that a kill cut short is still in the queue."""
        self._install_packages()
        league, now = self._league, time.monotonic()
        due = (each for each in register.queue() if self._next_try.get(each.version, now) <= now)
        if (submission := next(due, None)) is None:
            return False
        version = submission.version
        try:
            with league.core_for_a_build(league.check):
                register.start_build(version)
                verdict = self._judge(submission, _Log(register, version))
            if verdict.problem:  # a signal to the whole service may have reached the build first
                league.abort.wait(_SIGNAL_LAG)
                league.check()
        except Stopped:
            raise
        except Exception as error:
            self._next_try[version] = time.monotonic() + RETRY_PAUSE  # and the queue moves on
            league.hold(register, version, in_words(error))
            return True
        with register.changing():
            register.set_outcome(version, "failed" if verdict.problem else "passed", *verdict)
            own = register.submissions_of(version.entrant)
            is_overtaken = any(e.state == "passed" and e.number > version.number for e in own)
            is_overtaken |= version.number <= register.went_back.get(version.entrant, 0)
            if not (verdict.problem or is_overtaken):
                register.choose(version)
        event = "version_failed" if verdict.problem else "version_passed"
        said = verdict.problem or f"{version.name} has passed its checks."
        log.info(event, said, entrant=version.entrant, bot=version.name)
        return True

    def _judge(self, submission: Submission, output: _Log) -> Verdict:
        """Raises an error if the fault is the league's."""
        league, settings, upload = self._league, self._league.settings, submission.upload
        uploads.read(settings.folder, upload)  # or its entrant would be blamed
        if not settings.has_joined(upload):
            packages.give_present(settings.folder, upload)
        entrant, hidden = settings.entrant(submission.version.name, upload), settings.hidden
        entrant = build(entrant, league.check, hidden, output.set_output).blind_to(hidden)
        assert entrant.source and entrant.build
        output.set_output(entrant.build.log)
        if entrant.failure:
            (unbuilt,) = findings_of_build(entrant)
            if self._has_built(entrant.source.version) and not unbuilt.missing:
                raise CannotRun(failed_again(entrant))
            problem = self._problem(entrant, unbuilt).replace(upload, "the upload")
            return Verdict(problem, f"{output.text}\n{unbuilt.advice}".strip())
        asyncio.run(self._check(entrant, output))
        if league.cores.spare and any(each.advice == advice.HURRY for each in output.findings):
            self._check_undisturbed(entrant, output)
        failure = next((each for each in output.findings if each.problem), None)
        if failure and (why := lost_build(entrant)):
            raise CannotRun(why)
        return Verdict(self._problem(entrant, failure) if failure else "", output.text)

    def _problem(self, entrant: Entrant, failure: Finding) -> str:
        """Raises CannotRun if the bot may lack only what the league has yet to install."""
        if failure.missing and self._install_at is not None:
            raise CannotRun(f"it needs {failure.missing}, and python_packages is not installed")
        return headline(entrant.name, failure)

    def _install_packages(self) -> None:
        league, asked = self._league, self._league.settings.league.python_packages
        if self._install_at is not None and self._install_at <= time.monotonic():
            with league.core_for_a_build(league.check) if asked else nullcontext():
                is_done = packages.install(league.settings.folder, asked, league.check)
            self._install_at = None if is_done else time.monotonic() + _INSTALL_AGAIN

    def _has_built(self, source: str | None) -> bool:
        """Whether a source with this hash has joined the ladder before."""
        with reading(self._league.settings.folder.path) as store:
            return bool(source) and any(e["source"] == source for e in store.bots.values())

    def _check_undisturbed(self, entrant: Entrant, output: _Log) -> None:
        """Pages share the core of the checks, and no bot may fail for their sake."""
        league = self._league
        with league.commands.borrow_core(league.check):
            move_to(league.cores.rated[:1])
            try:
                asyncio.run(self._check(entrant, output))
            finally:
                move_to(league.cores.spare)

    async def _check(self, entrant: Entrant, output: _Log) -> None:
        event, late = self._league.settings.ladder, time.monotonic() + _CHECK_SECONDS
        output.findings = findings = findings_of_build(entrant)
        if findings[-1].problem:
            return
        checker = Checker(entrant.player, findings.append, entrant.python)
        task = asyncio.create_task(checker.run({event.game: [event.rules]}))
        while not task.done() and time.monotonic() < late:
            await asyncio.wait([task], timeout=0.1)
            self._league.check()
            output.show()
        if task.done():
            task.result()
        else:
            words = f"the checks took over {_CHECK_SECONDS} seconds"
            output.findings = [*findings, Finding("all of the checks", words, advice=_TOO_LONG)]


def _shortened(output: str) -> str:
    if len(output) <= 2 * _LOG_END:
        return output
    return f"{output[:_LOG_END]}\n[...]\n{output[-_LOG_END:]}"
