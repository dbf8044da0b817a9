"""Finds out whether a program that did not start speaks another transport than it was given."""

import asyncio
from dataclasses import replace

from referee.bots.launch import Launcher, Program
from referee.core.protocol import Fault
from referee.transports.stdio import ENGINES

_SECONDS = 2


async def probed(fault: Fault, launcher: Launcher, program: Program, game: str) -> Fault:
    """Adds the transport that the program seems to speak, if any, to its failure to say `hello`."""

    def advised(advice: str, transport: str = "") -> Fault:
        return replace(fault, words=f"{fault.words}; {advice}", transport=transport)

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
            also = "" if own == game else f", and the game {own}"
            return advised(f"it speaks {transport.upper()}, so {_use(transport)}{also}", transport)
    for transport in others:
        if transport in ENGINES and ENGINES[transport].game == game:
            return advised(f"if it is a {transport.upper()} engine, {_use(transport)}", transport)
    if program.transport == "gtp":
        return advised("an engine may need a flag to speak GTP, such as GNU Go's --mode gtp")
    return fault


def _use(transport: str) -> str:
    return f'give it transport = "{transport}", or --transport {transport}'
