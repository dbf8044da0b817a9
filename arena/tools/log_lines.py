"""Reads a line of a move log, trusting nothing in it."""

from functools import cache

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from arena.model.record import LoggedGame, check_version


class NotAGame(ValueError):
    def __init__(self, words: str, game_id: object = None) -> None:
        super().__init__(words)
        self.game_id = game_id


def parse_game(line: str) -> LoggedGame:
    """Raises NotAGame, or BadInput for a newer format."""
    try:
        fields = from_json(line, allow_inf_nan=False)
    except ValueError as error:
        raise NotAGame(f"it is not JSON ({error})") from None
    if not isinstance(fields, dict):
        raise NotAGame("it is not a JSON object")
    check_version(fields.get("format_version"))
    try:
        game = _adapter().validate_python(fields, strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise NotAGame(f"{where}: {problem['msg'].lower()}", fields.get("id")) from None
    if any(len(fields.get(key, "ab")) != 2 for key in ("clocks", "cpu_ms", "score_scales")):
        raise NotAGame(
            "clocks, cpu_ms and score_scales must have an entry for each seat", game["id"]
        )
    return game


@cache
def _adapter() -> TypeAdapter[LoggedGame]:
    return TypeAdapter(LoggedGame)
