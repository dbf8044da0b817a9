"""All that comes before the first game. Nothing is written until every check has passed."""

from collections.abc import Container, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from arena import log
from arena.builds.build import checked_out, hidden_in
from arena.config.event import Event
from arena.errors import CannotRun
from arena.formats import schedule_for
from arena.formats.schedule import Absence, Schedule
from arena.model.facts import EventFacts, Identity
from arena.runner.commands import Commands
from arena.runner.lineup import Lineup
from arena.runner.origin import note_origin
from arena.runner.preflight import Preflight, try_bots
from arena.runner.qualifying import with_field
from arena.runner.resume import Past, anchors_of, columns_of, event_facts
from arena.runner.start_workers import apart_from_games, start_workers
from arena.runner.updates import check_updates, replacing_games
from arena.storage import store as stores
from arena.text import counted
from arena.workers.gateway import GatewaySetup
from arena.workers.slots import Workers
from referee.core.draws import needs_secret, new_secret
from referee.core.reasons import Reason

_READING = "Reading the stored games"


@dataclass(frozen=True)
class Prepared:
    """The event as it will be played, and all that plays it."""

    event: Event
    lineup: Lineup
    schedule: Schedule
    workers: Workers
    store: stores.Store
    preflight: Preflight
    updated: list[str]


def prepare(
    event: Event, out: Path, updated: Sequence[str], commands: Commands, exits: ExitStack
) -> Prepared:
    """The caller holds the folder's lock. Raises an ArenaError, or Stopped."""
    return _Preparation().run(event, out, updated, commands, exits)


