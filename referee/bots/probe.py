"""Finds out whether a program that did not start speaks another transport than it was given."""

import asyncio
from dataclasses import replace

from referee.bots.launch import Launcher, Program
from referee.transports.stdio import ENGINES

_SECONDS = 2


async def transport_advice(launcher: Launcher, program: Program, game: str) -> str:
    """Words to add to the reason why it did not, or none."""

    async def speaks(transport: str) -> bool:
        bot = await launcher.launch("", replace(program, transport=transport))
        try:
            await bot.session.wait(min(_SECONDS, program.startup_timeout))
            return bot.session.stream.awaited is None
        finally:
            await bot.stop()

    others = [each for each in ENGINES if each != program.transport]
    if program.transport in ENGINES:
        others.append("json")
    for transport, answered in zip(others, await asyncio.gather(*map(speaks, others)), strict=True):
        if answered:
            own = ENGINES[transport].game if transport in ENGINES else game
            return (
                f"; it speaks {transport.upper()}, so {_use(transport)}"
                + f", and the game {own}" * (own != game)
            )
    for transport in others:
        if transport in ENGINES and ENGINES[transport].game == game:
            return f"; if it is a {transport.upper()} engine, {_use(transport)}"
    if program.transport == "gtp":
        return "; an engine may need a flag to speak GTP, such as GNU Go's --mode gtp"
    return ""


def _use(transport: str) -> str:
    return f'give it transport = "{transport}", or --transport {transport}'
