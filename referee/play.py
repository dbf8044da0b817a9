"""Drives one game's turns between bots that are ready.

Each reply sends the next turn straight from the transport's callback, with no task switch,
unless a bot is to be paused in between.
"""

import asyncio
from collections.abc import Sequence

from referee.core.clock import TICK
from referee.core.game import GameState
from referee.session import Session, now
from referee.v1.referee_pb2 import BotMessage


async def play_turns(
    state: GameState, sessions: Sequence[Session | None], *, one_turn: bool = False
) -> None:
    """Returns when the game is over, an empty seat is to move, or `one_turn` has been played."""
    if not any(session and session.pause for session in sessions):
        await _play(state, sessions, one_turn)
        return
    while state.ending is None and (mover := sessions[state.to_move]):
        await _play(state, sessions, one_turn=True)
        if mover.pause:
            await mover.pause()  # no clock runs meanwhile
        if one_turn:
            return


async def _play(state: GameState, sessions: Sequence[Session | None], one_turn: bool) -> None:
    loop = asyncio.get_running_loop()
    done: asyncio.Future[None] = loop.create_future()
    timer: asyncio.TimerHandle

    def finish() -> None:
        if not done.done():
            done.set_result(None)

    def advance() -> None:
        if state.ending is None and (session := sessions[state.to_move]):
            state.turn_sent(session.link.send(state.next_turn()))
        else:
            finish()

    then = finish if one_turn else advance

    def on_reply(kind: str, message: BotMessage, arrived: int) -> None:
        if done.done():
            return
        try:
            state.reply(kind, message, arrived)
            then()
        except Exception as error:  # a bug in the rules must not become a loss on time
            done.set_exception(error)

    def check_faults() -> None:
        for number, session in enumerate(sessions):
            if session and session.fault:
                state.forfeit(number, session.fault)
                finish()

    def on_tick() -> None:
        nonlocal timer
        timer = loop.call_later(TICK / 1e6, on_tick)
        if not done.done():
            state.tick(now())
        if state.ending:
            finish()

    timer = loop.call_later(TICK / 1e6, on_tick)
    try:
        for session in filter(None, sessions):
            session.on_reply, session.on_change = on_reply, check_faults
            session.on_follow_up = state.follow_up_sent
        check_faults()
        advance()
        await done
    finally:
        timer.cancel()
        for session in filter(None, sessions):
            session.on_reply = session.on_change = session.on_follow_up = None
