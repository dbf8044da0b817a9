"""`arena match --expect-same`: that a change makes no difference to a bot's play."""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import cast

from arena.api import run_event
from arena.audit.sameness import Answer, Difference, Sameness
from arena.cli.judged import Outcome
from arena.cli.signals import Controls
from arena.event.model import Entrant, Event
from arena.model import record
from arena.reports.board import draw
from arena.results import Game
from arena.storage.store import NAME, reading
from arena.text import counted, printable
from referee.games.interface import as_text


def compare(
    event: Event, out: Path | None, cluster: str | None, max_time: str | None, controls: Controls
) -> Outcome:
    """`event` is the self-play of both versions, the new one first. Raises an ArenaError."""
    early = Sameness(event.names[0], event.names[1])

    def stop_at_a_difference(game: Game) -> None:
        early.add(cast(record.Game, game.document()))
        if early.difference:
            controls["abort"].set()

    with nullcontext(out) if out else tempfile.TemporaryDirectory() as folder:
        if out and (out / NAME).is_file():
            early = _stored(event, out)
        results = run_event(
            event,
            folder,
            cluster=cluster,
            max_time=max_time,
            on_game=stop_at_a_difference,
            **controls,
        )
        found = _stored(event, results.path)
    return _outcome(event, found, controls["stop"].is_set() or controls["abort"].is_set())


def _stored(event: Event, folder: Path) -> Sameness:
    found = Sameness(event.names[0], event.names[1])
    with reading(folder) as store:
        for stored in store.records():
            found.add(stored.game())
    return found


def _outcome(event: Event, found: Sameness, signalled: bool) -> Outcome:
    new, base = event.names
    agreed = f"{counted(found.positions, 'position')} of {counted(found.games, 'game')}"
    difference, stopped_by, commands = found.difference, None, []
    if difference:
        commands = [_reproduction(event, each, difference) for each in event.entrants]
        verdict, status, said = "different", 1, [*_in_words(found, difference), *commands]
        said.append("A bot that is not deterministic differs from itself too: try BASE as NEW.")
    elif found.games < event.pairs:
        verdict, status, stopped_by = "inconclusive", 3, "stopped" if signalled else "max_time"
        said = [f"INCONCLUSIVE: the time ran out, with no difference in {agreed}."]
    elif found.forfeits:
        verdict, status = "inconclusive", 3
        said = [
            f"INCONCLUSIVE: no difference in {agreed}, but both forfeited "
            f"{counted(found.forfeits, 'game')}. Try `arena check`."
        ]
    else:
        verdict, status = "same", 0
        said = [f"SAME: {new} and {base} gave the same answers in all {agreed}."]
    document = {
        "verdict": verdict,
        "games": found.games,
        "positions": found.positions,
        "new": new,
        "base": base,
        "difference": difference and difference.document() | {"commands": commands},
    }
    return Outcome(list(map(printable, said)), status, document, stopped_by)


def _in_words(found: Sameness, difference: Difference) -> Iterator[str]:
    game, moves = difference.game, difference.moves
    yield (
        f"DIFFERENT: first at move {difference.number} of game {game['pair_number']}, "
        f"after agreeing in {counted(found.positions, 'position')}."
    )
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


def _reproduction(event: Event, entrant: Entrant, difference: Difference) -> str:
    game, player, git = difference.game, entrant.player, entrant.git
    command = shlex.join(entrant.command)
    given = {
        "--bot": f"git:{git.ref}" if git else command,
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
