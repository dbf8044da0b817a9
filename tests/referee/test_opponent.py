"""Asking a bot about positions, and the codes of the faults that come back."""

import pickle
from dataclasses import replace

import pytest

from referee.bots.pool import NoShow
from referee.core.reasons import Code
from referee.opponent import Opponent, Question
from tests.helpers import noted
from tests.referee.test_host import GOOD, fixture, hosted, player


def test_a_question_continues_the_game_or_begins_another(tmp_path):
    question = Question(player("bot", "good", notes=tmp_path), fixture("g"), 0)

    async def work(host):
        opponent = Opponent(host)
        lines = ([], ["a1", "d4"], ["a1", "c4"])
        replies = [await opponent.ask(question._replace(moves=moves)) for moves in lines]
        await opponent.concede(question._replace(moves=opponent.moves))
        return [reply.move.text for reply in replies]

    assert hosted(work) == ["a1", "b1", "b1"]
    heard = noted(tmp_path, "heard")
    assert " ".join(next(iter(each)) for each in heard) == "start turn turn end start turn end"
    assert heard[3]["end"]["result"] == "void"
    assert (heard[6]["end"]["result"], heard[6]["end"]["detail"]) == ("first", "person resigned")


@pytest.mark.parametrize(
    ("mode", "code"), [("crash", Code.CLOSED), ("hang", Code.LATE_MOVE), ("garbage", Code.GARBAGE)]
)
def test_a_bot_that_fails_is_ended_and_its_fault_has_a_code(mode, code):
    async def work(host):
        bot = player("bot", mode, "json", time="none", watchdog=1)
        return await Opponent(host).ask(Question(bot, fixture("g"), 0)), host.running

    reply, running = hosted(work)
    assert running == []
    assert pickle.loads(pickle.dumps(reply)).failure.code == code


def test_a_command_that_cannot_run_has_its_own_code():
    missing = replace(GOOD, program=replace(GOOD.program, command=("/no/such/program",)))
    with pytest.raises(NoShow) as caught:
        hosted(lambda host: Opponent(host).ask(Question(missing, fixture("g"), 0)))
    assert caught.value.faults["good"].code == Code.NOT_STARTED
