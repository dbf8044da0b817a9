"""What a move costs, between bots that answer at once."""

from benchmarks import contenders
from benchmarks.contenders import arena
from benchmarks.launching import pinned
from benchmarks.rounds import Settings, judge, ratios, table
from benchmarks.slices import Cost, compare

GAMES = ("quadrex", "triangle-quadrex", "quitapon")


def pipe(settings: Settings) -> list[bool]:
    """19x19 Quadrex between lean bots, with every process on one core."""
    rows = {"json": arena("json"), "pipe": arena("pipe")}
    rows["pipe, no SDK"] = arena("pipe", bot="instant_bare")
    if settings.fastchess:
        rows["fastchess"] = contenders.fastchess(settings.fastchess)
    with pinned():
        costs = compare(settings, rows)
    _show(costs)
    if not settings.fastchess:
        print("Give --fastchess PATH to compare with it.")
        return []
    rates = {name: [cost.moves / cost.wall for cost in costs[name]] for name in costs}
    theirs = rates["fastchess"]
    return [
        judge(
            f"moves a second over fastchess's, {name}",
            ratios(rates[name], theirs),
            "at least",
            target,
        )
        for name, target in (("json", 0.7), ("pipe, no SDK", 1.7))
    ]


def grpc(settings: Settings) -> list[bool]:
    """19x19 Quadrex between lean bots, beside a bare grpc.aio echo."""
    costs = compare(settings, {"echo": contenders.echo, "grpc": arena("grpc")})
    _show(costs)
    return [_judge_cpu("grpc over the echo", costs["grpc"], costs["echo"], 1.2)]


def legal(settings: Settings) -> list[bool]:
    """Each game over gRPC, lean and with board and legal."""
    costs: dict[str, list[Cost]] = {}
    for game in GAMES:
        lean, full = arena("grpc", game), arena("grpc", game, bot="instant_bot --full")
        costs |= compare(settings, {f"{game}, lean": lean, f"{game}, full": full})
    _show(costs)
    return [
        _judge_cpu(f"{game} full over lean", costs[f"{game}, full"], costs[f"{game}, lean"], 2)
        for game in GAMES
    ]


def _show(costs: dict[str, list[Cost]]) -> None:
    def figures(cost: Cost) -> list[float]:
        cpu = [1e6 * each / cost.moves for each in (cost.referee, cost.coordinator, cost.bots)]
        return [cost.moves / cost.wall, *cpu, round(cost.moves / cost.games)]

    headings = ["moves/s", "referee us/move", "coordinator us/move", "bots us/move", "moves/game"]
    table(headings, {name: list(map(figures, rounds)) for name, rounds in costs.items()})


def _judge_cpu(what: str, ours: list[Cost], theirs: list[Cost], target: float) -> bool:
    one, other = ([cost.referee / cost.moves for cost in side] for side in (ours, theirs))
    return judge(f"referee CPU a move, {what}", ratios(one, other), "at most", target)
