"""Games as PGN: in full for chess, and with the moves in a comment for other games."""

import re
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, TextIO, cast

from arena.errors import BadInput
from arena.formats import kind_of
from arena.formats.meetings import InRounds
from arena.formats.plan import Plan
from arena.model.program_marks import marks_of
from arena.model.record import LoggedGame, MoveEntry, rules_of
from arena.reports.board import SCORES, mate_words
from arena.storage.store import Store
from arena.text import printable
from referee.core.reasons import Reason
from referee.games import RulesError

if TYPE_CHECKING:
    from referee.games.chess import ChessPosition

_TERMINATIONS: dict[str, str] = {
    Reason.ADJUDICATION: "adjudication",
    Reason.TIME: "time forfeit",
    Reason.ILLEGAL_MOVE: "rules infraction",
    Reason.PROTOCOL_ERROR: "rules infraction",
    Reason.DISCONNECT: "abandoned",
    Reason.ABSENT: "unterminated",
}
"""The PGN standard's words for endings. Any other ending is `normal`."""


def pgn(store: Store, file: TextIO) -> None:
    event = store.event
    in_rounds = issubclass(kind_of(Plan.of_store(store)), InRounds)
    for record in store.records():
        game = record.game()
        # A game that was never played must not be rated, and readers pass over this result.
        score = "*" if game["reason"] == Reason.ABSENT else SCORES[game["result"]]
        round = f"{game['round']}." if in_rounds else ""
        tags = {
            "Event": event["name"],
            "Site": "?",
            "Date": game["started_at"][:10].replace("-", "."),
            "Round": f"{round}{game['pair_number']}",
            "White": game["first"],
            "Black": game["second"],
            "Result": score,
            "Variant": game["game"],
            "GameId": game["id"],
            "StartedAt": game["started_at"],
            "Pair": game["pair"],
            "Programs": marks_of(game),
            "Termination": game["reason"],
            "TerminationDetails": printable(game["detail"])[:255],  # the most that PGN allows
        }
        if position := _chess_start(game):
            del tags["Variant"]
            tags |= _chess_tags(game) | {"Fingerprint": f"{record.result.fingerprint:#x}"}
            moves = " ".join(_chess_moves(game, position))
        else:  # chess readers would refuse the moves
            moves = "{" + " ".join(move["text"] for move in game["moves"]).replace("}", ")") + "}"
        file.writelines(f'[{tag} "{_tag_value(value)}"]\n' for tag, value in tags.items())
        file.write(f"\n{textwrap.fill(f'{moves} {score}', 79, break_on_hyphens=False)}\n\n")


def _chess_start(game: LoggedGame) -> "ChessPosition | None":
    try:
        position = rules_of(game).start() if game["game"] == "chess" else None
    except RulesError as error:
        raise BadInput(str(error)) from None
    return cast("ChessPosition", position) if hasattr(position, "san") else None


def _chess_tags(game: LoggedGame) -> dict[str, str]:
    tags = {"Termination": _TERMINATIONS.get(game["reason"], "normal"), "Reason": game["reason"]}
    white, black = (_time_control(clock["time"]) for clock in game["clocks"])
    if white == black:
        tags["TimeControl"] = white
    else:
        tags |= {"WhiteTimeControl": white, "BlackTimeControl": black}
    if "position" in game:
        tags |= {"SetUp": "1", "FEN": game["position"]}
    return tags | {"PlyCount": str(len(game["moves"]))}


def _time_control(text: str) -> str:
    if text.lower() == "none":
        return "-"
    return text if re.fullmatch(r"([0-9]+/)?[0-9.]+(\+[0-9.]+|/move)?", text) else "?"


def _chess_moves(game: LoggedGame, position: "ChessPosition") -> Iterator[str]:
    for index, move in enumerate(game["moves"]):
        number = position.fen().split()[-1] + ("..." if move["seat"] else ".")
        note = "book" if index < game["opening_moves"] else _engine_note(move)
        yield f"{number} {position.san(move['text'])} {{{note}}}"
        position.play(move["text"])


def _engine_note(move: MoveEntry) -> str:
    """As fastchess and cutechess write it: the mover's pawns or plies to mate, depth and time."""
    seconds = f"{move['elapsed_ms'] / 1000:.3f}s"
    if "mate" not in move and "score" not in move:
        return seconds
    mate = move.get("mate")
    score = mate_words(2 * mate - (mate > 0)) if mate else f"{move.get('score', 0) / 100:+z.2f}"
    return f"{score}/{move.get('depth', 0)} {seconds}"


def _tag_value(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"')
