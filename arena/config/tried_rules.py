"""Loads rules that nobody may have played with yet, and gives them a trial first."""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from arena.config import trial
from referee.games import Rules, RulesError, load_rules
from referee.games.failures import failure_in_words
from referee.games.files import GameFile
from referee.games.registry import check_registered_once

_WAIT_SECONDS = 300
"""For rules that wait for something, and so use no processor time."""


def tried_rules(game: str | GameFile, options: Mapping[str, object] | None) -> Rules:
    """Like `load_rules`. Quarena's own games need no trial, and OpenSpiel's only for the options
    that a user gives, since it crashes on some that it accepts. Raises RulesError."""
    texts = tuple((name, str(value)) for name, value in (options or {}).items())
    if isinstance(game, str):
        check_registered_once(game)
        if game.startswith("openspiel:"):
            if texts and (mistake := _mistake_of(game, texts, processes=1)):
                name = game.partition(":")[2]
                raise RulesError(f"OpenSpiel cannot play {name} with these options: {mistake}")
            return load_rules(game, options)
    try:
        rules = load_rules(game, options)
    except RulesError:
        raise
    except Exception as error:
        raise RulesError(f"the rules have a mistake: {failure_in_words(error) or error}") from None
    is_ours = type(rules).__module__.startswith("referee.games.")
    if not is_ours and (mistake := _mistake_of(rules.file or game, texts, processes=2)):
        raise RulesError(f"the rules have a mistake: {mistake}")
    return rules


@cache
def _mistake_of(game: str | GameFile, options: tuple[tuple[str, str], ...], processes: int) -> str:
    """Each process hashes texts differently, as a referee and its bots do, and so has another
    order for its sets."""
    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(partial(_trial, game, dict(options)), range(1, processes + 1))
    found = [first.mistake]
    for other in others:
        trails = zip(first.trails, other.trails, strict=False)
        found += [other.mistake, *(trial.difference(*both, first.names) for both in trails)]
    return next(filter(None, found), "")


def _trial(game: str | GameFile, options: dict[str, str], hash_seed: int) -> trial.Findings:
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", trial.__name__],
            input=pickle.dumps((game, options)),
            env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
            capture_output=True,
            timeout=_WAIT_SECONDS,
            check=True,
        )
        mistake, trails, names = pickle.loads(done.stdout)
    except (subprocess.SubprocessError, EOFError):
        limits = f"{trial.CPU_SECONDS} seconds or {trial.MEMORY_GIB} GiB"
        return trial.Findings(f"a random game crashed, or took over {limits}")
    return trial.Findings(mistake, [trial.Trail(*each) for each in trails], names)
