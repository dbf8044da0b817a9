"""Games of Go as one SGF collection."""

from typing import TextIO

from arena.errors import BadInput
from arena.model.record import LoggedGame, rules_of
from arena.storage.store import Store
from arena.text import printable
from referee.core.reasons import Reason
from referee.games.go import GoPosition

_HOW: dict[str, str] = {Reason.RESIGNATION: "R", Reason.TIME: "T", Reason.ADJUDICATION: ""}
"""Any other loss off the board is `F`, a forfeit."""
_RULES = "Tromp-Taylor without suicide"
"""Chinese rules would take dead stones off the board before the count."""


def sgf(store: Store, file: TextIO) -> None:
    from sgfmill import common
    from sgfmill.sgf import Sgf_game

    if (event := store.event)["game"] != "go":
        raise BadInput(f"SGF is for go, and this event's game is {event['game']}")
    for record in store.records():
        game = record.game()
        tree = Sgf_game(size := int(game["options"]["size"]))
        facts = {"EV": event["name"], "GN": game["id"], "PB": game["first"], "PW": game["second"]}
        facts |= {"DT": game["started_at"][:10], "RU": _RULES, "GC": game["detail"]}
        for key, text in (facts | {"RE": _result(game)}).items():
            tree.get_root().set(key, printable(text))
        tree.get_root().set("KM", game["options"]["komi"])
        for move in game["moves"]:
            node, colour = tree.extend_main_sequence(), "w" if move["seat"] else "b"
            node.set_move(colour, common.move_from_vertex(move["text"], size))
            if move["clock_ms"]:
                node.set(f"{colour.upper()}L", round(move["clock_ms"] / 1000, 3))
            if "comment" in move:
                node.set("C", printable(move["comment"]))
        file.write(tree.serialise().decode())


def _result(game: LoggedGame) -> str:
    if game["reason"] == Reason.ABSENT:
        return "Void"
    if game["result"] == "draw":
        return "0"
    winner = "B" if game["result"] == "first" else "W"
    if game["reason"] != Reason.RULES:
        return f"{winner}+{_HOW.get(game['reason'], 'F')}"
    position = rules_of(game).start()
    for move in game["moves"]:
        position.play(move["text"])
    return (
        f"{winner}+{abs(position.lead()):g}" if isinstance(position, GoPosition) else f"{winner}+"
    )
