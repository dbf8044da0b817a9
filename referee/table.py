"""Drives one course between ready seats.

Each reply sends the next turn straight from the transport's callback, with no task switch.
"""

import asyncio
from collections.abc import Sequence

from referee.clock import TICK
from referee.course import Course
from referee.seat import Seat, now
from referee.v1.referee_pb2 import BotMessage


async def play(course: Course, seats: Sequence[Seat | None], *, one_turn: bool = False) -> None:
    """Returns when the game is over, an empty seat is to move, or `one_turn` has been played."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[None] = loop.create_future()
    timer: asyncio.TimerHandle

    def finish() -> None:
        if not done.done():
            done.set_result(None)

    def advance() -> None:
        if course.ending is None and (seat := seats[course.to_move]):
            course.turn_sent(seat.link.send(course.next_turn()))
        else:
            finish()

    then = finish if one_turn else advance

    def on_reply(kind: str, message: BotMessage, arrived: int) -> None:
        if done.done():
            return
        try:
            course.reply(kind, message, arrived)
            then()
        except Exception as error:  # a bug in the rules must not pass for a bot's silence
            done.set_exception(error)

    def check_faults() -> None:
        for number, seat in enumerate(seats):
            if seat and seat.fault:
                course.forfeit(number, seat.fault)
                finish()

    def on_tick() -> None:
        nonlocal timer
        timer = loop.call_later(TICK / 1e6, on_tick)
        if not done.done():
            course.tick(now())
        if course.ending:
            finish()

    timer = loop.call_later(TICK / 1e6, on_tick)
    try:
        for seat in filter(None, seats):
            seat.on_reply, seat.on_change = on_reply, check_faults
        check_faults()
        advance()
        await done
    finally:
        timer.cancel()
        for seat in filter(None, seats):
            seat.on_reply = seat.on_change = None
