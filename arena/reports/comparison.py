"""What `arena match --expect-same` found."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from arena.config.entrants import is_url, resolve
from arena.config.game import game_flag
from arena.model import record
from arena.reports.board import draw
from arena.reports.wording import PLAIN
from arena.standings.sameness import Answer, Difference, Sameness, stored_sameness
from arena.storage.store import Store
from arena.text import printable
from referee.core.draws import seat_seed
from referee.games.interface import as_text

_STATUS = {"same": 0, "different": 1, "slower": 1, "inconclusive": 3}


def report(store: Store) -> tuple[list[str], int, dict[str, Any], str | None]:
    """The fields of a `MatchReport`."""
    found, games = stored_sameness(store), store.event["pairs"]
    result = found.result(games)
    difference, stopped_by, commands, said = found.difference, None, [], [*PLAIN.compared(result)]
    if difference:
        commands = [_reproduction(store, name, difference) for name in (found.new, found.base)]
        said += [*_in_words(found, difference), *commands]
        said.append("A bot that is not deterministic differs from itself too: try BASE as NEW.")
    elif found.games < games:
        stopped_by = "max_time" if store.out_of_time else "stopped"
    elif found.forfeits:
        said.append("Try `arena check`.")
    document = {
        "verdict": result.verdict,
        "games": found.games,
        "positions": found.positions,
        "new": found.new,
        "base": found.base,
        "speed": result.speed and asdict(result.speed),
        "difference": difference and difference.document() | {"commands": commands},
    }
    return list(map(printable, said)), _STATUS[result.verdict], document, stopped_by


def _in_words(found: Sameness, difference: Difference) -> Iterator[str]:
    game, moves = difference.game, difference.moves
    yield f"Moves so far: {' '.join(moves) or 'none'}"
    position = record.rules_of(game).start()
    for move in moves:
        position.play(move)
    yield from draw(position).plain.splitlines()
    yield f"{found.new}: {_answer(difference.new)}"
    yield f"{found.base}: {_answer(difference.base)}"
    yield "To ask each again:"


def _answer(answer: Answer) -> str:
    numbers = (f"{key} {answer[key]:.15g}" for key in answer if key not in ("text", "reason"))
    ended = f"the game ended ({answer['reason']})" if "reason" in answer else ""
    return ", ".join(filter(None, [answer.get("text"), ended, *numbers]))


def _seed_sent(difference: Difference) -> int:
    game, rules = difference.game, record.rules_of(difference.game)
    if not rules.hides_information:
        return game["seed"]
    position = rules.start()
    for move in difference.moves:
        position.play(move)
    return seat_seed(game["chance_key"], game["seed"], position.to_move)


def _reproduction(store: Store, name: str, difference: Difference) -> str:
    """A bot from git is named by the commit that played, since its ref may move."""
    game, bot = difference.game, store.bots[name]
    tables = (store.event["flags"] or {}).get("bots", ())
    table: dict[str, Any] = next((each for each in tables if each.get("name") == name), {})
    git, command = table.get("git", {}), shlex.join(bot["command"])
    repo = git.get("repo", ".")
    given = {
        "--bot": f"git:{bot['commit']}" if bot["commit"] else command,
        "--repo": repo if is_url(repo) else git and resolve(Path(store.event["path"]).parent, repo),
        "--build": git.get("build"),
        "--run": bot["commit"] and table.get("command"),
        "--transport": bot["transport"],
        "--game": game_flag(game),
        "--position": game.get("position"),
        "--nodes": bot["nodes"],
        "--time": bot["time"] != "none" and bot["time"],
        "--seed": str(_seed_sent(difference)),
        "--opening-moves": game["opening_moves"],
        "--move": difference.number,
    }
    words = [str(word) for pair in given.items() if pair[1] for word in pair]
    for flag, table in (("--option", game["options"]), ("--param", bot["params"])):
        words += [word for k, v in table.items() for word in (flag, f"{k}={as_text(v)}")]
    return shlex.join(
        ["arena", "analyse", *words, "--as-played", "--moves", " ".join(difference.moves)]
    )
