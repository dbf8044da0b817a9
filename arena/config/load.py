"""From an event file to an Event, or to a list of all its mistakes."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from arena.config.entrants import read_entrants, resolve
from arena.config.event import Entrant, Event, Qualifier
from arena.config.game import NotRun, allowed_rules, known_as, name_of
from arena.config.listing import Listing, read_listing
from arena.config.samples import MCTS
from arena.config.schema import SPRT_PAIRS, EventTable, format_keys
from arena.config.tables import Mistakes, check_table, refusal
from arena.config.toml import parse_toml
from arena.config.tried_rules import tried_rules
from arena.errors import BadInput
from arena.formats import FORMATS
from arena.formats.keys import Keys
from arena.model.clock_factor import MIN_FACTOR
from arena.openings.books import Book, read_book
from arena.openings.random_openings import RandomOpenings, opening_length
from arena.openings.shipped import shipped_book
from arena.stats.match import MatchTerms
from arena.text import read_text, stamp_of
from referee.core.adjudication import Adjudication
from referee.games import Rules, RulesError
from referee.games.files import is_file


def load_event(path: Path, *, runs_game: bool = True) -> Event:
    """Raises BadInput. `runs_game` is as for `build_event`."""
    stamp = stamp_of(path)
    event = _checked(parse_toml(read_text(path, 1), path), path, runs_game)
    return replace(event, stamp=stamp + stamp_of(*event.inputs))


def parse_event(text: str, path: Path) -> Event:
    return _checked(parse_toml(text, path), path)


def recorded_event(stored: Mapping[str, Any]) -> Event:
    """The event behind a store: its file as that is now, or else the flags that gave it."""
    path = Path(stored["path"])
    if stored.get("flags"):
        return _checked(stored["flags"], path, runs_game=False)
    if not path.exists():
        raise BadInput(f"the event file {path} is not there; name it with --event")
    return load_event(path, runs_game=False)


def _checked(document: Mapping[str, Any], path: Path, runs_game: bool = True) -> Event:
    mistakes: Mistakes = []
    event = build_event(document, path, mistakes, runs_game)
    if event is None:
        raise refusal(path, mistakes)
    return event


def build_event(
    document: Mapping[str, Any],
    path: Path,
    mistakes: Mistakes,
    runs_game: bool = True,
    rules: Rules | None = None,
) -> Event | None:
    """Without `runs_game`, a game file is run only if the user has named it with --game, and the
    event is otherwise not for playing. `rules` are the document's, if they are loaded already."""
    path = Path(os.path.abspath(path))
    top, unsound = check_table(EventTable, document, mistakes, format_keys())
    keys = _format_keys(document, None if "format" in unsound else top.format, mistakes)
    if rules is None and "game" not in unsound:
        rules = _rules(top, path.parent, runs_game, mistakes)
    openings = _openings(top, rules, path.parent, mistakes)
    listing_path = Path(resolve(path.parent, top.entrants)) if top.entrants else None
    listing = _listing(listing_path, mistakes)
    entrants = []
    if listing and unsound.isdisjoint({"bots", "entrants"}):
        entrants = read_entrants(top, listing.bots, path.parent, mistakes)
    tls = _tls(top, unsound, path.parent, mistakes)
    if top.pin and any(entrant.player.remote for entrant in entrants):
        mistakes.append(("pin", "cannot be used with remote bots, whose games share one process"))
    if rules and not rules.can_be_searched and any(e.command[:1] == (MCTS,) for e in entrants):
        words = f"hides information and has no method `imagine`, so {MCTS} cannot play it"
        mistakes.append(("game", f"{name_of(top.game)} {words}"))
    if top.reference_speed:
        _check_scaling(entrants, mistakes)
    # These go first, since it is no use mending a table that the format does not take.
    mistakes[:0] = _format_mistakes(top, entrants)
    mistakes += keys.mistakes(top.model_fields_set, len(entrants))
    if mistakes or rules is None or openings is None or listing is None:
        return None
    match = qualifier = None
    if top.sprt:
        new, base = entrants
        match = MatchTerms(new.name, base.name, top.sprt.test(), top.sprt.max_faults)
    if top.qualify:
        qualifier = Qualifier(Path(resolve(path.parent, top.qualify.results)), top.qualify.top)
    sources = [each.source.path for each in entrants if each.source]
    inputs = [listing_path, *sources, qualifier and qualifier.results]
    on_broken = top.on_broken
    if "on_broken" not in top.model_fields_set and (listing_path or sources):
        on_broken = "skip"  # one student's mistake must not hold up a class
    return Event(
        path=path,
        name=top.name or path.stem,
        game=name_of(top.game),
        rules=rules,
        format=top.format,
        pairs=keys.pair_count(top.pairs or (SPRT_PAIRS if top.sprt else None)),
        keys=keys,
        seed=top.seed,
        chance_seed=top.chance_seed or "",
        opening_moves=opening_length(rules, top.opening_moves),
        openings=openings,
        adjudication=cast(Adjudication, top.adjudicate.model_dump(exclude_none=True)) or None,
        concurrency=top.concurrency,
        cores_per_game=top.cores or max(map(_threads, entrants), default=1),
        pin=top.pin,
        ponder=top.ponder,
        skip_broken=on_broken == "skip",
        entrants=tuple(_given_rules(each, rules) for each in entrants),
        match=match,
        listen=top.listen,
        tls=tls,
        skip_openings=top.skip_openings,
        reference_speed=top.reference_speed,
        inputs=tuple(Path(each) for each in inputs if each),
        qualifier=qualifier,
        passed_over=tuple(listing.passed_over),
    )


