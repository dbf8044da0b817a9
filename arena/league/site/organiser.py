"""The organiser's page: invitations, the queue, limits, the deadline and amendments."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from arena.config.listing import read_names
from arena.errors import BadInput
from arena.league import invitations, rulings
from arena.league.entry_rules import change_terms, is_closed, terms_of
from arena.league.register import GIVEN_UP
from arena.league.settings import EntryRules
from arena.league.site import versions
from arena.league.site.visit import Visit
from arena.model.amendment import Action, Amendment
from arena.model.record import timestamp
from arena.model.versions import Version
from arena.runner import amend as amending

_LISTED = 50


def home(visit: Visit) -> Response:
    register, amendments, final = visit.register, visit.amendments, visit.events.final
    submissions = register.submissions()
    chosen = {each.submission.entrant: each for each in versions.shown(visit, register.chosen())}
    counts, queue = Counter(each.entrant for each in submissions), register.queue()
    members = [(amendments.present_name(each.name), each) for each in register.members()]
    failures = [each for each in submissions if each.problem and not each.is_held]
    return visit.page(
        "organiser",
        members=sorted(members, key=lambda each: each[0].casefold()),
        chosen=chosen,
        counts=counts,
        disqualified=amendments.disqualified,
        queued=len(queue),
        queue=versions.shown(visit, queue[:_LISTED]),
        failures=versions.shown(visit, failures[:_LISTED]),
        held=versions.shown(visit, [each for each in submissions if each.is_held][:_LISTED]),
        why_held=register.held,
        practice_queued=len(register.practice_queue()),
        terms=terms_of(register),
        finalists=register.finalists,
        final_table=visit.settings.final,
        final=final and final.snapshot.standings,
        trouble=register.trouble,
        amendments=amendments.made,
    )


def invite(visit: Visit) -> Response:
    listed: list[tuple[str, Mapping[str, str]]] = [
        (line, {}) for line in visit.text("names").splitlines() if line.strip()
    ]
    with _as_refusal():
        if roster := visit.file:
            with TemporaryDirectory() as scratch:
                (path := Path(scratch, "the roster")).write_bytes(roster.file.read())
                listed += [(str(row.table["name"]), row.columns) for row in read_names(path)]
        if not listed:
            raise BadInput("Give a name, or a roster.")
        made = invitations.invite(visit.settings, visit.register, listed, skip_known=bool(roster))
    return visit.page("links", invitations=made)


def reissue(visit: Visit) -> Response:
    with _as_refusal():
        made = invitations.reissue(visit.settings, visit.register, visit.text("name"))
    return visit.page("links", invitations=[made])


def revoke(visit: Visit) -> Response:
    with _as_refusal():
        invitations.revoke(visit.settings, visit.register, visit.text("name"))
    return RedirectResponse("/organiser#entrants", 303)


def set_terms(visit: Visit) -> Response:
    changes = {key: visit.text(key).strip() for key in EntryRules.model_fields if key in visit.form}
    register = visit.register
    with _as_refusal(), register.changing():
        if changes.get("deadline") == terms_of(register).deadline[:19]:
            del changes["deadline"]  # the form shows whole seconds
        was_closed = is_closed(register)
        change_terms(register, changes)
        if is_closed(register) and not was_closed:  # a mistyped date must not end the league
            raise BadInput('That deadline has passed. To freeze the entries now, tick "Close now".')
        if visit.text("close") and not was_closed:
            change_terms(register, {"deadline": timestamp()})
    visit.settings.folder.log("entry_rules_changed", **dict(terms_of(register)))
    return RedirectResponse("/organiser#terms", 303)


def amend(visit: Visit) -> Response:
    """The answer comes once the games in progress have ended."""
    folder, subject, why = visit.settings.folder, visit.text("subject").strip(), visit.text("why")
    action = next((each for each in get_args(Action) if each == visit.text("action")), None)
    if action is None:
        raise HTTPException(400, "There is no such amendment.")
    asked = Amendment(action, why, subject, visit.text("new_name") if action == "rename" else None)
    if action == "annul":
        asked = Amendment(action, why, game=subject)
    with _as_refusal():
        if visit.text("event") == "final":
            amending.amend(folder.final, asked)
        else:
            rulings.amend(folder, asked)
    return RedirectResponse("/organiser#amendments", 303)


def version(visit: Visit) -> Response:
    return versions.page(visit, _version(visit), for_organiser=True)


def source(visit: Visit) -> Response:
    return versions.download(visit, _version(visit))


def rebuild(visit: Visit) -> Response:
    """Queues a failed version again, for when this machine was at fault."""
    register = visit.register
    with register.changing():
        submission = versions.find(visit, _version(visit))
        if register.finalists:
            raise HTTPException(409, "The final has begun.")
        if (
            submission.state != "failed"
            or register.submissions_of(submission.entrant)[0] != submission
        ):
            raise HTTPException(409, "Only an entrant's latest version, if it failed, is rebuilt.")
        register.set_outcome(submission.version, "waiting", "", "")
    visit.settings.folder.log("requeued", entrant=submission.entrant, bot=submission.version.name)
    return RedirectResponse("/organiser#queue", 303)


def give_up(visit: Visit) -> Response:
    """Fails a version that the league can never build, so that the final does not wait for it."""
    register = visit.register
    with register.changing():
        submission = versions.find(visit, _version(visit))
        if not submission.is_held or submission.state == "passed":
            raise HTTPException(409, "Only a version that is held in the queue can be given up.")
        register.set_outcome(submission.version, "failed", GIVEN_UP, "")
    visit.settings.folder.log("given_up", entrant=submission.entrant, bot=submission.version.name)
    return RedirectResponse("/organiser#queue", 303)


def _version(visit: Visit) -> Version:
    return Version(visit.text("entrant"), visit.number())


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise HTTPException(400, str(error)) from None
