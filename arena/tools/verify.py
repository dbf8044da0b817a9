"""Checks a league: each game, the pairs, and that the store and its derived files agree."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path

from arena.builds.identity import program_hash
from arena.errors import ArenaError, BadInput
from arena.formats import schedule_for
from arena.formats.meetings import InRounds
from arena.formats.plan import Plan
from arena.model.amendment import Amendments
from arena.model.clock_factor import MAX_FACTOR, MIN_FACTOR, scaled
from arena.model.facts import EventFacts, Identity
from arena.model.job import Job, pair_of
from arena.model.record import LoggedGame, Result, result_of, rules_of
from arena.storage import store as stores
from arena.storage.folder import GAMES, STANDINGS, is_locked
from arena.storage.lost_games import Loss, find_loss, how_to_recover
from arena.text import counted, read_lines
from arena.tools.log_lines import NotAGame, parse_game
from arena.tools.verify_game import Disagreement, Retrial
from arena.tools.verify_standings import StoredEvent, check_standings
from referee.core.clock import TimeControl
from referee.core.reasons import Reason
from referee.games import RulesError

MAX_PROBLEMS = 100


@dataclass
class Audit:
    results: list[Result] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_game_ids: bool = False
    """Whether any line that could not be read as a game at least named one."""
    _ids: set[tuple[str, str]] = field(default_factory=set)
    _pairs: dict[tuple[str, str], tuple[object, ...] | None] = field(default_factory=dict)

    def check_game(self, where: str, line: str) -> LoggedGame | None:
        try:
            game = parse_game(line)
        except NotAGame as error:
            self.has_game_ids |= bool(error.game_id)
            self.problems.append(
                f"{f'game {error.game_id}, ' if error.game_id else ''}{where}: {error}"
            )
            return None
        try:
            rules_of({**game, "options": {}, "position": ""})
        except RulesError as error:
            raise BadInput(f"game {game['id']} cannot be checked here: {error}") from None
        try:
            self._check_place(game)
            Retrial(game).check()
        except Disagreement as error:
            self.problems.append(f"game {game['id']}, {where}: {error}")
        self.results.append(result_of(game, game["moves"]))
        return game

    def check_standings(self, path: Path, event: StoredEvent | None, may_lag: bool) -> None:
        findings = check_standings(path, self.results, event, may_lag)
        self.problems += findings.problems
        self.notes += findings.notes

    def check_draw(self, plan: Plan) -> None:
        """In a Swiss or knockout event, each game must follow from the results before it."""
        if isinstance(schedule := schedule_for(plan, self.results), InRounds):
            drawn = {job.id for meeting in schedule.meetings() for job in meeting.played}
            strays = (each.id for each in self.results if each.id not in drawn)
            self.problems += [
                f"game {game_id}: the results before it do not lead to this game"
                for game_id in islice(strays, 5)
            ]

    def note_halves(self) -> None:
        if halves := [pair for (_, pair), seen in self._pairs.items() if seen]:
            self.notes.append(
                f"The other game is missing from {counted(len(halves), 'pair')}, such as "
                f"{halves[0]}: the event is unfinished, or games were taken out."
            )

    def _check_place(self, game: LoggedGame) -> None:
        # Events with other rules may have the same ids, and their logs may have been joined.
        rules = sys.intern(
            f"{game['game']} {game.get('game_file')} {sorted(game['options'].items())}"
        )
        pair = rules, game["pair"]
        if (rules, game["id"]) in self._ids:
            raise Disagreement("it is counted twice")
        self._ids.add((rules, game["id"]))
        moves = game["moves"][: game["opening_moves"]]
        opening = [game.get("position"), *(move["text"] for move in moves)]
        seen = (game["first"], game["second"], None if game["reason"] == Reason.ABSENT else opening)
        if game["first"] == game["second"] and "params" not in game:  # self-play has no pairs
            return
        if pair not in self._pairs:
            self._pairs[pair] = seen
            return
        other, self._pairs[pair] = self._pairs[pair], None
        if other is None:
            raise Disagreement("it is a third game in its pair")
        if other[:2] != (game["second"], game["first"]):
            raise Disagreement("the other game of its pair does not have the seats swapped")
        if other[2] is not None and seen[2] not in (None, other[2]):
            raise Disagreement("the other game of its pair has another opening")


def verify(path: Path) -> Audit:
    audit = Audit()
    if path.is_dir() and ((path / stores.NAME).exists() or not (path / GAMES).exists()):
        _verify_folder(audit, path)
    else:
        if path.is_dir():
            audit.notes.append(f"There is no {stores.NAME} to check.")
        _verify_log(audit, path / GAMES if path.is_dir() else path)
    audit.note_halves()
    return audit


def _verify_log(audit: Audit, path: Path) -> None:
    for number, line in _game_lines(path):
        audit.check_game(f"line {number}", line)
        if len(audit.problems) >= MAX_PROBLEMS:
            break
    if not audit.results and not audit.has_game_ids:
        raise BadInput(
            f"{path} holds no game of a move log" + "".join(f"; {p}" for p in audit.problems[:1])
        )
    if path.name == GAMES:
        event, unsettled = None, False
        with suppress(ArenaError), stores.reading(path.parent) as store:
            event, unsettled = StoredEvent.of(store), store.open
        audit.check_standings(path.with_name(STANDINGS), event, may_lag=unsettled)


def _verify_folder(audit: Audit, folder: Path) -> None:
    # A game is logged only once it is stored. So whatever a live run does meanwhile, the store
    # must hold every line that the log had before the store was opened.
    has_log, lost = (folder / GAMES).exists(), 0
    due = sum(line.endswith("\n") for _, line in _game_lines(folder / GAMES)) if has_log else 0
    with stores.reading(folder) as store:
        audit.problems += [f"{stores.NAME} is damaged: {words}" for words in store.damage()]
        event, bots, unsettled = store.event, store.bots, store.open
        stored, secret, replaced = StoredEvent.of(store), store.chance_seed, store.times_replaced()
        audit.notes += [f"Warning: {notice}" for notice in store.notices]
        loss = Loss(set(), []) if is_locked(folder) else find_loss(store)
        if loss.conflicts:
            audit.problems.append(f"{'; '.join(loss.conflicts)}. {how_to_recover(folder, loss)}")
        lines: Iterable[tuple[int, str]] = _game_lines(folder / GAMES) if has_log else ()
        for number, (record, logged) in enumerate(zip_longest(store.records(), lines), 1):
            if len(audit.problems) >= MAX_PROBLEMS:
                return
            if record is None:
                if (number <= due or not unsettled) and (lost := lost + 1) <= 5:
                    audit.problems.append(
                        f"{GAMES}, line {logged[0]}: {_named(logged[1])} is not in the store"
                    )
                continue
            name, line = f"game {record.result.id}", record.line()
            if game := audit.check_game(f"number {store.number_of(record.result.id)}", line):
                if audit.results[-1] != record.result:
                    audit.problems.append(
                        f"{name}: its result row disagrees with its moves and header"
                    )
                audit.problems += [f"{name}: {words}" for words in against_event(game, event, bots)]
                if not _drew_from(game, secret, replaced[game["id"]]):
                    audit.problems.append(f"{name}: its chance_key is not from the event's secret")
            if logged is None or (unsettled and not logged[1].endswith("\n")):
                if has_log and not unsettled:
                    audit.problems.append(f"{name} is missing from {GAMES}")
            elif not _same_json(logged[1], line):
                audit.problems.append(f"{name}: line {logged[0]} of {GAMES} differs from the store")
        if not unsettled and (held := store.games) not in (None, len(audit.results)):
            audit.problems.append(f"the store had {counted(held, 'game')} when its run ended")
        audit.problems += _in_amendments(store)
        sizes = {each["number"]: each["games"] for each in store.updates}
        for number in range(1, store.history_count() + 1):
            problems = islice(_in_history(store, number, sizes.get(number, 1)), 5)
            audit.problems += [f"history {number}: {words}" for words in problems]
    if lost and not loss.conflicts:
        words = f"{GAMES} has {counted(lost, 'game')} that the store lacks."
        audit.problems.append(f"{words} {how_to_recover(folder, loss)}")
    if not has_log:
        audit.notes.append(f"There is no {GAMES} to check.")
    if unsettled:
        audit.notes.append(f"A run is going on or was killed, so {GAMES} and {STANDINGS} may lag.")
    audit.check_draw(stored.plan)
    audit.check_standings(folder / STANDINGS, stored, may_lag=unsettled)


def _in_history(store: stores.Store, history: int, size: int) -> Iterator[str]:
    audit, number = Audit(), 0
    for number, record in enumerate(store.history(history).records(), 1):
        audit.check_game(f"number {number}", record.line())
    yield from audit.problems
    if number != size:
        yield f"it holds {counted(number, 'game')}, but {size} were replaced"


def _in_amendments(store: stores.Store) -> Iterator[str]:
    made = store.amendments().made
    for at, amendment in enumerate(made):
        if amendment.number != at + 1:
            yield f"amendment {at + 1} is missing"
            return
        if words := Amendments(made[:at]).objection(amendment):
            yield f"amendment {amendment.number}: {words}"
        kept = store.history(amendment.history).records()
        if amendment.game and not any(each.result.id == amendment.game for each in kept):
            yield f"amendment {amendment.number}: the history lacks game {amendment.game}"


def against_event(
    game: LoggedGame, event: EventFacts, bots: Mapping[str, Identity]
) -> Iterator[str]:
    names = (game["first"], game["second"])
    jobs = pair_of(event["seed"], *names, game.get("pair_number", 0), game.get("round", 1))
    if not any((job.id, job.seed, job.names) == (game["id"], game["seed"], names) for job in jobs):
        yield "its id and seed are not those of its bots and its pair"
    is_same_file = game.get("game_file") == event.get("game_file")
    if (game["game"], game["options"]) != (event["game"], event["options"]) or not is_same_file:
        yield "it was not played by the event's rules"
    if game.get("adjudicate") != event["adjudicate"]:
        yield "it was not adjudicated as the event says"
    factor, is_asked = game.get("clock_factor"), bool(event["reference_speed"])
    if factor is None and is_asked and game["reason"] != Reason.ABSENT:
        yield "its clocks were not scaled, as the event asks"
    if factor is not None and not (is_asked and MIN_FACTOR <= factor <= MAX_FACTOR):
        yield f"the event does not allow its clock_factor of {factor:g}"
        return
    programs, commits = game.get("programs", [None] * 2), game.get("commits", [None] * 2)
    for name, clock, program, commit in zip(names, game["clocks"], programs, commits, strict=False):
        if name not in bots:
            yield f"{name} is not in the event"
            continue
        if (program and program != program_hash(bots[name])) or commit not in (
            None,
            bots[name]["commit"],
        ):
            yield f"{name} played it as another program than the store knows under that name"
        time = bots[name]["time"]
        due = scaled(TimeControl.parse(time), factor).text if factor else time
        if (clock["time"], clock["margin_ms"]) != (due, bots[name]["margin_ms"]):
            yield f"{name} did not have its clock of the event"


def _drew_from(game: LoggedGame, secret: str, replaced: int) -> bool:
    if "chance_key" not in game or game.get("chance_key_of_old_id"):
        return True
    place = game.get("round", 1), game.get("pair_number", 0)
    job = Job(game["id"], game["pair"], *place, game["seed"], game["first"], game["second"])
    return bool(secret) and job.chance_key(secret, replaced) == game["chance_key"]


def _game_lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in read_lines(path) if line.strip())


def _named(line: str) -> str:
    try:
        return f"game {parse_game(line)['id']}"
    except NotAGame:
        return "this line"


def _same_json(line: str, other: str) -> bool:
    try:
        return line == other or bool(json.loads(line) == json.loads(other))
    except (ValueError, RecursionError):
        return False
