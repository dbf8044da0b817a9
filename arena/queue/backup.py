"""Copies a queue, which may be running, to a folder that can be served as it is."""

from pathlib import Path

from arena.queue.folder import QueueFolder
from arena.queue.mirror import Mirror
from arena.queue.register import Register
from arena.service.backup import copy_files, copy_store, whole_copy


def back_up(folder: QueueFolder, out: Path) -> tuple[int, int]:
    """Returns how many tests and games the copy has. It is whole, or not there.

    The register is copied first. All that a test needs is there before the register has the test,
    and a store that is ahead of the register only saves the copy some games.
    """
    with whole_copy(folder, out) as path:
        copy = QueueFolder(path)
        with Register.of(folder) as register:
            register.copy_to(path)
        with Register.of(copy) as register:
            numbers = [test.id for test in register.changed_since(0)[1] if test.id]
        games = 0
        for number in (each for each in numbers if folder.results(each).exists()):
            games += copy_store(folder.results(number), copy.results(number))
            copy_files(folder.results(number), copy.results(number))
        copy.repos.mkdir()
        for mirror in folder.repos.glob("*.git"):
            Mirror(mirror.name, mirror).copy_to(copy.repos)
        copied = (
            f"{folder.register.name}*",
            folder.lock.name,
            folder.tests.name,
            folder.repos.name,
        )
        copy_files(folder.path, path, copied=copied)
        return len(numbers), games
