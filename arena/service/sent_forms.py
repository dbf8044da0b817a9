"""Remembers which forms have taken effect, so that a form that is sent twice takes effect once.

Each page gives its forms a random key. A form has been sent before if its key, its address and its
contents are all the same, so one page can still send two different requests.
"""

import hashlib
import json
import re
import secrets
import threading
from collections.abc import Callable
from typing import NamedTuple, Self
from weakref import WeakValueDictionary

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from arena.storage.database import Database, Fact

_KEPT_FOR_ORGANISER, _KEPT_FOR_OTHERS = 1000, 5
_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
_finding_lock = threading.Lock()


class SentForm(NamedTuple):
    key: str
    secret: str
    """A hash of the key and the whole request. It is never stored, since links are made from it."""

    @classmethod
    def of(cls, request: Request, form: FormData) -> Self:
        """A request without a key, such as a script's, is never taken for an earlier one."""
        key = key_in(request.query_params.get("form"))
        fields = [(name, _contents(value)) for name, value in form.multi_items()]
        return cls(key, _digest(json.dumps([key, request.url.path, request.url.query, fields])))


class SentForms(Database):
    """One person's forms. They are kept in the register, so a restart forgets none."""

    _sent_forms = Fact[dict[str, list[str]]]({})
    """For the hash of each person's name, the marks of their latest forms."""

    def __init__(self, register: Database, name: str | None) -> None:
        super().__init__(register.db, register.path)
        self._sender = _digest(json.dumps(name))
        self._kept = _KEPT_FOR_OTHERS if name else _KEPT_FOR_ORGANISER

    def has_key(self, key: str) -> bool:
        return any(mark.startswith(_digest(key)) for mark in self._marks())

    def once(self, form: SentForm, change: Callable[[], object]) -> None:
        """Makes the change unless the form has made it. A refused form may be sent again."""
        mark = _digest(form.key) + _digest(form.secret)
        with _finding_lock:
            lock = _locks.setdefault(mark, threading.Lock())
        with lock:  # the second click of two arrives while the first is being answered
            if mark not in self._marks():
                change()
                with self.changing():
                    self._sent_forms |= {self._sender: [*self._marks(), mark][-self._kept :]}

    def _marks(self) -> list[str]:
        return self._sent_forms.get(self._sender, [])


def key_in(text: str | None) -> str:
    """The text if it is a key, and otherwise a new key."""
    return text if text and re.fullmatch("[0-9a-f]{32}", text) else secrets.token_hex(16)


def _contents(value: UploadFile | str) -> str:
    if isinstance(value, str):
        return value
    digest = hashlib.sha256()
    value.file.seek(0)
    while block := value.file.read(1 << 20):
        digest.update(block)
    value.file.seek(0)
    return digest.hexdigest()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
