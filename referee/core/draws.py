"""The referee's moves of chance. They follow from a secret, and nobody without it can foretell one.

These answers must never change, since stored events rest on them.
"""

import hmac
import secrets

from referee.games.chance import chance_move
from referee.games.interface import Position


def new_secret() -> str:
    return secrets.token_hex(16)


def game_secret(chance_seed: str, game_id: str) -> str:
    """One game's own secret. It tells nothing about the event's, or about another game's."""
    return hmac.digest(chance_seed.encode(), game_id.encode(), "sha256").hex()


def draw(position: Position, secret: str, moves_played: int) -> str:
    """What chance does in this position, which came about after so many moves of one game."""
    if not secret:
        raise ValueError("a game with chance needs a secret to draw from")
    digest = hmac.digest(secret.encode(), b"%d" % moves_played, "sha256")
    return chance_move(position, (int.from_bytes(digest[:8]) >> 11) / 2**53)
