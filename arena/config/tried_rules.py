"""Tries a user's options in a process apart, since OpenSpiel crashes on some that it accepts."""

import json
import random
import resource
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress

from referee.games import Rules, RulesError, load_rules
from referee.games.registry import check_registered_once

_LIMITS = {resource.RLIMIT_CPU: 10, resource.RLIMIT_DATA: 2 << 30, resource.RLIMIT_CORE: 0}
_MOVES = 500


def tried_rules(game: str, options: Mapping[str, object] | None) -> Rules:
    """Like `load_rules`, for options that nobody has played with yet."""
    check_registered_once(game)
    if options and game.startswith("openspiel:"):
        command = [sys.executable, "-P", "-m", __name__, game]
        given = json.dumps(dict(options), default=str).encode()
        if subprocess.run(command, input=given, capture_output=True, check=False).returncode:
            raise RulesError(
                f"OpenSpiel cannot play {game.partition(':')[2]} with these options: a random game "
                "crashed, had no legal move, or took over 10 seconds or 2 GiB"
            )
    return load_rules(game, options)


def _play_at_random(rules: Rules) -> None:
    position, rng = rules.start(), random.Random(1)
    for _ in range(_MOVES):
        position.board()
        if position.outcome:
            return
        position.play(rng.choice(position.legal_moves()))


if __name__ == "__main__":
    for kind, most in _LIMITS.items():
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(kind, (most, most))
    with suppress(RulesError):  # the caller gets the same error, and reports it
        _play_at_random(load_rules(sys.argv[1], json.load(sys.stdin)))
