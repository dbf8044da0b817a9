from pathlib import Path

from arena.config.load import build_event


def test_the_mistakes_of_every_nested_table_are_reported_at_once():
    bots = [{"name": name, "command": "x"} for name in "abc"]
    bots[0]["git"] = {"Ref": "main", "buld": "make"}
    document = {
        "game": "quitapon",
        "format": "ladder",
        "sprt": {"elo0": 0, "Elo0": 1},
        "qualify": {"results": "earlier", "top": 1},
        "adjudicate": {"resign": {"score": 1, "move": 2}, "draw": 3},
        "bots": bots,
    }
    found = []
    assert build_event(document, Path("/e.toml"), found) is None
    assert sorted(f"{key}: {words}" for key, words in found) == [
        "adjudicate.draw: must be a table, such as { key = 1 }, not 3",
        "adjudicate.resign.move: unknown key; did you mean 'moves'?",
        "adjudicate.resign.moves: is required",
        "bots[1].git.buld: unknown key; did you mean 'build'?",
        "qualify.top: must be at least 2, not 1",
        "qualify: is only for a round robin, a Swiss event or a knockout",
        "sprt.Elo0: is given twice",
        "sprt.elo1: is required",
        'sprt: cannot be given together with format = "ladder"',
        "sprt: needs exactly two bots: the new one, and then its base",
    ]