def _given_rules(entrant: Entrant, rules: Rules) -> Entrant:
    program = replace(entrant.player.program, game_file=rules.file)
    return replace(entrant, player=replace(entrant.player, program=program))


def _threads(entrant: Entrant) -> int:
    """A game's bots take turns, so it needs only as many cores as the one with more threads."""
    params = entrant.player.params
    asked = next((text for name, text in params.items() if name.lower() == "threads"), "")
    return max(1, int(asked)) if asked.isdecimal() and len(asked) < 5 else 1


def _listing(path: Path | None, mistakes: Mistakes) -> Listing | None:
    try:
        return read_listing(path) if path else Listing([], [])
    except BadInput as error:
        mistakes.append(("entrants", str(error)))
        return None


def _check_scaling(entrants: list[Entrant], mistakes: Mistakes) -> None:
    players, least = [entrant.player for entrant in entrants], 1 / MIN_FACTOR
    if any(each.remote for each in players):
        mistakes.append(("reference_speed", "cannot be used with remote bots, of unknown speed"))
    if any(p.program.transport == "gtp" and 0 < p.terms.time.base < least * 1e6 for p in players):
        words = f"GTP counts whole seconds, so a clock that is scaled needs at least {least:g}"
        mistakes.append(("reference_speed", words))


def _format_keys(document: Mapping[str, Any], format: str | None, mistakes: Mistakes) -> Keys:
    """Checks the keys that belong to formats, and returns those of `format`, if that is known."""
    schema, owners, own = FORMATS[format].keys if format else Keys, format_keys(), {}
    for key, value in document.items():
        if key.lower() in schema.model_fields:
            own[key] = value
        elif owner := owners.get(key.lower()):
            check_table(FORMATS[owner].keys, {key: value}, mistakes)
            if format and value:
                mistakes.append((key.lower(), f'is only for format = "{owner}"'))
    return check_table(schema, own, mistakes)[0]


def _format_mistakes(top: EventTable, entrants: list[Entrant]) -> Iterator[tuple[str, str]]:
    kind = FORMATS[top.format]
    if top.sprt and not kind.takes_sprt:
        yield "sprt", f'cannot be given together with format = "{top.format}"'
    if top.sprt and len(entrants) > 2:
        yield "sprt", "needs exactly two bots: the new one, and then its base"
    if top.qualify and (top.sprt or not kind.takes_qualify):
        yield "qualify", "is only for a round robin, a Swiss event or a knockout"
    if kind.plays_itself and any(e.player.remote or e.max_instances == 1 for e in entrants):
        yield "bots", "a bot that plays itself is launched twice, and cannot be remote"


def _tls(
    top: EventTable, unsound: set[str], folder: Path, mistakes: Mistakes
) -> tuple[Path, Path] | None:
    if top.tls_key and top.tls_cert:
        return Path(resolve(folder, top.tls_key)), Path(resolve(folder, top.tls_cert))
    if unsound & {"tls_key", "tls_cert"}:
        return None
    if top.tls_key or top.tls_cert:
        missing = "tls_cert" if top.tls_key else "tls_key"
        mistakes.append((missing, "is required: tls_cert and tls_key go together"))
    elif not top.listen.is_loopback:
        advice = "give tls_cert and tls_key, which `arena certificate` can make"
        mistakes.append(("listen", f"{top.listen} is not loopback, so it needs TLS; {advice}"))
    return None


def _rules(top: EventTable, folder: Path, runs_game: bool, mistakes: Mistakes) -> Rules | None:
    key = "game"
    try:
        if is_file(top.game) and not runs_game:
            return allowed_rules(top.game, folder, top.options)
        tried_rules(name := known_as(top.game, folder), None)
        key = "options"
        return tried_rules(name, top.options)
    except RulesError as error:
        mistakes += [(key, line) for line in str(error).splitlines()]
        return None


def _openings(
    top: EventTable, rules: Rules | None, folder: Path, mistakes: Mistakes
) -> RandomOpenings | Book | None:
    if top.openings is not None and "opening_moves" in top.model_fields_set:
        mistakes.append(("openings", "cannot be given together with opening_moves"))
    if top.shuffle_openings and top.openings is None:
        mistakes.append(("shuffle_openings", "needs a book, given as openings"))
    if top.opening_plies is not None and top.openings is None:
        mistakes.append(("opening_plies", "needs a book; for random moves, give opening_moves"))
    if rules is None:
        return None
    if isinstance(rules, NotRun):
        return RandomOpenings(rules, 0, top.seed)
    try:
        if top.openings is not None:
            if top.openings.lower().startswith("sample:"):
                book = shipped_book(top.openings, top.game, rules)
            else:
                book = read_book(Path(resolve(folder, top.openings)), top.game, rules)
            if top.opening_plies is not None:
                book.cut(top.opening_plies)
            if top.shuffle_openings:
                book.shuffle(top.seed)
            return book
        openings = RandomOpenings(rules, opening_length(rules, top.opening_moves), top.seed)
        openings.get(1)
        return openings
    except BadInput as error:
        key = "opening_moves" if top.openings is None else "openings"
        mistakes += [(key, line) for line in str(error).splitlines()]
        return None
