"""A queue's folder."""

from pathlib import Path

from arena.service.folder import ServiceFolder


class QueueFolder(ServiceFolder):
    noun = "queue"

    @property
    def tests(self) -> Path:
        return self.path / "tests"

    @property
    def repos(self) -> Path:
        """The queue's copy of each repository, with the commits that members have sent."""
        return self.path / "repos"

    @property
    def books(self) -> Path:
        """Each book that a member has sent is in a folder that is named by the book's hash."""
        return self.path / "books"

    def results(self, test: int) -> Path:
        return self.tests / str(test)
