"""A test as a member submits it, and the event that the queue makes of it."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from arena.builds.hashes import hash_of
from arena.config.arguments import Playing, event_from_keys
from arena.config.event import Event
from arena.config.samples import SAMPLES
from arena.config.schema import format_keys
from arena.errors import BadInput
from arena.queue.folder import QueueFolder
from arena.queue.register import Heading
from arena.standings.listed import kind_in_words
from arena.stats.match import MatchTerms
from arena.stats.pentanomial import Sprt
from referee.games.files import is_file

COMMIT = r"^([0-9a-f]{40}|[0-9a-f]{64})$"
BOOK = r"^[0-9a-f]{64}/[\w-][\w.-]{0,99}$"
_OF_AN_EVENT = {*Playing.__optional_keys__, *format_keys()}
_OF_AN_EVENT |= {"name", "format", "pairs", "adjudicate", "bots"}
_OF_A_BOT = {"name", "command", "params", "time", "nodes", "transport", "git"}
_FORMATS = (None, "selfplay", "tune")


class Submission(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    keys: dict[str, Any]
    """What the event's file would hold, with the member's own paths and refs."""
    is_match: bool = False
    sprt: Sprt | None = None
    max_faults: Annotated[int, Field(ge=0)] | None = None
    chance_seed: str | None = None
    """It is apart from the keys, which readers of the results can see."""
    repo: Annotated[str, Field(pattern="^[0-9a-f]{16}$")] | None = None
    """The key of the queue's copy of the repository."""
    commits: dict[str, Annotated[str, Field(pattern=COMMIT)]] = {}
    """Of each bot from git, by its name."""
    book: Annotated[str, Field(pattern=BOOK)] | None = None
    """Its path in the queue's folder of books."""

    @classmethod
    def of(cls, event: Event, **found: Any) -> Self:
        """`event` is from flags, and `found` are the fields that depend on the queue."""
        match = event.match
        return cls(
            keys=event.flags or {},
            is_match=bool(match),
            sprt=match.sprt if match else None,
            max_faults=match.max_faults if match else None,
            chance_seed=event.chance_seed or None,
            **found,
        )

    @classmethod
    def parse(cls, data: str | bytes) -> Self:
        """Raises BadInput."""
        try:
            return cls.model_validate_json(data)
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"]))[:100]
            raise BadInput(
                f"the queue cannot read this test ({where}: {error.errors()[0]['msg']}); "
                "submit it with the queue's own release of Quarena"
            ) from None

    @property
    def key(self) -> str:
        """The same for the same test, from whichever folder and however its refs were spelled."""
        keys = self._keys_in(QueueFolder(Path()))
        return hash_of([keys, json.loads(self.model_dump_json(exclude={"keys"}))])

    def event(self, folder: QueueFolder) -> Event:
        """Raises BadInput."""
        event = event_from_keys(self._keys_in(folder) | {"chance_seed": self.chance_seed})
        if self.is_match:
            if len(event.names) != 2 or self.keys.get("format"):
                raise BadInput("a match is between two bots")
            terms = MatchTerms(event.names[0], event.names[1], self.sprt, self.max_faults)
            event = replace(event, match=terms)
        # The commands that a report prints are for the member's machine, so they need its paths.
        return replace(event, flags=self.keys, path=folder.settings)

    def heading(self, event: Event, subject: str) -> Heading:
        kind = kind_in_words(event.format, self.is_match, len(event.names))
        bounds = (self.sprt.elo0, self.sprt.elo1) if self.sprt else None
        commits = {name: self.commits[name] for name in event.names if name in self.commits}
        return Heading(event.title, kind, commits, bounds, subject)

    def _keys_in(self, folder: QueueFolder) -> dict[str, Any]:
        """The keys with the queue's own paths. No other path of this machine can be named."""
        check_keys(self.keys)
        keys = {key: value for key, value in self.keys.items() if key != "pin"}
        if names_a_book(keys):
            if not self.book:
                raise BadInput("openings: the book was not sent to the queue")
            keys["openings"] = str(folder.books / self.book)
        keys["bots"] = [dict(bot) for bot in keys["bots"]]
        for bot in (each for each in keys["bots"] if "git" in each):
            if not (self.repo and (commit := self.commits.get(str(bot.get("name"))))):
                raise BadInput("a bot from git was sent without its commit")
            bot["git"] = bot["git"] | {
                "repo": str(folder.repos / f"{self.repo}.git"),
                "ref": commit,
            }
        return keys


def names_a_book(keys: dict[str, Any]) -> bool:
    """Whether its openings are a file, and not one of the arena's own books."""
    return "openings" in keys and not str(keys["openings"]).lower().startswith("sample:")


def book_path(digest: str, name: str) -> str:
    """The file keeps its ending, which says how it is read."""
    safe = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-100:].lstrip(".")
    return f"{digest}/{safe or 'book'}"


def check_keys(keys: dict[str, Any]) -> None:
    """Raises BadInput for what a queue does not take."""
    bots = keys.get("bots")
    if not (isinstance(bots, list) and 0 < len(bots) < 3 and all(type(b) is dict for b in bots)):
        raise BadInput("a test has one bot or two")
    unknown = [*(keys.keys() - _OF_AN_EVENT), *(key for b in bots for key in b.keys() - _OF_A_BOT)]
    if unknown or keys.get("format") not in _FORMATS:
        raise BadInput(f"a queue does not take {(unknown or ['that format'])[0][:100]}")
    check_game(keys.get("game"))
    for bot in bots:
        command = str(bot.get("command"))
        if not isinstance(bot.get("git"), dict) and (
            "git" in bot or command.lower() not in SAMPLES
        ):
            raise BadInput(
                f"a queue cannot run {command[:100]}, which is on your machine. Give a commit as "
                "git:REF, your uncommitted work as git:., or a sample bot."
            )


def check_game(game: object) -> None:
    """Raises BadInput."""
    if is_file(str(game).strip()):
        raise BadInput(
            "a queue does not take a game's file, since the queue itself would run that code; "
            "install the game as a package on the queue's machines"
        )
