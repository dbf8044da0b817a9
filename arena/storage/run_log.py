"""logs/arena.jsonl: what happened in a run, as a JSON object on each line."""

import json
from datetime import UTC, datetime
from functools import partialmethod
from typing import TextIO


class RunLog:
    """A logging library would take longer to load than a short match takes to play."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, level: str, event: str, *entries: dict[str, object]) -> None:
        stamp = datetime.now(UTC).isoformat().replace("+00:00", "Z")
        common = {"event": event, "level": level, "timestamp": stamp}
        self._file.write("".join(json.dumps(each | common) + "\n" for each in entries))
        self._file.flush()

    def _one(self, level: str, event: str, **fields: object) -> None:
        self.write(level, event, fields)

    info = partialmethod(_one, "info")
    warning = partialmethod(_one, "warning")
    error = partialmethod(_one, "error")
