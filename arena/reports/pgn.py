"""Games as PGN: in full for chess, and with the moves in a comment for other games."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TextIO, cast

from arena.errors import BadInput
from arena.formats import kind_of
from arena.formats.meetings import InRounds
from arena.formats.plan import Plan
from arena.model.program_marks import marks_of
from arena.model.record import LoggedGame, MoveEntry, Record, rules_of
from arena.reports.board import SCORES, mate_words
from arena.storage.store import Store
from arena.text import printable
from referee.core.clock import TimeControl
from referee.core.reasons import Reason
from referee.games import RulesError, fen, load_rules
from referee.games.chess import Chess, ChessPosition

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
    in_rounds, event = issubclass(kind_of(Plan.of_store(store)), InRounds), store.event["name"]
    versions = {
        name: bot["version"] for name, bot in store.amendments().in_keys(store.bots).items()
    }
    for record in store.records():
        game = record.game()
        round = f"{game['round']}.{game['pair_number']}" if in_rounds else str(game["pair_number"])
        if _is_chess(game):
            moves = chess_moves(game, _with_nodes)
        else:  # chess readers would refuse the moves
            texts = " ".join(move["text"] for move in game["moves"]).replace("}", ")")
            moves = iter(f"{{{texts}}}".split())
        file.write(pgn_text(pgn_tags(record, game, event, round, versions), moves))


def pgn_tags(
    record: Record, game: LoggedGame, event: str, round: str, versions: Mapping[str, str]
) -> dict[str, str]:
    tags = {
        "Event": event,
        "Site": "?",
        "Date": game["started_at"][:10].replace("-", "."),
        "Round": round,
        "White": game["first"],
        "Black": game["second"],
        # A game that was never played must not be rated, and readers pass over this result.
        "Result": "*" if game["reason"] == Reason.ABSENT else SCORES[game["result"]],
        "Variant": game["game"],
        "GameId": game["id"],
        "StartedAt": game["started_at"],
        "Pair": game["pair"],
        "Programs": marks_of(game),
        "Termination": game["reason"],
        "TerminationDetails": printable(game["detail"])[:255],  # the most that PGN allows
    }
    if "chance_key" in game:
        tags["ChanceKey"] = game["chance_key"]
    for colour in ("White", "Black"):
        if version := versions.get(tags[colour]):
            tags[f"Engine{colour}Name"] = version
    if _is_chess(game):
        del tags["Variant"]
        tags |= _chess_tags(game) | {"Fingerprint": f"{record.result.fingerprint:#x}"}
    return tags


def pgn_text(tags: Mapping[str, str], moves: Iterable[str]) -> str:
    """A move and its comment stay on one line."""
    lines = [""]
    for words in (*moves, tags["Result"]):
        if lines[-1] and len(lines[-1]) + len(words) >= 79:
            lines.append("")
        lines[-1] = f"{lines[-1]} {words}".lstrip()
    header = (f'[{tag} "{_tag_value(value)}"]' for tag, value in tags.items())
    return "\n".join([*header, "", *lines, "", ""])


def chess_moves(
    game: LoggedGame,
    note: Callable[[MoveEntry], str],
    spell: Callable[[ChessPosition, str], str] = ChessPosition.san,
) -> Iterator[str]:
    """Each move with its number. `note` gives the comment on an engine's move."""
    position = cast(ChessPosition, rules_of(game).start())
    for index, move in enumerate(game["moves"]):
        words = "book" if index < game["opening_moves"] else note(move)
        played = f"{position.move_number()} {spell(position, move['text'])}"
        yield f"{played} {{{words}}}" if words else played
        position.play(move["text"])


def engine_note(move: MoveEntry) -> str:
    """As fastchess and cutechess write it: the mover's pawns or plies to mate, depth and time."""
    seconds = f"{move['elapsed_ms'] / 1000:.3f}s"
    if "mate" not in move and "score" not in move:
        return seconds
    mate = move.get("mate")
    score = mate_words(2 * mate - (mate > 0)) if mate else f"{move.get('score', 0) / 100:+z.2f}"
    return f"{score}/{move.get('depth', 0)} {seconds}"


def _with_nodes(move: MoveEntry) -> str:
    return engine_note(move) + (f", n={move['nodes']:.0f}" if "nodes" in move else "")


def _is_chess(game: LoggedGame) -> bool:
    """Another package may have registered a game of that name."""
    try:
        return game["game"] == "chess" and isinstance(load_rules("chess"), Chess)
    except RulesError as error:
        raise BadInput(str(error)) from None


def _chess_tags(game: LoggedGame) -> dict[str, str]:
    tags = {"Termination": _TERMINATIONS.get(game["reason"], "normal"), "Reason": game["reason"]}
    white, black = (_time_control(clock["time"]) for clock in game["clocks"])
    if white == black:
        tags["TimeControl"] = white
    else:
        tags |= {"WhiteTimeControl": white, "BlackTimeControl": black}
    if game["options"].get("chess960"):
        tags |= {"Variant": "Chess960", "SetUp": "1", "FEN": fen.START}
    if "position" in game:
        tags |= {"SetUp": "1", "FEN": game["position"]}
    return tags | {"PlyCount": str(len(game["moves"]))}


def _time_control(text: str) -> str:
    """In seconds. PGN has no way to spell a delay."""
    clock = TimeControl.parse(text)
    if not clock.base or clock.delay:
        return "?" if clock.delay else "-"
    period = f"{clock.period}/" if clock.period else ""
    increment = f"+{clock.increment / 1e6:.12g}" if clock.increment else ""
    return f"{period}{clock.base / 1e6:.12g}{increment}{'/move' if clock.per_move else ''}"


def _tag_value(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"')
