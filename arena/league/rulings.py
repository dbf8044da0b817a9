"""Amendments of a league. A ruling on an entrant holds on the ladder and in the final alike."""

from collections.abc import Sequence
from contextlib import suppress

from arena.errors import BadInput
from arena.league.entry_rules import is_closed
from arena.league.folder import LeagueFolder
from arena.league.register import Finalist, Register
from arena.model.amendment import Amendment, Amendments
from arena.model.versions import Version
from arena.runner import amend as amending
from arena.storage.folder import FINAL, earlier_seasons
from arena.storage.store import has_event, reading, stored_amendments


def amend(folder: LeagueFolder, amendment: Amendment) -> Amendment:
    """Amends the ladder, and the final with it. Raises an ArenaError."""
    with Register.of(folder) as register:
        if amendment.game is not None and is_closed(register):
            raise BadInput(
                "the deadline has passed, so a game of the ladder would never be played again, and "
                "annulling it would not affect the final. To annul a game of the final, amend "
                "the final itself."
            )
        _taken(folder, register)
        made = amending.amend(folder.path, amendment)
        try:
            carry_to_final(folder, register)
        except BadInput as error:
            words = f"the ladder is amended, but the final cannot follow yet: {error}"
            raise BadInput(words) from None
        if made.action == "rename" and made.versions is not None:
            _rename_in_earlier_seasons(folder, register, made)
    return made


def _rename_in_earlier_seasons(folder: LeagueFolder, register: Register, made: Amendment) -> None:
    """A person has one name on the whole site. Other rulings hold only from their season on."""
    entrant = stored_amendments(folder.path).first_name(made.bot or "")
    for ladder in earlier_seasons(folder.path):
        finalists = register.finalists_of(folder, ladder) or ()
        entries = [(ladder / FINAL, each.name) for each in finalists if each.entrant == entrant]
        for results, name in ((ladder, entrant), *entries):
            with suppress(BadInput):  # they had not been invited yet, or the name was another's
                amending.amend(results, Amendment("rename", made.why, name, made.new_name))


def final_lags(folder: LeagueFolder, register: Register) -> bool:
    """Whether the ladder has rulings that the finalists do not yet reflect."""
    return _taken(folder, register) < len(stored_amendments(folder.path).made)


def carry_to_final(folder: LeagueFolder, register: Register) -> None:
    """Repeats in the final each ruling that was made on the ladder since the entries froze."""
    if not (field := register.finalists) or not has_event(folder.final):
        return
    made = stored_amendments(folder.path).made
    while (taken := _taken(folder, register)) < len(made):
        asked = for_the_final(made[: taken + 1], field)
        if asked and not stored_amendments(folder.final).objection(asked):
            try:
                amending.amend(folder.final, asked)
            except BadInput:  # a served league carries it too, and may have been first
                if not stored_amendments(folder.final).objection(asked):
                    raise
        with register.changing():
            register.rulings_taken = max(taken + 1, _taken(folder, register))


def for_the_final(made: Sequence[Amendment], field: Sequence[Finalist]) -> Amendment | None:
    """What the last of the ladder's amendments means for a finalist, if anything."""
    before, after, last = Amendments(made[:-1]), Amendments(made), made[-1]
    for name, entrant, number in field:
        if last.action == "rename" and after.first_name(last.bot or "") == entrant:
            return Amendment("rename", last.why, name, last.new_name)
        own = entrant, Version(entrant, number).name
        if before.counts(*own) != after.counts(*own):
            return Amendment(last.action, last.why, name)
    return None


def consequence(folder: LeagueFolder, made: Amendment) -> str:
    """What follows from an amendment of the ladder, in a sentence for the organiser."""
    with Register.of(folder) as register:
        field = register.finalists
    if made.game:
        return "The ladder plays it again, if both of its bots are playing there."
    if made.action == "disqualify" and _is_level(folder, made.bot or ""):
        return (
            "Passes against it no longer count. To retire a level and keep its passes, reinstate "
            "it and take it out of league.toml."
        )
    if field is None:
        return ""
    if not has_event(folder.final):
        return "The final has not begun, so the league chooses its finalists again."
    if for_the_final(stored_amendments(folder.path).made[: made.number], field):
        return "The ruling holds in the final too."
    return "It concerns no bot of the final, so the final is not affected."


def _is_level(folder: LeagueFolder, name: str) -> bool:
    with reading(folder.path) as store:
        return bool(store.house.get(store.amendments().first_name(name)))


def _taken(folder: LeagueFolder, register: Register) -> int:
    """A final that an earlier release began keeps its result, and follows only later rulings."""
    taken, made = register.rulings_taken, len(stored_amendments(folder.path).made)
    if taken is None or taken > made:
        register.rulings_taken = taken = made
    return taken
