"""Measures real events beside their baselines, and judges each speed target. Linux only.

It exits 1 if a target is missed. The methods are in docs/contributors/benchmarks.md.
"""

import argparse
import signal
from collections.abc import Callable
from pathlib import Path

from benchmarks import (
    speed_clocks,
    speed_cores,
    speed_moves,
    speed_pauses,
    speed_scale,
    speed_waits,
)
from benchmarks.rounds import Settings

PARTS: dict[str, Callable[[Settings], list[bool]]] = {
    "pipe": speed_moves.pipe,
    "grpc": speed_moves.grpc,
    "legal": speed_moves.legal,
    "overcharge": speed_clocks.overcharge,
    "fast-clock": speed_clocks.fast_clock,
    "shortest-clock": speed_clocks.shortest_clock,
    "hog": speed_pauses.hog,
    "cores": speed_cores.cores,
    "cluster": speed_cores.cluster,
    "long": speed_scale.long_event,
    "coordinator": speed_scale.coordinator,
    "crew": speed_scale.crew,
    "many-bots": speed_waits.many_bots,
    "swiss": speed_waits.swiss,
    "crosstable": speed_waits.crosstable,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(PARTS)}")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2, help="of each row in each round")
    parser.add_argument(
        "--scale", type=float, default=1, help="of the games of the parts that count games"
    )
    parser.add_argument("--fastchess", type=Path, metavar="PATH", help="the baseline for pipe")
    given = parser.parse_args()
    if unknown := [part for part in given.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    if min(given.rounds, given.seconds, given.scale) <= 0:
        parser.error("--rounds, --seconds and --scale must be above 0")
    if given.fastchess and not given.fastchess.is_file():
        parser.error(f"{given.fastchess} is not a file")
    settings = Settings(given.rounds, given.seconds, given.scale, given.fastchess)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or suspended processes would stay
    verdicts = []
    for part in given.parts or PARTS:
        print(f"\n{part}: {PARTS[part].__doc__}", flush=True)
        verdicts += PARTS[part](settings)
    raise SystemExit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
