"""What a move costs, between bots that answer at once."""

import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks import instant_uci
from benchmarks.echo import echo
from benchmarks.instant_bot import scripts
from benchmarks.metering import Cost, instant_event, module, pinned, spent, started, steady
from benchmarks.rounds import Settings, alternate, judge, ratios, table

GAMES = ("quadrex", "triangle-quadrex", "quitapon")


def pipe(settings: Settings) -> list[bool]:
    """19x19 Quadrex between lean bots, with every process on one core."""
    rows = {name: partial(instant_event, name, settings.seconds) for name in ("json", "pipe")}
    if settings.fastchess:
        rows["fastchess"] = partial(_fastchess, settings.fastchess, settings.seconds)
    with pinned():
        costs = alternate(settings.rounds, rows)
    _show(costs)
    if not settings.fastchess:
        print("Give --fastchess PATH to compare with it.")
        return []
    ours, theirs = ([c.moves / c.wall for c in costs[name]] for name in ("pipe", "fastchess"))
    return [judge("moves a second, pipe over fastchess", ratios(ours, theirs), "at least", 1)]


def grpc(settings: Settings) -> list[bool]:
    """19x19 Quadrex between lean bots, beside a bare grpc.aio echo."""
    rows = {
        "echo": lambda: echo(module("instant_bot"), settings.seconds)[0],
        "grpc": lambda: instant_event("grpc", settings.seconds),
    }
    costs = alternate(settings.rounds, rows)
    _show(costs)
    return [_judge_cpu("grpc over the echo", costs["grpc"], costs["echo"], 1.2)]


def legal(settings: Settings) -> list[bool]:
    """Each game over gRPC, lean and with board and legal."""
    rows = {
        f"{game}, {kind}": partial(
            instant_event, "grpc", settings.seconds, game, lean=kind == "lean"
        )
        for game in GAMES
        for kind in ("lean", "full")
    }
    costs = alternate(settings.rounds, rows)
    _show(costs)
    return [
        _judge_cpu(f"{game} full over lean", costs[f"{game}, full"], costs[f"{game}, lean"], 2)
        for game in GAMES
    ]


def _fastchess(binary: Path, seconds: float) -> Cost:
    """With its rules, clocks and PGN output on, in games about as long as the instant bots'."""
    length = round(mean(map(len, scripts("quadrex", frozenset()))))
    engine = [f"cmd={sys.executable}", f"args={shlex.join([instant_uci.__file__, str(length)])}"]
    command = [str(binary.resolve()), "-each", "tc=60+1", "-rounds", "50000", "-concurrency", "1"]
    command += ["-engine", "name=a", *engine, "-engine", "name=b", *engine]
    command += ["-pgnout", "file=games.pgn", "-ratinginterval", "0", "-autosaveinterval", "0"]
    with tempfile.TemporaryDirectory() as folder:
        with started(command, Path(folder)) as process:
            games, wall, referee, *bots = spent(steady(process, "Finished game", seconds))
        stored = Path(folder, "games.pgn").read_text(encoding="utf-8")
    moves = len(instant_uci.script(length))
    if stored.count(f'[PlyCount "{moves}"]') < games:
        raise SystemExit(f"fastchess did not play its games out:\n{stored[:2000]}")
    return Cost(games, games * moves, wall, referee, sum(bots))


def _show(costs: dict[str, list[Cost]]) -> None:
    def figures(cost: Cost) -> list[float]:
        cpu = [1e6 * each / cost.moves for each in (cost.referee, cost.coordinator, cost.bots)]
        return [cost.moves / cost.wall, *cpu, round(cost.games and cost.moves / cost.games)]

    headings = ["moves/s", "referee us/move", "coordinator us/move", "bots us/move", "moves/game"]
    table(headings, {name: list(map(figures, rounds)) for name, rounds in costs.items()})


def _judge_cpu(what: str, ours: list[Cost], theirs: list[Cost], target: float) -> bool:
    one, other = ([cost.referee / cost.moves for cost in side] for side in (ours, theirs))
    return judge(f"referee CPU a move, {what}", ratios(one, other), "at most", target)
