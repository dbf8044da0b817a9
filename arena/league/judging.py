"""Builds and checks the submissions, one at a time."""

import asyncio
import time
from typing import NamedTuple

from arena.event.builds import build
from arena.event.model import Entrant
from arena.league.context import League, trouble_in_words
from arena.league.cores import move_to
from arena.league.register import Register, Submission
from arena.practice import advice
from arena.practice.check import Checker, Finding
from arena.practice.findings import describe
from arena.runner.commands import Stopped
from arena.text import printable, printable_lines
from arena.workers.strikes import Strikes

_CHECK_SECONDS = 180
_TOO_LONG = "Start quickly, and keep within the budget of each turn."
_SIGNAL_LAG = 0.3
_LOG_END = 16_000
"""Characters that are kept from each end of a build's output."""


class Verdict(NamedTuple):
    problem: str
    """Empty if it passed."""
    log: str


class Judge:
    def __init__(self, league: League) -> None:
        self._league = league
        self._strikes = Strikes()

    def step(self, register: Register) -> bool:
        """Says whether there was a submission. One that a kill cut short is still in the queue."""
        league, submission = self._league, next(iter(register.queue()), None)
        if submission is None:
            return False
        version = submission.version
        try:
            with league.core_for_a_build(league.check):
                register.start_build(version)
                verdict = self._judge(submission)
            if verdict.problem:  # a signal to the whole service may have reached the build first
                league.abort.wait(_SIGNAL_LAG)
                league.check()
        except Stopped:
            raise
        except Exception as error:
            if not self._strikes.strike(version.name):
                raise
            league.note(f"Warning: {trouble_in_words(error)}")  # and the queue moves on
            words = "The league could not build it, through no fault of yours. Tell its organiser."
            verdict = Verdict(words, "")
        del self._strikes[version.name]
        with register.changing():
            register.set_outcome(version, "failed" if verdict.problem else "passed", *verdict)
            if not verdict.problem:
                register.choose(version)
        league.note(verdict.problem or f"{version.name} has passed its checks.")
        return True

    def _judge(self, submission: Submission) -> Verdict:
        league, hidden = self._league, self._league.settings.hidden
        entrant = league.settings.entrant(submission.version.name, submission.upload)
        entrant = build(entrant, league.note, league.check, hidden).blind_to(hidden)
        assert entrant.source
        output = _shortened(entrant.source.log.decode(errors="replace"))
        if entrant.failure:
            problem = f"{entrant.name} {entrant.failure}".replace(submission.upload, "the upload")
            help_ = advice.SEALED_BUILD if output else advice.SOURCE
            return Verdict(printable(problem), printable_lines(f"{output}\n{help_}".strip()))
        findings = [Finding("build"), *asyncio.run(self._check(entrant))]
        if league.cores.spare and any(each.advice == advice.HURRY for each in findings):
            findings[1:] = self._check_undisturbed(entrant)
        log = printable_lines(output) + "\n".join(map(describe, findings))
        failure = next((each for each in findings if each.problem), None)
        words = (
            f'{entrant.name} failed the check "{failure.check}": {failure.problem}'
            if failure
            else ""
        )
        return Verdict(printable(words), log)

    def _check_undisturbed(self, entrant: Entrant) -> list[Finding]:
        """Pages share the core of the checks, and no bot may fail for their sake."""
        league = self._league
        with league.loans.borrow(league.check):
            move_to(league.cores.rated[:1])
            try:
                return asyncio.run(self._check(entrant))
            finally:
                move_to(league.cores.spare)

    async def _check(self, entrant: Entrant) -> list[Finding]:
        event, findings = self._league.settings.ladder, list[Finding]()
        checker, late = Checker(entrant.player, findings.append), time.monotonic() + _CHECK_SECONDS
        task = asyncio.create_task(checker.run({event.game: [event.rules]}))
        while not task.done() and time.monotonic() < late:
            await asyncio.wait([task], timeout=0.1)
            self._league.check()
        if task.done():
            task.result()
            return findings
        words = f"the checks took over {_CHECK_SECONDS} seconds"
        return [*findings, Finding("all of the checks", words, advice=_TOO_LONG)]


def _shortened(output: str) -> str:
    if len(output) <= 2 * _LOG_END:
        return output
    return f"{output[:_LOG_END]}\n[...]\n{output[-_LOG_END:]}"
