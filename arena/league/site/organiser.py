"""The organiser's page: invitations, the queue, limits, the deadline and amendments."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from arena.errors import BadInput
from arena.league import announcements, invitations, packages, rulings
from arena.league.entry_rules import change_terms, is_closed, terms_of
from arena.league.invitations import Batch, Invitee
from arena.league.register import GIVEN_UP
from arena.league.settings import EntryRules
from arena.league.site import versions
from arena.league.site.visit import Visit
from arena.league.status import failures_of, queue_of
from arena.model.amendment import Action, Amendment
from arena.model.record import timestamp
from arena.model.versions import Version
from arena.runner import amend as amending
from arena.service.accounts import PersonalLink
from arena.service.visit import attachment, token_of
from arena.standings.levels import LevelTable

_LISTED = 50


def home(visit: Visit) -> Response:
    register, amendments, final = visit.register, visit.amendments, visit.events.final
    submissions = register.submissions()
    chosen = {each.submission.entrant: each for each in versions.shown(visit, register.chosen())}
    counts, queue = Counter(each.entrant for each in submissions), queue_of(register)
    members = [(amendments.present_name(each.name), each) for each in register.members()]
    return visit.page(
        "organiser",
        members=sorted(members, key=lambda each: each[0].casefold()),
        chosen=chosen,
        counts=counts,
        disqualified=amendments.disqualified,
        queued=len(queue),
        queue=versions.shown(visit, queue[:_LISTED]),
        failures=versions.shown(visit, failures_of(register)),
        held=versions.shown(visit, [each for each in submissions if each.is_held][:_LISTED]),
        why_held=register.held,
        practice_queued=len(register.practice_queue()),
        terms=terms_of(register),
        finalists=register.finalists,
        final_table=visit.settings.final,
        final=final and final.snapshot.standings,
        trouble=register.trouble,
        amendments=amendments.made,
        figures=visit.events.overview.figures(register),
        levels=LevelTable(visit.events.ladder.snapshot.standings),
        erased=register.erased,
        packages_trouble=packages.present(visit.settings.folder).trouble,
        last_links=visit.request.session.get("last_links", ""),
    )


def invite(visit: Visit) -> Response:
    try:
        visit.once(lambda: _invite(visit))
    except BadInput as error:
        return _refused(visit, "invite", error, had_file=bool(visit.file))
    return _to_links(visit)


def reissue(visit: Visit) -> Response:
    name, batch = visit.text("name"), _batch(visit, visit.sent.secret)
    with _as_refusal():
        visit.once(lambda: invitations.reissue(visit.settings, visit.register, name, batch))
    return _to_links(visit)


def links(visit: Visit) -> Response:
    return visit.page("links", invitations=_links(visit), batch=visit.text("batch"))


def links_as_csv(visit: Visit) -> Response:
    text = invitations.as_csv(_links(visit)).encode("utf-8-sig")  # or Excel garbles accents
    return Response(text, media_type="text/csv", headers=attachment("links.csv"))


def ask_before_revoking(visit: Visit) -> Response:
    name = visit.amendments.present_name(visit.text("entrant"))
    return visit.page(
        "question",
        question=f"Revoke the link of {name}?",
        consequence="The link stops working, and its browsers are signed out. Their bot plays on. "
        "You can give them a new link later.",
        action="/organiser/revoke",
        fields={"name": name},
        yes="Revoke the link",
    )


def revoke(visit: Visit) -> Response:
    with _as_refusal():
        visit.once(lambda: invitations.revoke(visit.settings, visit.register, visit.text("name")))
    return RedirectResponse("/organiser#entrants", 303)


def ask_before_closing(visit: Visit) -> Response:
    entered, invited = len(visit.register.chosen()), len(visit.register.members())
    return visit.page(
        "question",
        question="Close the entries now?",
        consequence=f"Entrants who have a bot: {entered:,} of {invited:,}. Nobody will be able to "
        "hand in another version. The ladder ends and the final begins, which cannot be undone.",
        action="/organiser/terms",
        fields={"close": "on"},
        yes="Close the entries",
    )


def set_terms(visit: Visit) -> Response:
    register = visit.register
    try:
        visit.once(lambda: _set_terms(visit))
    except BadInput as error:
        return _refused(
            visit, "terms", error, terms=terms_of(register), finalists=register.finalists
        )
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
    try:
        if visit.text("event") == "final":
            visit.once(lambda: amending.amend(folder.final, asked))
        else:
            visit.once(lambda: rulings.amend(folder, asked))
    except BadInput as error:
        return _refused(visit, "amend", error, has_final=bool(visit.events.final))
    return RedirectResponse("/organiser#amendments", 303)


def announce(visit: Visit) -> Response:
    try:
        visit.once(lambda: announcements.announce(visit.register, visit.text("text")))
    except BadInput as error:
        return _refused(visit, "announce", error)
    return RedirectResponse("/", 303)


def version(visit: Visit) -> Response:
    return versions.page(visit, _version(visit), for_organiser=True)


def source(visit: Visit) -> Response:
    return versions.download(visit, _version(visit))


def rebuild(visit: Visit) -> Response:
    visit.once(lambda: _rebuild(visit))
    return RedirectResponse("/organiser#queue", 303)


def give_up(visit: Visit) -> Response:
    visit.once(lambda: _give_up(visit))
    return RedirectResponse("/organiser#queue", 303)


def _invite(visit: Visit) -> None:
    lines = enumerate(visit.text("names").splitlines(), 1)
    listed = [Invitee(line, where=f"line {number}") for number, line in lines if line.strip()]
    if roster := visit.file:
        with TemporaryDirectory() as scratch:
            (path := Path(scratch, "the roster")).write_bytes(roster.file.read())
            listed += invitations.read_roster(path)
    if not listed:
        raise BadInput("Give a name, or a roster.")
    batch = _batch(visit, visit.sent.secret)
    invitations.invite(visit.settings, visit.register, listed, bool(roster), batch)


def _batch(visit: Visit, secret: str) -> Batch:
    return Batch(token_of(visit.request) or "", secret)


def _links(visit: Visit) -> list[PersonalLink]:
    return invitations.links_of(visit.settings, visit.register, _batch(visit, visit.text("batch")))


def _to_links(visit: Visit) -> Response:
    """The browser remembers the page, unless a roster that was sent again has made no link."""
    secret = visit.sent.secret
    has_links = invitations.links_of(visit.settings, visit.register, _batch(visit, secret))
    if has_links and visit.request.session:
        visit.request.session["last_links"] = secret
    return RedirectResponse(f"/organiser/links?batch={secret}", 303)


def _refused(visit: Visit, form: str, error: BadInput, **values: object) -> Response:
    typed = {name: visit.text(name) for name in visit.form}
    response = visit.page("refused", form=form, refusal=str(error), typed=typed, **values)
    response.status_code = 400
    return response


def _set_terms(visit: Visit) -> None:
    changes = {key: visit.text(key).strip() for key in EntryRules.model_fields if key in visit.form}
    register = visit.register
    with register.changing():
        if changes.get("deadline") == terms_of(register).deadline[:19]:
            del changes["deadline"]  # the form shows whole seconds
        was_closed = is_closed(register)
        change_terms(register, changes)
        if is_closed(register) and not was_closed:  # a mistyped date must not end the league
            raise BadInput('That deadline has passed. Mend it, or choose "Close the entries now".')
        if visit.text("close") and not was_closed:
            change_terms(register, {"deadline": timestamp()})
    visit.settings.folder.log("entry_rules_changed", **dict(terms_of(register)))


def _rebuild(visit: Visit) -> None:
    """Queues a failed version again, for when this machine was at fault."""
    register = visit.register
    with register.changing():
        submission = versions.find(visit, _version(visit))
        if register.finalists:
            raise HTTPException(409, "The final has begun.")
        if (
            submission.state != "failed"
            or not submission.upload
            or register.submissions_of(submission.entrant)[0] != submission
        ):
            raise HTTPException(409, "Only an entrant's latest version, if it failed, is rebuilt.")
        register.set_outcome(submission.version, "waiting", "", "")
    visit.settings.folder.log("requeued", entrant=submission.entrant, bot=submission.version.name)


def _give_up(visit: Visit) -> None:
    """Fails a version that the league can never build, so that the final does not wait for it."""
    register = visit.register
    with register.changing():
        submission = versions.find(visit, _version(visit))
        if not submission.is_held or submission.state == "passed":
            raise HTTPException(409, "Only a version that is held in the queue can be given up.")
        register.set_outcome(submission.version, "failed", GIVEN_UP, "")
    visit.settings.folder.log("given_up", entrant=submission.entrant, bot=submission.version.name)


def _version(visit: Visit) -> Version:
    return Version(visit.text("entrant"), visit.number())


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise HTTPException(400, str(error)) from None
