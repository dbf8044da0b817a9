"""queue.toml, and the folder of a new queue."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from arena.config.entrants import is_url, resolve
from arena.config.schema import Name
from arena.config.tables import Mistakes, check_table, refusal
from arena.config.toml import parse_toml
from arena.model.table import Text, Texts, Whole
from arena.queue.folder import QueueFolder
from arena.queue.mirror import Mirror, check_reachable
from arena.queue.register import Register
from arena.service import exposure
from arena.service.exposure import Exposure, SiteTable
from arena.text import printable, read_text

_TEXT = """\
# A queue of tests: `arena queue serve` on this folder runs it. Restart that after a change here.
# Whoever you invite can run any code on the machines that play.
name = {name}
repos = {repos}   # members test commits of these, and their own changes to them
public = false    # true shows the tests to those who are not signed in
# cores = 7       # of this machine, to play on; by default all of them

{exposure}"""


class QueueTable(SiteTable):
    name: Name = "Tests"
    repos: Texts = Field(min_length=1, max_length=100)
    public: bool = False
    cores: Whole | None = Field(default=None, ge=1, le=1024)
    tls_cert: Text | None = None
    tls_key: Text | None = None


@dataclass(frozen=True)
class Settings:
    folder: QueueFolder
    queue: QueueTable

    @property
    def exposure(self) -> Exposure:
        key, certificate = self.queue.tls_key, self.queue.tls_cert
        tls = (self._path(key), self._path(certificate)) if key and certificate else None
        return Exposure(self.folder, self.queue, tls, not self.queue.public)

    @property
    def mirrors(self) -> list[Mirror]:
        repos = [each if is_url(each) else str(self._path(each)) for each in self.queue.repos]
        return [Mirror.of(self.folder, each) for each in repos]

    def _path(self, written: str) -> Path:
        return Path(resolve(self.folder.path, written))


def load_settings(folder: QueueFolder) -> Settings:
    """Raises BadInput, with every mistake."""
    path, mistakes = folder.settings, Mistakes()
    table, _ = check_table(QueueTable, parse_toml(read_text(path, 1), path), mistakes)
    if not mistakes and bool(table.tls_key) != bool(table.tls_cert):
        missing = "tls_cert" if table.tls_key else "tls_key"
        mistakes.append((missing, "is required: tls_cert and tls_key go together"))
    if mistakes:
        raise refusal(path, mistakes)
    return Settings(folder, table)


def create_queue(path: Path, repos: Sequence[str]) -> str:
    """Returns the organiser's token. Raises an ArenaError."""
    repos = [each if is_url(each) else os.path.abspath(os.path.expanduser(each)) for each in repos]
    for repo in repos:
        check_reachable(repo)
    name = printable(path.resolve().name)[:90].strip() or "Tests"
    text = _TEXT.format(
        name=json.dumps(name, ensure_ascii=False),
        repos=json.dumps(repos, ensure_ascii=False),
        exposure=exposure.TEMPLATE.format(noun=QueueFolder.noun),
    )
    folder = QueueFolder.made_at(path)
    folder.settings.write_text(text, encoding="utf-8")
    return Register.create(folder)
