"""What the coordinator knows of remote bots: who is invited, and who is here."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from arena import log
from arena.config.address import Address
from arena.config.event import Event
from arena.remote.tokens import TokenFile
from arena.runner.lineup import Lineup
from arena.runner.recorder import Recorder
from arena.text import counted
from arena.workers import machine
from arena.workers.gateway import Gateway, GatewaySetup, Invited
from arena.workers.local import LocalWorkers
from arena.workers.messages import Play
from arena.workers.slots import Reports, Workers
from referee.core.reasons import Reason
from referee.remote.admission import MAX_CONNECTIONS, Invitation


class RemoteBots:
    """It listens only once it has a bot to expect."""

    def __init__(self, lineup: Lineup, workers: Workers, recorder: Recorder) -> None:
        self._lineup = lineup
        self._workers = workers
        self._recorder = recorder
        self._gateway: Gateway | None = None
        self._address: Address | None = None
        self._here: Mapping[str, int] = {}
        self._first_names: dict[str, str] = {}

    @property
    def listening(self) -> bool:
        return self._address is not None

    def expect(self, event: Event, names: Sequence[str]) -> None:
        """Gets ready for these remote bots, which are in the lineup or about to be."""
        self._first_names |= event.first_names
        if self._gateway is None:
            workers, setup = self._workers, GatewaySetup.of(event)
            assert isinstance(workers, LocalWorkers)  # a cluster is refused remote bots
            count = len(workers.slots)
            machine.secure_descriptors(count, MAX_CONNECTIONS)
            self._lineup.hide(event.tls or ())
            games = (
                game for game in self._recorder.store.results() if game.reason != Reason.ABSENT
            )
            played = {name for game in games for name in (game.first, game.second)}
            bots = self._recorder.store.bots
            versions = {name: bots[name]["version"] for name in played & bots.keys()}
            self._gateway = Gateway(replace(setup, versions=versions), count, workers)
            workers.adopt(self._gateway)
            self.invite()
        tokens = TokenFile(event.path).in_force(self._first_names).values()
        for name in names:
            if name not in tokens:
                command = shlex.join(["arena", "token", "add", str(event.path), name])
                log.warning(
                    "no_token", f"{name} has no token, and cannot connect. Run: {command}", bot=name
                )

    def invite(self) -> None:
        """Call it when the lineup has changed, and after an amendment."""
        if self._gateway:
            amendments = self._recorder.amendments
            playing = (self._lineup.entrants[name] for name in self._lineup.playing)
            # The time for which a bot was disqualified must not count as an absence.
            invitations = {
                each.name: Invitation(each.max_instances or 1, each.remote_wait)
                for each in playing
                if each.player.remote and each.name not in amendments.disqualified
            }
            self._gateway.invite(Invited(invitations, amendments.first_names | self._first_names))

    def take_news(self, reports: Reports) -> None:
        """Call it often, and before these reports' games are stored."""
        self._announce()
        for order, report in reports:
            if isinstance(order, Play) and report.versions:
                bots = self._recorder.store.bots
                for name, version in report.versions.items():
                    bots[name]["version"] = version
                self._recorder.store.bots = bots

    def _announce(self) -> None:
        if self._gateway is None:
            return
        address = self._gateway.address
        if address and address != self._address:
            self._address = address
            log.info("listening", f"Listening for remote bots on {address}.", address=str(address))
        while self._gateway.wrong_tokens:
            wrong = self._gateway.wrong_tokens.pop(0)
            said = (
                f"Refused {counted(wrong.calls, 'call')} with a wrong, revoked or missing token, "
                f"last from {wrong.address}. Its author must set ARENA_TOKEN."
            )
            log.warning("wrong_token", said, calls=wrong.calls, address=wrong.address)
        before, self._here = self._here, self._gateway.presence.processes
        for name in before.keys() ^ self._here.keys():
            news = "connected" if name in self._here else "disconnected"
            log.info(news, f"{name} has {news}.", bot=name)

    def free(self) -> set[str]:
        """The remote bots that have a process to spare."""
        if self._gateway is None:
            return set()
        busy = Counter(
            name for slot in self._workers.slots for job in slot.jobs for name in job.names
        )
        here = self._gateway.presence.processes
        return {name for name, processes in here.items() if processes > busy[name]}

    def overdue(self) -> dict[str, str]:
        """The bots that have been away for longer than their wait, each with that in words."""
        entrants = self._lineup.entrants
        return {
            name: f"was not connected, and had been away for {entrants[name].remote_wait:g} seconds"
            for name in (self._gateway.overdue if self._gateway else ())
        }

    def close_for_good(self) -> None:
        if self._gateway:
            with log.announced("Telling the remote bots that the event is over"):
                self._gateway.close_for_good()
