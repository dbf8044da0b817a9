"""EVENT.tokens.json, beside the event file: the hash of each remote bot's token.

It is not in the folder of results, which gets published, and which a new event does not have yet.
"""

import fcntl
import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from arena.errors import BadInput
from arena.model.record import timestamp
from arena.storage.replace import replacing
from arena.text import read_text, stamp_of
from referee.remote.admission import digest_of


class StoredToken(BaseModel):
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    created_at: str


class _Document(BaseModel):
    format_version: Literal[1] = 1
    tokens: dict[str, StoredToken]


class TokenFile:
    def __init__(self, event_file: Path) -> None:
        self._event_file = event_file
        self.path = event_file.with_name(f"{event_file.stem}.tokens.json")
        self._seen: tuple[int, ...] = ()
        self._names: dict[str, str] = {}

    def read(self) -> dict[str, StoredToken]:
        """Each bot's stored token, by the bot's name. Raises BadInput."""
        if not self.path.exists():
            return {}
        try:
            return _Document.model_validate_json(read_text(self.path, 1)).tokens
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the file"
            raise BadInput(
                f"{self.path} is damaged, or from a newer release: {where}: {first['msg']}"
            ) from None

    def in_force(self, first_names: Mapping[str, str]) -> dict[str, str]:
        """The bot for each digest, by its first name. A missing or bad file locks nobody out."""
        with suppress(OSError, BadInput):
            if (seen := stamp_of(self.path)) and seen != self._seen:
                self._names = {entry.sha256: name for name, entry in self.read().items()}
                self._seen = seen
        return {digest: first_names.get(name, name) for digest, name in self._names.items()}

    def add(self, name: str) -> str:
        """Returns the token, which is kept nowhere."""
        token = secrets.token_hex(24)
        with self._changing() as entries:
            if name in entries:
                raise BadInput(f"{name} has a token; to replace it, revoke it first")
            entries[name] = StoredToken(sha256=digest_of(token), created_at=timestamp())
        return token

    def revoke(self, name: str) -> None:
        with self._changing() as entries:
            if entries.pop(name, None) is None:
                raise BadInput(f"{name} has no token; `arena token list` shows who has")

    @contextmanager
    def _changing(self) -> Iterator[dict[str, StoredToken]]:
        with open(self._event_file, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            entries = self.read()
            yield entries
            with replacing(self.path) as file:
                print(json.dumps(_Document(tokens=entries).model_dump(), indent=2), file=file)
