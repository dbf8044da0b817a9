"""One referee's work: it takes orders from a channel, and plays one game at a time."""

import asyncio
import json
import os
import select
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from itertools import zip_longest
from multiprocessing.connection import Connection
from typing import Any, TypeGuard

from arena.model.clock_factor import scaled
from arena.model.expected import Change, Expected
from arena.model.record import clock_entry, make_record, move_entry, scale_entry, timestamp
from arena.storage.live import INTERVAL, LiveGame
from arena.workers.messages import (
    Batch,
    Greet,
    Order,
    Play,
    Progress,
    Recall,
    Release,
    Report,
    Searched,
    Setup,
)
from arena.workers.program_check import ProgramCheck
from referee.bots.launch import Launcher
from referee.bots.pool import Launch, NoShow, Traced
from referee.core.game import PlayedMove
from referee.core.params import declared_in
from referee.core.protocol import version_in
from referee.core.reasons import FORFEITS
from referee.games import load_rules
from referee.host import Fixture, Host, Spoiled
from referee.remote.admission import Admission, Away
from referee.session import now

_RETRY_PAUSE = 1
"""Seconds after a failed restart, so that a passing problem does not use up every try."""
_NODES_FACTOR, _NODES_SLACK = 16, 4096
"""An engine may finish its iteration, and may look at its count only every few thousand nodes."""
_EPOCH = time.time_ns() // 1000 - now()


class OrderLoop:
    def __init__(
        self,
        channel: "Connection[Report | Progress, Batch | Recall]",
        setup: Setup,
        admission: Admission | None,
    ) -> None:
        self._channel = channel
        self._setup = setup
        self._admission = admission
        self._rules = load_rules(setup.game_file or setup.game, setup.options)
        self._host = Host(Launcher(trace=setup.trace))
        self._programs = ProgramCheck()
        self._timer: asyncio.TimerHandle

    async def serve(self) -> None:
        """Obeys batches until it is cancelled, and then ends its bots."""
        try:
            while True:
                if isinstance(message := await receive(self._channel), Batch):
                    await self._obey_all(message)
        finally:
            await asyncio.shield(self._host.close())

    async def _obey_all(self, batch: Batch) -> None:
        deadline = time.monotonic() + batch.time_limit
        follows = None
        for order, following in zip_longest(batch.orders, batch.orders[1:]):
            if isinstance(order, Play) and order.is_timed:
                await self._host.release(self._host.running)
            report = await self._obey(order)
            if report.record and follows:
                report.record = report.record.following(follows)
            follows = order.job.id if _are_timed_together(order, following) else None
            if report.record and isinstance(following, Play):
                must_go_on = batch.whole_pairs and following.job.pair == report.record.result.pair
                is_recalled = self._channel.poll()  # nothing else is sent during a batch
                must_go_on |= bool(follows)
                report.goes_on = must_go_on or not (is_recalled or time.monotonic() > deadline)
            self._channel.send(report)
            if not report.goes_on:
                return

    async def _obey(self, order: Order) -> Report:
        report, host, began = Report(), self._host, time.monotonic()
        expected = {} if isinstance(order, Release) else _expected_in(order)
        to_launch = {name: each for name, each in expected.items() if name not in host.running}
        report.changed = self._changes(to_launch, [], False)
        rewritten = self._programs.rewritten_count
        if not report.changed:
            await self._carry_out(order, report)
            has_failed = report.no_shows or (
                report.record and report.record.result.reason in FORFEITS
            )
            report.changed = self._changes(expected, host.take_launches(), bool(has_failed))
        # A file that was changed and put back during a game may have been read in between.
        is_doubtful = isinstance(order, Play) and self._programs.rewritten_count > rewritten
        if report.changed or is_doubtful:
            report.record, report.no_shows = None, {}
            await host.release(expected)
        report.running, report.logs = host.running, host.take_logs()
        report.retired = host.take_retired()
        if self._setup.trace:
            report.trace = "".join(map(_trace_line, host.take_trace()))
        if isinstance(order, Greet):
            report.versions = {name: version_in(host.hello_of(name)) for name in host.running}
            report.declared = {name: declared_in(host.hello_of(name)) for name in host.running}
        report.seconds = time.monotonic() - began
        return report

    def _changes(
        self, expected: Mapping[str, Expected], launches: Sequence[Launch], has_failed: bool
    ) -> dict[str, Change]:
        changes = {}
        for name, program in expected.items():
            versions = [each.version for each in launches if each.bot == name]
            if change := self._programs.change(program, versions, has_failed or bool(versions)):
                changes[name] = change
        return changes

    async def _carry_out(self, order: Order, report: Report) -> None:
        host = self._host
        try:
            if isinstance(order, Play):
                await self._play(_with_clocks(order, self._setup.clock_factor), report)
            elif isinstance(order, Greet):
                game = self._setup.game
                await host.try_out(order.players, [game], Fixture(game, self._rules, "", 0))
            else:
                await host.release(order.names)
        except NoShow as no_show:
            report.no_shows = no_show.reasons
            if isinstance(order, Play):
                await asyncio.sleep(_RETRY_PAUSE)
        except Away:
            pass  # nobody's fault, so there is nothing to report
        except Spoiled as spoiled:
            report.death = str(spoiled)
            await host.release(host.running)

    async def _play(self, order: Play, report: Report) -> None:
        job, players, setup, started_at = order.job, order.players, self._setup, timestamp()
        rules, moves = self._rules.starting_at(order.opening.position), order.opening.moves
        fixture = Fixture(
            setup.game, rules, job.id, job.seed, moves, setup.adjudication, order.chance_key
        )
        remote = [player.name for player in players if player.remote]
        versions = self._admission.versions if self._admission else {}
        newcomers = [name for name in remote if name not in versions]
        self._show_later(order, started_at, None)
        try:
            with ExitStack() as loans:
                remotes = (
                    loans.enter_context(self._admission.borrow(remote)) if self._admission else []
                )
                played = await self._host.play(fixture, players, remotes)
        finally:
            self._timer.cancel()
        report.versions = {name: versions[name] for name in newcomers}
        report.out_of_turn = played.out_of_turn
        report.bad_policies = {
            job.names[move.seat]: move.policy.error
            for move in played.moves
            if move.policy and move.policy.error
        }
        terms = [player.terms for player in players]
        report.record = make_record(
            job,
            fixture,
            terms,
            started_at,
            played,
            order.commits,
            setup.worker,
            setup.clock_factor,
            programs=order.programs,
        )
        report.searched = [_searched(played.moves, seat, terms[seat].nodes) for seat in (0, 1)]

    def _show_later(self, order: Play, started_at: str, shown: int | None) -> None:
        """Progress is sent from a timer, so that it costs a short game nothing."""
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(INTERVAL, self._show, order, started_at, shown)

    def _show(self, order: Play, started_at: str, shown: int | None) -> None:
        state = self._host.state
        # Anyone may watch, so a game that hides anything shows no move until it is over.
        moves = state.moves if state and not self._rules.hides_information else []
        if state and len(moves) != shown and _has_room(self._channel):
            game: LiveGame = {
                "id": order.job.id,
                "first": order.job.first,
                "second": order.job.second,
                "clocks": [clock_entry(player.terms) for player in order.players],
                "position": order.opening.position,
                "opening_moves": len(order.opening.moves),
                "started_at": started_at,
                "score_scales": list(map(scale_entry, state.score_scales)),
                "moves": [move_entry(move) for move in moves[shown:]],
            }
            self._channel.send(Progress(game, shown or 0))
            shown = len(moves)
        self._show_later(order, started_at, shown)


