"""Takes a test into the queue, or finds the one that the same member submitted before."""

import hashlib
import os
import shutil
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from arena.errors import BadInput
from arena.queue.folder import QueueFolder
from arena.queue.register import Register
from arena.queue.settings import Settings
from arena.queue.submission import Submission, book_path
from arena.runner.run import check_size
from arena.standings.listed import ListedTest


def admit(
    settings: Settings,
    register: Register,
    author: str,
    submission: Submission,
    priority: int | None,
) -> tuple[ListedTest, bool]:
    """Returns the test, and whether it is new. An earlier one is resumed. Raises BadInput."""
    event = submission.event(settings.folder)
    check_size(event)
    subject = ""
    if submission.commits:
        mirror = next((each for each in settings.mirrors if each.key == submission.repo), None)
        if mirror is None:
            raise BadInput("that repository is not among the queue's")
        for commit in submission.commits.values():
            mirror.keep(commit)
        if commit := submission.commits.get(event.names[0], ""):
            subject = mirror.subject(commit)
    key = submission.key
    with register.changing():
        if (earlier := register.find(author, key)) and (number := earlier.id):
            register.resume(number)
            if priority is not None:
                register.set_priority(number, priority)
        else:
            heading, text = submission.heading(event, subject), submission.model_dump_json()
            number = register.add(author, key, heading, priority or 0, text)
        test = register.test(number)
    assert test
    settings.folder.log("submitted", member=author, test=number, is_new=not earlier)
    return test, not earlier


def store_book(folder: QueueFolder, name: str, data: IO[bytes]) -> str:
    """Returns its path in the folder of books."""
    folder.books.mkdir(exist_ok=True)
    with NamedTemporaryFile(dir=folder.books, prefix=".", delete=False) as draft:
        try:
            shutil.copyfileobj(data, draft)
            draft.flush()
            os.fsync(draft.fileno())
            with open(draft.name, "rb") as written:
                path = book_path(hashlib.file_digest(written, "sha256").hexdigest(), name)
            (folder.books / path).parent.mkdir(exist_ok=True)
            os.replace(draft.name, folder.books / path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    return path
