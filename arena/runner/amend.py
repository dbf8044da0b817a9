"""Makes amendments. Only the holder of the folder may, so others ask through the store."""

import time
from collections.abc import Container
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from arena import log
from arena.config.schema import bot_name
from arena.errors import BadInput
from arena.formats import kind_of
from arena.formats.plan import Plan
from arena.model.amendment import Amendment
from arena.model.facts import Settled
from arena.model.record import timestamp
from arena.model.versions import Version, numbers_of
from arena.runner.recorder import rewrite_derived_files
from arena.standings.of_event import stored_schedule
from arena.storage import store as stores
from arena.storage.folder import InUse, is_locked, locked, set_aside, writing_beside_a_run
from arena.storage.lost_games import refuse_if_lost
from arena.storage.store import Store
from arena.text import appearance, printable
from referee.games.interface import suggest

MAX_WHY = 1000


def amend(folder: Path, amendment: Amendment) -> Amendment:
    """Returns once it is stored. Raises an ArenaError."""
    with stores.reading(folder) as store:
        amendment = _checked(store, amendment)
    waiting = "Waiting for the run to finish the games that it has begun"
    with (
        writing_beside_a_run(folder) as store,
        store.request(amendment) as request,
        log.announced(waiting),
    ):
        while (answer := store.answer(request)) is None:
            if is_locked(folder):
                time.sleep(0.05)
                continue
            with suppress(InUse), locked(folder):
                refuse_if_lost(store)
                if answer_requests(store):
                    rewrite_derived_files(store)
        if isinstance(answer, str):
            raise BadInput(answer)
        return store.amendments().made[answer - 1]


def answer_requests(store: Store, playable: Container[str] | None = None) -> list[Amendment]:
    """Returns the amendments made. No game may be out, and the derived files need rewriting.

    `playable` are the bots that a run has ready, if it cannot take in others.
    """
    made = []
    for request, asked in store.requests().items():
        try:
            made.append(_make(store, _checked(store, asked, playable), request))
        except BadInput as error:
            store.set_answer(request, str(error))
    return made


def _make(store: Store, amendment: Amendment, request: int) -> Amendment:
    amendment = replace(amendment, number=len(store.amendments().made) + 1, time=timestamp())
    settled = stored_schedule(store).settled()
    if amendment.game:
        game = store.find(amendment.game).result
        amendment = replace(amendment, history=(history := store.history_count() + 1))
        set_aside(store.path.parent, [game], history)
        if store.count_after(0) == 1:  # an event without games may begin with another field
            settled = Settled()
    with store.changing():
        store.amend(amendment)
        store.open, store.settled = True, settled
        store.set_answer(request, amendment.number)
    store.make_whole()
    with log.kept_in(log.LogFile(store.path.parent)):
        entrant = None if amendment.versions is None else amendment.bot
        log.info("amended", entrant=entrant, **asdict(amendment))
    return amendment


def _with_versions(
    amendment: Amendment, bot: str, entrants: Container[str], bots: list[str]
) -> Amendment:
    """A ruling on an entrant covers all of its versions."""
    names = (bot, appearance(amendment.new_name or ""))
    if amendment.action == "rename" and any(map(Version.named, names)):
        raise BadInput('a league\'s versions are named after their entrant: leave out the " v1"')
    return replace(amendment, versions=numbers_of(bot, bots) if bot in entrants else None)


def _check_distinct(new_name: str, others: list[str]) -> None:
    if new_name in others:
        raise BadInput(f"{new_name} is, or was, the name of another bot")
    if not (looks := appearance(new_name)):
        raise BadInput("the new name has no character that can be seen")
    if other := next((each for each in others if appearance(each) == looks), None):
        raise BadInput(f"{new_name} looks too much like {other}; choose another name")


def _checked(
    store: Store, amendment: Amendment, playable: Container[str] | None = None
) -> Amendment:
    """The amendment with its bot's present name, or its game's whole id. Raises BadInput."""
    plan, earlier = Plan.of_store(store), store.amendments()
    if refusal := kind_of(plan).why_unamendable:
        raise BadInput(refusal)
    if not 1 <= len(why := amendment.why.strip()) <= MAX_WHY:
        raise BadInput(f"--why needs a reason of 1 to {MAX_WHY:,} characters")
    amendment = replace(amendment, why=printable(why))
    if amendment.game is not None:
        game = store.find(amendment.game).result
        why_final = stored_schedule(store).why_final(game)
        if not earlier.counts(game.first, game.second):
            why_final = "one of its bots is disqualified"
        if why_final:
            raise BadInput(f"game {game.id} cannot be played again: {why_final}")
        return replace(amendment, game=game.id)

    bot, names = earlier.first_name(amendment.bot or ""), store.names()
    if entrants := [*store.entrants, *(store.versions or ())]:
        amendment = _with_versions(amendment, bot, entrants, names)
        names += [*entrants, *earlier.disqualified]  # a ruling may be from an earlier season
    if bot not in names:
        advice = suggest(bot, [earlier.present_name(name) for name in names])[:300]
        raise BadInput(f"no bot is named {bot[:100]!r}; {advice}")
    amendment = replace(amendment, bot=earlier.present_name(bot))
    if amendment.new_name is not None:
        try:
            amendment = replace(amendment, new_name=bot_name(printable(amendment.new_name)))
        except ValueError as error:
            raise BadInput(f"the new name {error}") from None
        others = [e for e in (*names, *earlier.first_names) if earlier.first_name(e) != bot]
        _check_distinct(amendment.new_name or "", others)
    if objection := earlier.objection(amendment):
        raise BadInput(objection)
    is_left_out = playable is not None and bot in plan.field and bot not in playable
    if amendment.action == "reinstate" and is_left_out:
        raise BadInput(
            f"the run began without {amendment.bot}, which had changed, was not built or was "
            "not in the event file. Stop the run, reinstate it, and resume."
        )
    return amendment
