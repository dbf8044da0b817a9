"""Stored games as rows of numbers, one for each move that a bot chose."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInput
from arena.model.record import LoggedGame, MoveEntry, rules_of
from referee.games import Encoding, MoveError
from referee.games.interface import SEATS

Columns = dict[str, NDArray[Any]]


def chosen_moves(game: LoggedGame) -> dict[int, MoveEntry]:
    """The moves that a bot chose, by their numbers. Those of the opening and of chance are not."""
    given = game["opening_moves"]
    numbered = enumerate(game["moves"][given:], given + 1)
    return {number: move for number, move in numbered if move["seat"] is not None}


def rows_of(game: LoggedGame, encoding: Encoding[Any]) -> Columns:
    numbered, index = chosen_moves(game), encoding.index
    chosen, played = list(numbered.values()), 0
    observation = np.zeros((len(chosen), *encoding.shape), np.uint8)
    legal = np.zeros((len(chosen), len(encoding.moves)), bool)
    policy = np.zeros(legal.shape, np.float32)
    position = rules_of(game).start()
    try:
        for row, (number, move) in enumerate(numbered.items()):
            for unchosen in game["moves"][played : number - 1]:
                position.play(unchosen["text"])
            played = number
            observation[row] = np.frombuffer(encoding.observation(position), np.uint8).reshape(
                encoding.shape
            )
            legal[row, list(map(index.__getitem__, position.legal_moves()))] = True
            shares = _shares(move)
            policy[row, list(map(index.__getitem__, shares))] = list(shares.values())
            position.play(move["text"])
    except MoveError as error:
        raise BadInput(f"game {game['id']} cannot be replayed: {error}") from None
    except KeyError as error:
        raise BadInput(f"the encoding of {game['game']} lacks the move {error}") from None
    except ValueError as error:
        raise BadInput(f"an observation of {game['game']} does not fit: {error}") from None
    values = [0 if game["result"] == "draw" else 1 if game["result"] == s else -1 for s in SEATS]
    seats = np.array([move["seat"] for move in chosen], np.int8)
    return {
        "observation": observation,
        "legal": legal,
        "policy": policy,
        "move": np.array([index[move["text"]] for move in chosen], np.int32),
        "value": np.array(values, np.float32)[seats],
        "game": np.full(len(chosen), game["id"]),
        "number": np.array(list(numbered), np.int32),
        "seat": seats,
    }


def _shares(move: MoveEntry) -> dict[str, float]:
    """The move's policy, scaled so that its weights add up to 1."""
    weights = move.get("policy", {})
    if not (most := max(weights.values(), default=0)):
        return {move["text"]: 1}
    total = sum(weight / most for weight in weights.values())  # a plain sum could overflow
    return {text: weight / most / total for text, weight in weights.items()}
