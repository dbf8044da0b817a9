"""Drives one course between two ready seats.

Each reply sends the next turn straight from the transport's callback, with no task switch.
"""

import asyncio
from collections.abc import Sequence

from referee.clock import TICK
from referee.course import Course, Ending
from referee.seat import Seat, now
from referee.v1.referee_pb2 import BotMessage


async def play(course: Course, seats: Sequence[Seat]) -> Ending:
    loop = asyncio.get_running_loop()
    done: asyncio.Future[Ending] = loop.create_future()

    def advance() -> None:
        if course.ending is None:
            course.turn_sent(seats[course.to_move].link.send(course.next_turn()))
        else:
            finish()

    def finish() -> None:
        if course.ending and not done.done():
            done.set_result(course.ending)

    def on_reply(kind: str, message: BotMessage, arrived: int) -> None:
        if done.done():
            return
        try:
            course.reply(kind, message, arrived)
            advance()
        except Exception as error:  # a bug in the rules must not pass for a bot's silence
            done.set_exception(error)

    def check_faults() -> None:
        for number, seat in enumerate(seats):
            if seat.fault:
                course.forfeit(number, seat.fault)
        finish()

    timer: asyncio.TimerHandle

    def on_tick() -> None:
        nonlocal timer
        timer = loop.call_later(TICK / 1e6, on_tick)
        course.tick(now())
        finish()

    timer = loop.call_later(TICK / 1e6, on_tick)
    try:
        for seat in seats:
            seat.on_reply, seat.on_change = on_reply, check_faults
        check_faults()
        advance()
        return await done
    finally:
        timer.cancel()
        for seat in seats:
            seat.on_reply = seat.on_change = None
