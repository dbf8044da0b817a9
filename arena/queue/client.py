"""Submits a test to a queue, follows it, and fetches its games."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from urllib.parse import urlencode

from arena import log
from arena.builds.commits import commit_of, git_for
from arena.config.entrants import resolve
from arena.config.event import Event, GitSource
from arena.errors import BadInput, CannotRun
from arena.queue.submission import Submission, book_path, check_keys, names_a_book
from arena.service.backup import copy_store
from arena.service.client import Away, BaseClient, Refusal
from arena.standings.listed import ACTIVE
from arena.storage import store as stores
from arena.storage.folder import locked
from arena.waiting import Check

Test = dict[str, Any]
"""A test as the queue's API gives it."""

_PATIENCE = 600
"""Seconds for which the queue may be away, as in a restart, once it has answered."""
_HISTORY = 5000
"""How many ancestors of a commit are searched for one that the queue has."""
_MAX_UPLOAD_MIB = 512
_UPSTREAM_FAILED = 424
_T = TypeVar("_T")


class Client(BaseClient):
    """Its methods raise an ArenaError, or whatever their `check` raises."""

    noun = "queue"
    _has_answered = False

    def page_of(self, test: Test) -> str:
        return f"{self.url}tests/{test['id']}/"

    def tests(self) -> list[Test]:
        tests: list[Test] = self.ask("api/tests")["tests"]
        return tests

    def steer(self, number: int, action: str, **query: object) -> Test:
        return self.ask(f"api/tests/{number}/{action}?{urlencode(query)}", b"")

    def submit(self, event: Event, out: Path | None, priority: int | None, check: Check) -> Test:
        """Returns the test once it is stored. `out` is where its games are to go."""
        check_keys(keys := event.flags or {})
        query: dict[str, object] = {} if priority is None else {"priority": priority}
        if out and stores.has_event(out):
            with stores.reading(out) as store:
                query["date"] = store.began().time
        found = self._send_commits(event, check)
        if names_a_book(keys):
            found["book"] = self._send_book(Path(resolve(Path(), keys["openings"])), check)
        data = Submission.of(event, **found).model_dump_json().encode()
        return self._ask_patiently(f"api/tests?{urlencode(query)}", data, check)

    def follow(self, test: Test, check: Check) -> Iterator[Test]:
        """Yields the test again and again. The last time, it has ended."""
        pause = 0.1
        yield test
        while test["state"] in ACTIVE:
            _sleep(pause := min(1.2 * pause, 2), check)
            yield (test := self._ask_patiently(f"api/tests/{test['id']}", None, check))

    def download(self, test: Test, event: Event, out: Path, check: Check) -> bool:
        """Makes `out` a folder of the test's results so far. False if the test has not begun."""

        def fetch() -> None:
            with self.answer(f"api/tests/{test['id']}/store") as answer:
                with open(Path(scratch, stores.NAME), "wb") as file:
                    shutil.copyfileobj(answer, file)
                if answer.length:
                    raise Away(f"{self.url} broke off the test's games")

        with locked(out), TemporaryDirectory(dir=out, prefix=".") as scratch:
            try:
                self._patiently(fetch, check)
            except Refusal as refusal:
                if refusal.http_status == 404:
                    return False
                raise
            if stores.has_event(out) and not _playings(out) <= _playings(Path(scratch)):
                raise BadInput(f"{out} holds games that the queue lacks; give a new folder")
            with stores.writing(Path(scratch)) as store:
                _as_played_here(store, event)
                store.out_of_time = test["state"] != "finished"
            copy_store(Path(scratch), out)
        return True

    def _send_commits(self, event: Event, check: Check) -> dict[str, Any]:
        """Resolves the refs, and sends the queue whatever it cannot get from the repository."""
        sources = {each.name: each.git for each in event.entrants if each.git}
        if not sources:
            return {}
        commits = {name: commit_of(name, source, check) for name, source in sources.items()}
        source = next(iter(sources.values()))
        is_clone = os.path.isdir(source.repo)
        histories = [
            _history(source, commit, check) if is_clone else [commit] for commit in commits.values()
        ]
        asked = json.dumps({"repo": None if is_clone else source.repo, "histories": histories})
        with log.announced("The queue is fetching the repository"):
            answer = self._ask_patiently("api/commits", asked.encode(), check)
        if lacking := {*commits.values()} - {*answer["known"]}:
            log.info("sending", "Sending the queue the work that is not pushed.")
            revisions = "".join(
                f"{each}\n" for each in (*lacking, *map("^{}".format, answer["known"]))
            )
            git = git_for(f"cannot read the repository {source.repo}", source, check)
            words = ("pack-objects", "-q", "--revs", "--stdout")
            pack = git.output(source.repo, *words, stdin=revisions.encode())
            _check_size("the work that is not pushed", len(pack))
            self._ask_patiently(f"api/commits/{answer['repo']}", pack, check)
        return {"repo": answer["repo"], "commits": commits}

    def _send_book(self, book: Path, check: Check) -> str:
        _check_size(str(book), book.stat().st_size)
        data = book.read_bytes()
        path = book_path(hashlib.sha256(data).hexdigest(), book.name)
        if not self._ask_patiently(f"api/books/{path}", None, check)["is_there"]:
            log.info("sending", f"Sending the queue the book {book.name}.")
            self._ask_patiently(f"api/books?{urlencode({'name': book.name})}", data, check)
        return path

    def _ask_patiently(self, path: str, data: bytes | None, check: Check) -> dict[str, Any]:
        return self._patiently(lambda: self.ask(path, data), check)

    def _patiently(self, request: Callable[[], _T], check: Check) -> _T:
        """Every request may be repeated. A queue that has never answered gets only one try."""
        give_up_at, has_said = time.monotonic() + _PATIENCE, False
        while True:
            try:
                answer = request()
            except Refusal as refusal:
                if refusal.http_status in (_UPSTREAM_FAILED, 408, 429):
                    raise CannotRun(str(refusal)) from None
                raise
            except Away as error:
                if not self._has_answered or time.monotonic() > give_up_at:
                    raise
                if not has_said:
                    log.info("waiting", f"Waiting for the queue to come back: {error}")
                has_said = True
                _sleep(1, check)
            else:
                self._has_answered = True
                return answer


def _history(source: GitSource, commit: str, check: Check) -> list[str]:
    git = git_for(f"cannot read the repository {source.repo}", source, check)
    return git.run(source.repo, "rev-list", "--first-parent", f"-{_HISTORY}", commit).split()


def _as_played_here(store: stores.Store, event: Event) -> None:
    """Gives it the member's own folder and refs, by which commands find its bots again."""
    store.event |= {"path": str(event.path)}
    refs = {each.name: each.git.ref for each in event.entrants if each.git}
    store.bots = {name: bot | {"ref": refs.get(name)} for name, bot in store.bots.items()}


def _playings(results: Path) -> set[tuple[str, str]]:
    with stores.reading(results) as store:
        return store.playings()


def _check_size(what: str, size: int) -> None:
    if size > _MAX_UPLOAD_MIB << 20:
        raise BadInput(f"{what} has {size >> 20:,} MiB, and a queue takes {_MAX_UPLOAD_MIB}")


def _sleep(seconds: float, check: Check) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        check()
        time.sleep(0.05)
