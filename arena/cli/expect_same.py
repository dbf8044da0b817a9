"""`arena match --expect-same`: that a change makes no difference to a bot's play."""

import shlex
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import cast

from arena.api import run_event
from arena.cli.judged import MatchReport
from arena.cli.signals import Controls
from arena.config.event import Entrant, Event
from arena.model import record
from arena.reports.board import draw
from arena.reports.wording import PLAIN
from arena.results import Game
from arena.standings.sameness import EVENT_NAME, Answer, Difference, Sameness, stored_sameness
from arena.storage.store import NAME, reading
from arena.text import printable
from referee.games.interface import as_text

_STATUS = {"same": 0, "different": 1, "inconclusive": 3}


def compare(
    event: Event, out: Path | None, cluster: str | None, max_time: str | None, controls: Controls
) -> MatchReport:
    """`event` is the self-play of both versions, the new one first. Raises an ArenaError."""
    event = replace(event, name=EVENT_NAME)
    early = Sameness(event.names[0], event.names[1])

    def stop_at_a_difference(game: Game) -> None:
        early.add(cast(record.LoggedGame, game.document()))
        if early.difference:
            controls["abort"].set()

    with nullcontext(out) if out else tempfile.TemporaryDirectory() as folder:
        if out and (out / NAME).is_file():
            with reading(out) as store:
                for stored in store.records():
                    early.add(stored.game())
        results = run_event(
            event,
            folder,
            cluster=cluster,
            max_time=max_time,
            on_game=stop_at_a_difference,
            **controls,
        )
        with reading(results.path) as store:
            found = stored_sameness(store)
            commits = {name: bot["commit"] for name, bot in store.bots.items()}
    signalled = controls["stop"].is_set() or controls["abort"].is_set()
    return _outcome(event, found, commits, signalled)


def _outcome(
    event: Event, found: Sameness, commits: Mapping[str, str | None], signalled: bool
) -> MatchReport:
    new, base = event.names
    result = found.result(event.pairs)
    difference, stopped_by, commands, said = found.difference, None, [], [PLAIN.compared(result)]
    if difference:
        commands = [
            _reproduction(event, each, commits[each.name], difference) for each in event.entrants
        ]
        said += [*_in_words(found, difference), *commands]
        said.append("A bot that is not deterministic differs from itself too: try BASE as NEW.")
    elif found.games < event.pairs:
        stopped_by = "stopped" if signalled else "max_time"
    elif found.forfeits:
        said.append("Try `arena check`.")
    document = {
        "verdict": result.verdict,
        "games": found.games,
        "positions": found.positions,
        "new": new,
        "base": base,
        "difference": difference and difference.document() | {"commands": commands},
    }
    return MatchReport(list(map(printable, said)), _STATUS[result.verdict], document, stopped_by)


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


def _reproduction(
    event: Event, entrant: Entrant, commit: str | None, difference: Difference
) -> str:
    """A bot from git is named by the `commit` that played, since its ref may move."""
    game, player, git = difference.game, entrant.player, entrant.git
    command = shlex.join(entrant.command)
    given = {
        "--bot": f"git:{commit}" if git else command,
        "--repo": git and git.repo,
        "--build": git and git.build and git.build[-1],
        "--run": git and command,
        "--transport": player.program.transport,
        "--game": event.game,
        "--position": game.get("position"),
        "--nodes": player.terms.nodes,
        "--time": player.terms.time.base and player.terms.time.text,
        "--seed": str(game["seed"]),
        "--opening-moves": game["opening_moves"],
        "--move": difference.number,
    }
    words = [str(word) for pair in given.items() if pair[1] for word in pair]
    for flag, table in (("--option", game["options"]), ("--param", player.params)):
        words += [word for k, v in table.items() for word in (flag, f"{k}={as_text(v)}")]
    return shlex.join(
        ["arena", "analyse", *words, "--as-played", "--moves", " ".join(difference.moves)]
    )
