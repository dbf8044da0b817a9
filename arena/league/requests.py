"""What an entrant can ask for, and when it is refused. Each request is on disk once it returns."""

import os
import shutil
import zipfile
from collections.abc import Callable, Container
from typing import IO

from arena.league.entry_rules import in_words, is_closed, left_today, terms_of
from arena.league.register import GIVEN_UP, HELD, Register, Submission
from arena.league.settings import Settings
from arena.league.uploads import NewUpload
from arena.model.amendment import Amendments
from arena.model.record import timestamp
from arena.model.versions import Version
from arena.text import counted

_KEPT_FREE = 256 << 20
"""Bytes of the disk that uploads leave for games."""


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
    settings: Settings,
    register: Register,
    amendments: Amendments,
    entrant: str,
    file: IO[bytes],
    arrived_at: str | None = None,
    check_link: Callable[[], None] = lambda: None,
) -> Version:
    """`check_link` is called in the same step that stores the version. Raises Refused."""
    folder = settings.folder
    if not _is_zip(file):
        raise Refused(400, "That is not a zip. Zip the folder that holds your bot.toml.")
    if shutil.disk_usage(folder.path).free < _KEPT_FREE + file.seek(0, os.SEEK_END):
        raise Refused(507, "The league's disk is nearly full. Tell its organiser.")
    file.seek(0)
    upload = NewUpload(folder, file.read())
    _make_room(settings, register, entrant, upload)
    with upload.stored(), register.changing():
        check_link()
        submissions_left(register, amendments, entrant, arrived_at)
        version = register.add_submission(entrant, upload.name, arrived_at)
        for each in _make_room(settings, register, entrant, upload):
            register.drop_upload(each)
    folder.log("uploaded", entrant=entrant, bot=version.name, upload=upload.name)
    return version


def _make_room(
    settings: Settings, register: Register, entrant: str, upload: NewUpload
) -> list[Submission]:
    """The versions whose zips must go for the upload to fit the quota, oldest first.

    Only a version that failed its checks, and so never played, can lose its zip. Raises Refused.
    """
    quota, own = settings.league.quota_mb, register.submissions_of(entrant)
    failed = [each for each in reversed(own) if each.state == "failed" and each.upload]
    for count in range(len(failed) + 1):
        if upload.size_with(e.upload for e in own if e not in failed[:count]) <= quota << 20:
            return failed[:count]
    raise Refused(
        413,
        f"With this zip, your uploads would take more than your quota of {quota:,} MiB. A large "
        "file that has not changed takes no more room, so keep your data as it was or make it "
        f"smaller, or ask {settings.league.contact or 'the organiser'} for more room.",
    )


def go_back(register: Register, amendments: Amendments, version: Version) -> None:
    """Raises Refused."""
    with register.changing():
        _check_open(register, amendments, version.entrant)
        _check_playable(register, amendments, version)
        register.set_problem(version, "")
        register.choose(version)
        newest = register.submissions_of(version.entrant)[0].number
        register.went_back |= {version.entrant: newest}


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
