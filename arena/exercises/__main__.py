"""Writes a game's exercises anew: `python -m arena.exercises GAME`. It takes a few minutes."""

import json
import random
import sys
from collections import Counter
from dataclasses import asdict, replace
from itertools import count

from arena.exercises import connection_finder, quitapon_finder
from arena.exercises.exercise import GAMES, GRADES, Exercise, file_of


def generate(game: str) -> list[Exercise]:
    """The same exercises on every run, the easiest first."""
    finder = quitapon_finder if game == "quitapon" else connection_finder
    quotas, found = finder.QUOTAS[game], []
    lacking = Counter(
        {(theme, grade): quotas[theme][grade - 1] for theme in quotas for grade in GRADES}
    )
    for seed in count():
        if not lacking.total():
            break
        if each := finder.find(game, random.Random(seed), lambda *kind: lacking[kind] > 0):
            lacking[each.theme, each.grade] -= 1
            found.append(each)
            print(f"Seed {seed}: {each.theme}, grade {each.grade}. {lacking.total()} to find.")
    themes = list(quotas)
    found.sort(key=lambda each: (each.grade, themes.index(each.theme), len(each.moves)))
    numbers = {theme: count(1) for theme in themes}
    return [replace(each, name=f"{each.theme}-{next(numbers[each.theme])}") for each in found]


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in GAMES:
        sys.exit(f"Give one of these games: {', '.join(GAMES)}.")
    lines = [json.dumps(asdict(each), separators=(",", ":")) for each in generate(sys.argv[1])]
    file_of(sys.argv[1]).write_text("\n".join([*lines, ""]), "utf-8")
