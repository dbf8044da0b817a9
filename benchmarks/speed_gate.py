"""How often `arena match --expect-same --max-slowdown 0` fails two copies of one program, and how
often it finds a real slowdown. Every trial is a real match, with a seed and copies of its own."""

import argparse
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from arena import run_event
from arena.builds.build import check_out
from arena.config.arguments import Side, against_itself, comparison_between
from arena.standings.model import Compared

_UNEVEN = str(Path(__file__).with_name("uneven_bot.py"))

Commands = tuple[list[str], list[str]]


def champion_copies(folder: Path) -> Commands:
    """Two files, since where a file's pages lie in memory can bear on its speed."""
    (champion,) = against_itself("sample:champion", {"format": "tune"}, {}).entrants
    built = check_out(champion, None)
    new, base = (shutil.copy(built.player.program.command[0], folder / each) for each in "ab")
    return [str(new)], [str(base)]


def uneven(effort: float) -> Callable[[Path], Commands]:
    start = [sys.executable, "-S", "-P", _UNEVEN]
    return lambda _: ([*start, str(effort)], [*start, "1"])


CASES: dict[str, tuple[Callable[[Path], Commands], int]] = {
    "champion": (champion_copies, 300),
    "uneven": (uneven(1), 100_000),
    "slower": (uneven(1.3), 100_000),
}
"""Each with its budget of nodes."""


def trial(case: str, seed: int, pairs: int) -> Compared:
    commands, nodes = CASES[case]
    with tempfile.TemporaryDirectory() as folder:
        new, base = commands(Path(folder))
        event = comparison_between(
            Side(new, "new"),
            Side(base, "base"),
            {"options": {"size": 5}, "transport": "json", "nodes": nodes, "seed": seed},
            name=None,
            games=pairs,
            max_slowdown=0,
        )
        compared = run_event(event, Path(folder, "out"), concurrency=1).standings().compared
    assert compared
    return compared


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--pairs", type=int, default=20)
    given = parser.parse_args()
    found = [trial(given.case, seed, given.pairs) for seed in range(given.trials)]
    speeds = [each.speed for each in found if each.speed]
    passed = sum(each.verdict == "same" for each in found)
    holding = sum(each.low <= 1 <= each.high for each in speeds)
    ratio = statistics.median(each.ratio for each in speeds)
    reach = statistics.median(each.high / each.ratio - 1 for each in speeds)
    print(f"{given.case}: {passed} of {len(found)} passed, and {holding} intervals held 1.")
    print(f"The median ratio was {ratio:.3f}, and the median interval {reach:.1%} on each side.")


if __name__ == "__main__":
    main()