class _Preparation:
    """Its steps leave bots out of the event and the lineup as they go."""

    def run(
        self, event: Event, out: Path, updated: Sequence[str], commands: Commands, exits: ExitStack
    ) -> Prepared:
        # The store is only read until the bots have started, so a refused run changes nothing.
        reader = exits.enter_context(ExitStack())
        opening = stores.reading if stores.has_event(out) else stores.writing
        store = reader.enter_context(opening(out)) if (out / stores.NAME).exists() else None
        with log.announced(_READING):
            self._past = past = Past(store, out)
        event = past.with_tuned(with_field(event, store))
        disqualified = past.amendments.disqualified
        updated = list(dict.fromkeys(event.first_names.get(name, name) for name in updated))
        check_updates(event, updated)
        if skipped := [name for name in past.skipped if name in event.names]:
            log.info(
                "skipped", f"Left out, being broken when the draw was made: {', '.join(skipped)}"
            )
        self._broken = {name: why for name, why in past.broken.items() if name in skipped}
        pinned = {name: bot for name, bot in past.veterans.items() if name not in updated}
        self._columns = past.columns | columns_of(event)
        unbuilt_event, hidden = event.without(skipped), hidden_in(event, out)
        self.event = event = apart_from_games(
            event, commands, lambda check: checked_out(unbuilt_event, pinned, check, hidden)
        )
        for made in (each.build for each in event.entrants):
            if made and made.copy:
                exits.callback(made.copy.delete)
        with log.announced("Reading the bots' files, to know their versions"):
            self.lineup = lineup = Lineup(event, out, commands.check)
        changes = past.changes(lineup, {})
        # An unchanged disqualified bot stays in the lineup, so that the run can take it back.
        unbuilt = {each.name for each in event.entrants if each.failure} & past.veterans.keys()
        for name in (changes.keys() | unbuilt) & disqualified.keys() - {*updated}:
            del lineup.entrants[name]
            changes.pop(name, None)
            self.event = event = event.without([name])
        self._make_schedule()
        # A changed bot that does not start plays no game, so it need not hold up the others.
        may_be_skipped = changes if event.skip_broken and not self.schedule.why_fixed else ()
        conflicts = past.conflicts(event, self.schedule)
        past.refuse(
            self.schedule, conflicts, changes, [*updated, *([] if conflicts else may_be_skipped)]
        )

        everyone = [name for name in event.names if name not in disqualified or name in updated]
        needed = everyone if updated or changes else self.schedule.bots_needed()
        if needed and event.remote_names:
            GatewaySetup.of(event)  # its mistakes show before anything is written
        games = None if updated or changes else self.schedule.remaining
        workers = exits.enter_context(closing(start_workers(event, games, lineup, commands)))
        found = try_bots(workers, lineup, needed, commands)
        if event.cluster is not None:
            _check_broken_sources(event, lineup, found, commands)
        changes = past.changes(lineup, found.versions)
        self._refuse_if_unbuilt(found, changes)
        self._leave_out_broken(found, updated)
        past.refuse(self.schedule, [], changes, [*updated, *self._broken])
        updated = [name for name in updated if name not in found.broken]
        players = [entrant.player for entrant in self.event.entrants]
        if not event.tuned and (tuned := event.keys.tuned(players, found.declared)):
            self.event = replace(self.event, tuned=tuned)

        reader.close()
        past.store = store = exits.enter_context(stores.writing(out))
        with replacing_games(store, updated, changes):
            self._store_facts(store, event, found, updated)
        lineup.hold_to(store.bots)
        if updated or self.event is not event:
            self._make_schedule()
        return Prepared(self.event, lineup, self.schedule, workers, store, found, updated)

    def _make_schedule(self) -> None:
        with log.announced(f"{_READING}, and pairing the bots"):
            self.schedule = schedule_for(self._past.plan(self.event), self._past.results())

    def _refuse_if_unbuilt(self, found: Preflight, changed: Container[str]) -> None:
        """A bot that has played from the same source or commit is not to blame for a failed build.
        It may sit out of a ladder, which costs it no game."""
        played = {name for name in self._past.veterans if name not in changed} & found.broken.keys()
        unbuilt = [each for each in self.event.entrants if each.failure and each.name in played]
        if unbuilt and self.schedule.absence is not Absence.SITS_OUT:
            refusal = found.refusal(unbuilt)
            refusal.add_note(
                "The same version was built before, so the fault may be this machine's. "
                "Mend that, or disqualify the bot with `arena amend`."
            )
            raise refusal

    def _leave_out_broken(self, found: Preflight, updated: Sequence[str]) -> None:
        """Raises CannotRun if the event cannot go on without them."""
        event, schedule, resumed = self.event, self.schedule, bool(self._past.veterans)
        broken = [entrant for entrant in event.entrants if entrant.name in found.broken]
        failed_updates = found.broken.keys() & updated
        if failed_updates and (failed_updates == {*updated} or not event.skip_broken):
            raise found.refusal(broken)
        if broken:  # those that an earlier run withdrew stay withdrawn
            absent = {game.loser for game in self._past.results() if game.reason == Reason.ABSENT}
            self._withdraw(
                found, [name for name in found.broken if name in absent - failed_updates]
            )
            broken = [entrant for entrant in broken if entrant.name not in self.lineup.withdrawn]
        if not broken:
            return
        names = [entrant.name for entrant in broken]
        rest = event.without(names)
        if schedule.absence is Absence.SITS_OUT:
            # A broken bot does not stop a running event, so it does not stop it resuming either.
            go_on = resumed or (event.skip_broken and bool(rest.entrants))
        elif schedule.absence is Absence.ENDS_RUN or not event.skip_broken:
            go_on = False
        elif resumed and schedule.why_fixed:
            complaints = found.complaints(broken)
            log.info(
                "withdrawn",
                f"The draw stands, so a broken bot loses its remaining games:\n{complaints}",
            )
            self._withdraw(found, names)
            return
        else:
            go_on = bool(schedule.size(rest.plan))
        if not go_on:
            raise found.refusal(broken)
        log.info(
            "skipped",
            f"Playing without {counted(len(broken), 'broken bot')}:\n{found.complaints(broken)}",
        )
        for name in names:
            if name in failed_updates:
                log.info(
                    "not_updated",
                    f"{name} is not updated: the games of its earlier version stand.",
                    bot=name,
                )
            self._broken[name] = found.broken[name]
            del self.lineup.entrants[name]
        self.event = rest

    def _withdraw(self, found: Preflight, names: list[str]) -> None:
        words = "was withdrawn, and when the event resumed it"
        self.lineup.withdrawn |= {name: f"{words} {found.broken[name]}" for name in names}

    def _store_facts(
        self, store: stores.Store, whole: Event, found: Preflight, updated: Sequence[str]
    ) -> None:
        """`whole` is the event with its broken bots, which keep their anchors."""
        past = self._past
        versions = {name: bot["version"] for name, bot in past.bots.items()} | found.versions
        bots: dict[str, Identity] = {
            name: self.lineup.identities[name] | {"version": versions.get(name, "")}
            for name in self.event.names
        }
        kept = {*past.veterans, *(past.amendments.disqualified.keys() - bots)} - {*updated}
        bots |= {name: bot for name, bot in past.bots.items() if name in kept}
        event: EventFacts = {**event_facts(self.event), **past.plan(self.event).facts()}
        event["anchors"] = anchors_of(whole, past.event, past.veterans)
        if self.schedule.why_fixed:
            event["skipped"] = list(dict.fromkeys([*past.skipped, *self._broken]))
        if needs_secret(self.event.rules):
            store.chance_seed = self.event.chance_seed or store.chance_seed or new_secret()
        elif store.chance_seed:  # the folder was for another game, of which none was played
            store.chance_seed = ""
        note_origin(store, self.event)
        store.event, store.bots, store.broken = event, bots, self._broken
        store.columns, store.open, store.out_of_time = self._columns, True, False


def _check_broken_sources(
    event: Event, lineup: Lineup, found: Preflight, commands: Commands
) -> None:
    """A source is broken only if it does not start here either. The workers may lack its runtime,
    which its author could not know. Raises CannotRun."""
    broken = (lineup.entrants[name] for name in found.broken)
    if names := [each.name for each in broken if each.source and not each.failure]:
        local = replace(event, cluster=None, concurrency=1, reference_speed=None)
        with closing(start_workers(local, None, lineup, Commands())) as here:
            sound = try_bots(here, lineup, names, commands).versions
        if sound:
            starts = "starts" if len(sound) == 1 else "start"
            raise CannotRun(
                f"no worker of the cluster can start {counted(len(sound), 'bot')} that {starts} on "
                f"this machine:\n{found.complaints(lineup.entrants[name] for name in sound)}"
            )
