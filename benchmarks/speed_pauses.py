"""How much of its core a bot keeps on its own turns, against a bot with four busy children."""

from dataclasses import replace
from functools import partial

import uvloop

from benchmarks.launching import ROOT, cpu_seconds, module, pinned
from benchmarks.rounds import Settings, alternate, judge, table
from referee.bots.launch import LaunchedBot, Launcher, Program
from referee.bots.pool import Player
from referee.core.clock import TimeControl
from referee.core.game import GameState, Terms
from referee.games import load_rules
from referee.host import Fixture, Host
from referee.play import play_turns
from referee.processes import tree
from referee.processes.sandbox import Sandbox


def hog(settings: Settings) -> list[bool]:
    """Two sandboxed bots on one core. Of their processor time in one's turns, its own share."""

    def kept(transport: str, think_ms: int, ponder: bool = False) -> float:
        thinker = Program(
            tuple(module("thinking_bot", "ms", think_ms)),
            str(ROOT),
            transport,
            max_processes=8,
            sandbox=Sandbox(has_samples=True),
            ponder=ponder,
        )
        turns = min(max(1, round(settings.seconds * 1000 / think_ms)), 100)
        with pinned():
            programs = [thinker, replace(thinker, command=tuple(module("hog_bot")))]
            return uvloop.run(_percent_kept(programs, turns))

    paused = {
        f"{transport}, turns of {think_ms} ms": partial(kept, transport, think_ms)
        for transport, think_ms in (("pipe", 10), ("grpc", 10), ("grpc", 1000))
    }
    rows = {**paused, "ponder = true": partial(kept, "pipe", 100, ponder=True)}
    results = alternate(settings.rounds, rows)
    table(["percent kept"], {name: [(each,) for each in results[name]] for name in rows})
    return [judge(f"percent kept over {name}", results[name], "at least", 95) for name in paused]


async def _percent_kept(programs: list[Program], turns: int) -> float:
    terms = [Terms(name, TimeControl.parse("60/move")) for name in ("thinker", "hog")]
    players = list(map(Player, programs, terms))
    fixture, host = Fixture("quadrex", load_rules("quadrex", {}), "game", 1), Host(Launcher())
    try:
        bots = await host.greet(players, [fixture.game])
        for seat, bot in enumerate(bots):
            await host.start(bot, players[seat], fixture.start(players[seat], seat, ""))
        sessions, pids = [bot.session for bot in bots], list(map(_processes, bots))
        state = GameState(fixture.rules, (), terms, [session.stream for session in sessions])
        used = [0.0, 0.0]
        while state.ending is None and len(state.moves) < 2 * turns:
            mover, before = state.to_move, [sum(map(cpu_seconds, each)) for each in pids]
            await play_turns(state, sessions, one_turn=True)
            for seat in (0, 1) if mover == 0 else ():
                used[seat] += sum(map(cpu_seconds, pids[seat])) - before[seat]
        return 100 * used[0] / sum(used)
    finally:
        await host.close()


def _processes(bot: LaunchedBot) -> list[int]:
    return [bot.process.pid, *tree.descendants(bot.process.pid)]
