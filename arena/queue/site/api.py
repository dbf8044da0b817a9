"""What the commands call. Each request may be repeated, and then changes nothing more."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Annotated, Any

from pydantic import BaseModel, Field, ValidationError
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, JSONResponse, Response

from arena.errors import BadInput, CannotRun
from arena.queue.admission import admit, store_book
from arena.queue.mirror import Mirror, without_password
from arena.queue.site.gate import Visit
from arena.queue.submission import BOOK, COMMIT, Submission
from arena.storage.store import NAME, has_event, reading


class _Lookup(BaseModel):
    repo: str | None
    """A URL, if the member gave one. Otherwise their commits say which repository it is."""
    histories: list[Annotated[list[Annotated[str, Field(pattern=COMMIT)]], Field(min_length=1)]]
    """For each commit to test, itself and then its ancestors."""


def list_tests(visit: Visit) -> Response:
    tests = [test.document() for test in visit.gate.tests()]
    return JSONResponse({"name": visit.gate.settings.queue.name, "tests": tests})


def one_test(visit: Visit) -> Response:
    return JSONResponse(_document(visit, visit.test.id))


def steer(visit: Visit) -> Response:
    visit.steer()
    return one_test(visit)


def submit(visit: Visit) -> Response:
    """With `date`, it takes only the test that was submitted then, whose games the member holds."""
    submission = Submission.parse(_body(visit).read())
    if date := visit.text("date"):
        earlier = visit.register.find(visit.member, submission.key)
        if earlier is None or earlier.date != date:
            raise BadInput("--out holds the games of another test; give a new folder")
    test, is_new = admit(
        visit.gate.settings, visit.register, visit.member, submission, visit.priority
    )
    return JSONResponse(_document(visit, test.id) | {"is_new": is_new}, 202)


def store(visit: Visit) -> Response:
    """A consistent copy of the test's store, even while it runs."""
    folder = visit.gate.settings.folder
    if not has_event(results := folder.results(visit.test.id or 0)):
        raise HTTPException(404, "The test has not begun.")
    scratch = TemporaryDirectory(dir=folder.tests, prefix=".")
    with reading(results) as stored:
        stored.copy_to(Path(scratch.name))
    return FileResponse(Path(scratch.name, NAME), background=BackgroundTask(scratch.cleanup))


def look_up_commits(visit: Visit) -> Response:
    """Answers with the repository, and for each history, the newest commit that the queue has."""
    try:
        asked = _Lookup.model_validate_json(_body(visit).read())
    except ValidationError:
        raise BadInput("the queue cannot read this list of commits") from None
    named = visit.gate.settings.mirrors
    mirrors = [each for each in named if asked.repo is None or each.is_of(asked.repo)]
    wanted, trouble = [history[0] for history in asked.histories], ""

    def known(mirror: Mirror) -> list[str | None]:
        return [*map(mirror.first_known, asked.histories)]

    if not any(known(each) == wanted for each in mirrors):
        for mirror in mirrors:
            try:
                mirror.fetch()
            except CannotRun as error:  # the member may have all that the queue lacks
                trouble += f"\n{error}"
    best = max(mirrors, key=lambda each: _closeness(known(each), asked), default=None)
    if best and all(bases := known(best)):
        return JSONResponse({"name": best.name, "repo": best.key, "known": bases})
    if trouble:
        raise HTTPException(424, without_password(trouble.strip()))
    raise BadInput(
        f"this queue tests only {', '.join(each.name for each in named)}, and changes to that. "
        "If this is a shallow clone of it, push the commit, or fetch its history."
    )


def take_commits(visit: Visit) -> Response:
    key = visit.request.path_params["repo"]
    mirror = next((each for each in visit.gate.settings.mirrors if each.key == key), None)
    if mirror is None or not mirror.path.exists():
        raise HTTPException(404, "That repository is not among the queue's.")
    try:
        mirror.receive(_body(visit))
    except CannotRun as error:
        raise HTTPException(424, str(error)) from None
    return JSONResponse({"name": mirror.name})


def look_up_book(visit: Visit) -> Response:
    path = visit.request.path_params["path"]
    has_it = bool(re.fullmatch(BOOK, path)) and (visit.gate.settings.folder.books / path).is_file()
    return JSONResponse({"name": path, "is_there": has_it})


def take_book(visit: Visit) -> Response:
    folder = visit.gate.settings.folder
    return JSONResponse({"name": store_book(folder, visit.text("name"), _body(visit))})


def _closeness(known: list[str | None], asked: _Lookup) -> tuple[bool, int]:
    """A fork shares history with its origin, so the one that lacks the fewest commits is taken."""
    lacking = (each.index(at) for at, each in zip(known, asked.histories, strict=True) if at)
    return all(known), -sum(lacking)


def _body(visit: Visit) -> IO[bytes]:
    assert visit.file
    visit.file.file.seek(0)
    return visit.file.file


def _document(visit: Visit, number: int | None) -> dict[str, Any]:
    """The state is read first, so that the details of an ended test are its last ones."""
    test = visit.register.test(number or 0)
    assert test and test.id
    return test.document() | visit.register.details(test.id)._asdict()