async def receive(channel: "Connection[Any, Any]") -> Any:
    loop, waiting = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(channel.fileno(), waiting.set)
    os.set_blocking(channel.fileno(), True)  # uvloop unsets it, and a Connection needs it
    try:
        await waiting.wait()
    finally:
        loop.remove_reader(channel.fileno())
    return channel.recv()


def _are_timed_together(order: Order, following: Order | None) -> TypeGuard[Play]:
    if not (isinstance(order, Play) and isinstance(following, Play)):
        return False
    return order.is_timed and order.job.pair_number == following.job.pair_number


def _expected_in(order: Greet | Play) -> dict[str, Expected]:
    return {player.name: each for player, each in zip(order.players, order.expected, strict=False)}


def _searched(moves: Sequence[PlayedMove], seat: int, budget: int) -> Searched:
    counts = [move.nodes for move in moves if move.seat == seat and move.nodes] if budget else []
    most = _NODES_FACTOR * budget + _NODES_SLACK
    return Searched(budget, len(counts), [count for count in counts if count > most])


def _with_clocks(order: Play, factor: float | None) -> Play:
    if factor is None:
        return order
    players = [
        replace(each, terms=replace(each.terms, time=scaled(each.terms.time, factor)))
        for each in order.players
    ]
    return replace(order, players=players)


def _has_room(channel: "Connection[Any, Any]") -> bool:
    poll = select.poll()
    poll.register(channel, select.POLLOUT)
    return bool(poll.poll(0))


def _trace_line(traced: Traced) -> str:
    when, direction, content = traced.noted
    moment = datetime.fromtimestamp((_EPOCH + when) / 1e6, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    line = {"time": moment, "game": traced.game_id, "bot": traced.bot, "direction": direction}
    return json.dumps(line | content) + "\n"
