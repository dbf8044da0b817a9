"""The bots that should be playing in a run, and the thread that keeps the run level with them."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from arena import log
from arena.builds.build import check_out
from arena.builds.identity import bot_identity
from arena.config.event import Entrant, Event
from arena.errors import ArenaError, in_words
from arena.model.facts import Identity
from arena.runner.commands import Admit, Commands, Stopped, Withdraw
from arena.runner.lineup import Lineup
from arena.storage.store import Store
from arena.waiting import Check
from arena.workers.machine import check_guards

RETRY_PAUSE = 15
"""Seconds after a failure of the arena's own, such as a full disk."""
_LOOK_EVERY = 0.2


class Wanted(NamedTuple):
    entrant: Entrant
    """It is not built yet."""
    revision: object
    """The bot is built and offered to the run again whenever this changes."""


class Field:
    """This one never changes: the event's own bots play. A subclass lets bots come and go.

    `look`, `building` and `not_built` are called in a thread of their own, so that no game waits
    for them, and may only read the lineup. The rest are called in the run's thread.
    """

    enough_games: int | None = None
    """Two bots that have both played so many games are not paired."""
    shares_log_limit = True
    """Whether the bots' logs have a limit together, as well as each by itself."""
    hidden: Sequence[str] = ()
    """The paths that no build may see."""
    sits_out = "sits out"
    """What a bot that is withdrawn does, in words that follow "It"."""

    def begin(self, event: Event, lineup: Lineup, store: Store, commands: Commands) -> None:
        self.lineup = lineup

    def look(self) -> Mapping[str, Wanted] | None:
        """Who should be playing now, or None if nothing has changed."""
        return None

    def building(self, check: Check) -> AbstractContextManager[None]:
        return nullcontext()

    def not_built(self, entrant: Entrant, why: str) -> None:
        """The machine is at fault, and not the bot."""
        log.warning("edit_refused", f"the table of {entrant.name} is passed over: {why}")

    def may_join(self, name: str, store: Store) -> bool:
        return True

    def replaces(self, name: str, others: Iterable[str]) -> list[str]:
        """Those of the others that give way to this bot."""
        return []

    def joined(self, entrant: Entrant, store: Store) -> None:
        """It is called in the same step that stores the bot's identity."""

    def refused(self, entrant: Entrant, why: str, output: bytes, store: Store) -> None:
        """The bot did not build or start."""

    def has_changed(self, entrant: Entrant, changes: Sequence[str], store: Store) -> None:
        """The bot is not the program that has played under its name, and is not taken."""


@contextmanager
def following(field: Field, recorded: Mapping[str, Identity], commands: Commands) -> Iterator[None]:
    ended = threading.Event()

    def check() -> None:
        if ended.is_set():
            raise Stopped

    def follow() -> None:
        offered: dict[str, object] = {}
        while not ended.wait(_LOOK_EVERY):
            try:
                if (wanted := field.look()) is None:
                    continue
                offered = {name: offered[name] for name in offered.keys() & wanted.keys()}
                due = [each for name, each in wanted.items() if offered.get(name) != each.revision]
                with field.building(check) if due else nullcontext():
                    for entrant, revision in due:
                        offered[entrant.name] = revision
                        _offer(field, entrant, recorded, commands, check)
            except Stopped:
                return
            except Exception as error:
                log.warning("trouble", in_words(error))
                ended.wait(RETRY_PAUSE)

    thread = log.thread(follow)
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _offer(
    field: Field,
    entrant: Entrant,
    recorded: Mapping[str, Identity],
    commands: Commands,
    check: Check,
) -> None:
    name, lineup = entrant.name, field.lineup
    try:
        if (is_playing := lineup.is_playing(name)) and lineup.changed_files(name):
            commands.send(Withdraw(name, "has changed"))
        check_guards([entrant])
        known = lineup.identities.get(name) if name in lineup.entrants else recorded.get(name)
        with log.shown_by(None) if is_playing else nullcontext():
            entrant = check_out(entrant, known, check, field.hidden)
        commands.send(Admit(entrant, bot_identity(entrant, lineup.folder, check)))
    except (ArenaError, OSError) as error:
        field.not_built(entrant, in_words(error))
