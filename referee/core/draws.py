"""What the referee draws at random. Nobody without the event's secret can foretell any of it.

The secret gives each game a key, and the key gives that game's dice. So a key can be shown once
its game is over. These answers must never change, since stored events rest on them.
"""

import hmac
import secrets

from referee.games.chance import chance_move
from referee.games.interface import Position, Rules


def needs_secret(rules: Rules) -> bool:
    return rules.has_chance or rules.hides_information


def new_secret() -> str:
    return secrets.token_hex(16)


def game_key(chance_seed: str, game: str) -> str:
    """One game's own secret. It tells nothing about the event's, or about another game's."""
    return _digest(chance_seed, game)[:16].hex()


def draw(position: Position, key: str, moves_played: int) -> str:
    """What chance does in this position, which came about after so many moves of one game."""
    bits = int.from_bytes(_digest(key, str(moves_played))[:8]) >> 11
    return chance_move(position, bits / 2**53)


def seat_seed(key: str, seed: int, seat: int) -> int:
    """A bot that knew its opponent's seed could work out the opponent's hidden moves."""
    return int.from_bytes(_digest(key, f"seed {seed} of seat {seat}")[:4]) >> 1


def _digest(secret: str, words: str) -> bytes:
    if not secret:
        raise ValueError("a game with chance needs a secret to draw from")
    return hmac.digest(secret.encode(errors="replace"), words.encode(errors="replace"), "sha256")
