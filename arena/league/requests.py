"""What an entrant can ask for, and when it is refused. Each request is on disk once it returns."""

import os
import secrets
import shutil
import zipfile
from collections.abc import Callable, Container
from typing import IO

from arena.league.entry_rules import in_words, is_closed, left_today, terms_of
from arena.league.folder import LeagueFolder
from arena.league.register import GIVEN_UP, HELD, Register
from arena.model.amendment import Amendments
from arena.model.record import timestamp
from arena.model.versions import Version
from arena.text import counted

_KEPT_FREE = 256 << 20
"""Bytes of the disk that uploads leave for games."""
_UNFINISHED = ".part"


class Refused(Exception):
    """Its words are for the entrant. `status` is HTTP's."""

    def __init__(self, status: int, words: str) -> None:
        super().__init__(words)
        self.status = status


def submissions_left(
    register: Register, amendments: Amendments, entrant: str, at: str | None = None
) -> int:
    """At least 1. `at` is the time to hold against the deadline, if not now. Raises Refused."""
    _check_open(register, amendments, entrant, at)
    limit, own = terms_of(register).submissions_a_day, register.submissions_of(entrant)
    # The number is capped, or an entrant who can make the league fail could fill its disk.
    excused = [each for each in own if each.problem in (HELD, GIVEN_UP)][:limit]
    return _left(limit, [each.submitted_at for each in own if each not in excused], "submission")


def submit(
    folder: LeagueFolder,
    register: Register,
    amendments: Amendments,
    entrant: str,
    file: IO[bytes],
    arrived_at: str | None = None,
    check_link: Callable[[], None] = lambda: None,
) -> Version:
    """`check_link` is called in the same step that stores the version. Raises Refused."""
    if not _is_zip(file):
        raise Refused(400, "That is not a zip. Zip the folder that holds your bot.toml.")
    if shutil.disk_usage(folder.path).free < _KEPT_FREE + file.seek(0, os.SEEK_END):
        raise Refused(507, "The league's disk is nearly full. Tell its organiser.")
    file.seek(0)
    path = folder.uploads / f"{secrets.token_hex(12)}.zip"
    part = path.with_suffix(_UNFINISHED)
    try:
        with open(part, "xb") as copy:
            shutil.copyfileobj(file, copy)
            copy.flush()
            os.fsync(copy.fileno())
        with register.changing():
            check_link()
            submissions_left(register, amendments, entrant, arrived_at)
            part.rename(path)
            listing = os.open(folder.uploads, os.O_RDONLY)
            try:
                os.fsync(listing)
            finally:
                os.close(listing)
            version = register.add_submission(entrant, path.name, arrived_at)
    except Exception:
        part.unlink(missing_ok=True)
        path.unlink(missing_ok=True)
        raise
    folder.log("uploaded", entrant=entrant, bot=version.name, upload=path.name)
    return version


def remove_unfinished_uploads(folder: LeagueFolder) -> None:
    """Deletes the uploads that a kill cut short. None of them was acknowledged."""
    for path in folder.uploads.glob(f"*{_UNFINISHED}"):
        path.unlink()


def go_back(register: Register, amendments: Amendments, version: Version) -> None:
    """Raises Refused."""
    with register.changing():
        _check_open(register, amendments, version.entrant)
        _check_playable(register, amendments, version)
        register.set_problem(version, "")
        register.choose(version)


def practice_left(register: Register, entrant: str) -> int:
    """At least 1. Raises Refused."""
    matches = register.practice_matches(entrant)
    if any(each.state == "waiting" for each in matches):
        raise Refused(429, "Your last practice match is yet to be played.")
    times = [each.asked_at for each in matches if each.state != "failed"]
    return _left(terms_of(register).practice_a_day, times, "practice request")


def ask_for_practice(
    register: Register,
    amendments: Amendments,
    version: Version,
    opponent: str,
    bots: Container[str],
) -> None:
    """`bots` are those that the entrant may meet. Raises Refused."""
    with register.changing():
        _check_playable(register, amendments, version)
        if opponent == version.name:
            raise Refused(400, "A version cannot play itself. Choose another opponent.")
        if opponent not in bots:
            raise Refused(404, "No such bot is playing.")
        practice_left(register, version.entrant)
        register.add_practice(version, opponent)


def _is_zip(file: IO[bytes]) -> bool:
    try:
        return zipfile.is_zipfile(file)
    except zipfile.BadZipFile:  # before Python 3.13, for one that spans several disks
        return False


def _check_open(
    register: Register, amendments: Amendments, entrant: str, at: str | None = None
) -> None:
    if why := amendments.disqualified.get(entrant):
        raise Refused(403, f"You are disqualified: {why}")
    if is_closed(register, at):
        deadline = in_words(terms_of(register).deadline)
        raise Refused(403, f"The entries are frozen: the deadline was {deadline}.")


def _check_playable(register: Register, amendments: Amendments, version: Version) -> None:
    submission = register.submission(version)
    if submission is None or submission.state != "passed":
        raise Refused(404, f"You have no version {version.number} that has passed its checks.")
    if why := amendments.disqualified.get(version.name):
        raise Refused(403, f"Version {version.number} is disqualified: {why}")


def _left(limit: int, times: list[str], noun: str) -> int:
    left, again = left_today(limit, times, timestamp())
    if not left:
        when = f" The next is possible at {in_words(again)}." if again else ""
        raise Refused(429, f"The limit is {counted(limit, noun)} in 24 hours.{when}")
    return left
