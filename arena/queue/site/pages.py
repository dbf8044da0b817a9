"""The queue's pages. Those of a test's games are the ones that `arena serve` makes."""

from starlette.responses import RedirectResponse, Response

from arena.errors import BadInput, CannotRun
from arena.queue.admission import admit
from arena.queue.from_form import FIELDS, submission_from
from arena.queue.mirror import without_password
from arena.queue.site.gate import Visit
from arena.storage.store import has_event
from arena.web.list_of_tests import list_values


def front(visit: Visit) -> Response:
    return visit.page("tests", **list_values(visit.gate.tests(), visit.request.query_params))


def to_folder(visit: Visit) -> Response:
    return RedirectResponse(f"/tests/{visit.number()}/")


def results(visit: Visit) -> Response:
    gate = visit.gate
    if has_event(folder := gate.settings.folder.results(visit.number())):
        return gate.sites.respond(folder, visit.request)
    return visit.page("test", test=gate.panel(visit.number(), gate.exposure.is_private))


def messages(visit: Visit) -> Response:
    return visit.page("test", test=visit.gate.panel(visit.number(), True))


def steer(visit: Visit) -> Response:
    visit.request.state.back = (back := f"/tests/{visit.number()}/"), "Back"
    visit.steer()
    return RedirectResponse(back, 303)


def form(visit: Visit, refusal: str = "") -> Response:
    mirrors = visit.gate.settings.mirrors
    typed = {field: visit.text(field) for field in (*FIELDS, "priority")}
    page = visit.page("new", repos=mirrors, typed=typed, refusal=refusal, member=visit.member)
    page.status_code = 400 if refusal else page.status_code
    return page


def start(visit: Visit) -> Response:
    settings = visit.gate.settings
    try:
        priority = visit.priority
        submission = submission_from(settings, {each: visit.text(each).strip() for each in FIELDS})
        test, _ = admit(settings, visit.register, visit.member, submission, priority)
    except (BadInput, CannotRun) as error:
        return form(visit, without_password(str(error)))
    return RedirectResponse(f"/{test.address}", 303)
