"""A league's forms, as people who click twice, reload and mistype send them."""

import csv
import html
import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.errors import BadInput
from arena.league import invitations, rulings
from arena.league.entry_rules import is_closed
from arena.model.amendment import Amendment
from tests.helpers import needs_bubblewrap, until
from tests.hosting import Hosted, Visitor, bot_zip

ALIKE = ["ants", "An\u200bts", "Ants\u2060", "A\xadnts", "Ants\ufe0f", "Ants \u3164", "\uff21nts"]


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    league = Hosted(tmp_path_factory.mktemp("forms"), "Ants", "Bees", "Crows", submissions_a_day=2)
    with league.served():
        yield league


def served(test):
    return pytest.mark.slow(needs_bubblewrap(test))


def action(visitor, page, path):
    """The address of a form, as the page has it."""
    return html.unescape(re.search(rf'action="({path}\?[^"]*)"', visitor.get(page).text)[1])


def twice(visitor, address, fields=(), file=None):
    """A double click. Gives the page to which both clicks lead."""
    with ThreadPoolExecutor(2) as clicks:
        answers = list(clicks.map(lambda _: visitor.post(address, fields, file), range(2)))
    assert [each.status for each in answers] == [303, 303], [each.text for each in answers]
    (location,) = {each.headers["Location"] for each in answers}
    return location


def tokens_on(visitor, page):
    return re.findall(r"join#(\w+)", visitor.get(page).text)


def name_of(league, token):
    return Visitor(league, token).get("/api/me").json.get("name")


@served
def test_a_roster_that_is_sent_twice_keeps_its_links(league):
    organiser = league.browser("organiser")
    address = action(organiser, "/organiser", "/organiser/invite")
    page = twice(organiser, address, file="name\nAnts\nZoë\n=Eels\n".encode())
    tokens = tokens_on(organiser, page)
    assert [name_of(league, each) for each in tokens] == ["Zoë", "=Eels"]
    saved = organiser.get(page.replace("links", "links.csv")).body.decode("utf-8-sig")
    links = [f"{league.url}join#{each}" for each in tokens]
    expected = [["name", "link"], ["Zoë", links[0]], ["'=Eels", links[1]]]
    assert list(csv.reader(io.StringIO(saved))) == expected

    again = action(organiser, "/organiser", "/organiser/invite")
    assert tokens_on(organiser, twice(organiser, again, file="name\nZoë\n".encode())) == []
    assert page in organiser.get("/organiser").text
    other = twice(organiser, address, {"names": "Foxes"})  # from the same page
    assert [name_of(league, each) for each in tokens_on(organiser, other)] == ["Foxes"]

    stored = b"".join(each.read_bytes() for each in league.path.glob("league.sqlite*"))
    assert not any(each.encode() in stored for each in (*tokens, page.partition("=")[2]))


@served
def test_a_new_link_survives_a_repeat_and_a_revoked_one_stays_dead(league):
    organiser, crows = league.browser("organiser"), {"name": "Crows"}
    reissue = action(organiser, "/organiser", "/organiser/reissue")
    (token,) = tokens_on(organiser, page := twice(organiser, reissue, crows))
    assert tokens_on(organiser, twice(organiser, reissue, crows)) == [token]

    revoke = action(organiser, "/organiser/revoke?entrant=Crows", "/organiser/revoke")
    assert name_of(league, token) == "Crows"  # so far the page has only asked
    twice(organiser, revoke, crows)
    twice(organiser, reissue, crows)
    assert (name_of(league, token), tokens_on(organiser, page)) == (None, [])

    reissue = action(organiser, "/organiser", "/organiser/reissue")
    (newest,) = tokens_on(organiser, twice(organiser, reissue, crows))
    twice(organiser, revoke, crows)
    assert name_of(league, newest) == "Crows"


@served
def test_an_entrants_forms_take_effect_once(league):
    ants = league.browser("Ants")
    address, first, last = action(ants, "/me", "/me/versions"), bot_zip(), bot_zip(says="last")
    twice(ants, address, file=first)
    twice(ants, address, file=last)
    twice(ants, address, file=last)  # although no submission is left
    assert ants.post(address, file=bot_zip(says="one too many")).status == 429
    with league.register() as register:
        assert [each.number for each in register.submissions_of("Ants")] == [2, 1]
    ants.verdict(2)
    practice = action(ants, "/me", "/me/practice"), {"number": 2, "opponent": "random"}
    twice(ants, *practice)
    until(lambda: "Replays and logs" in ants.get("/me").text, 100)
    twice(ants, *practice)
    with league.register() as register:
        assert len(register.practice_matches("Ants")) == 1


@served
def test_an_amendment_is_made_once_and_closing_asks_first(league):
    organiser = league.browser("organiser")
    fields = {"action": "rename", "subject": "Bees", "new_name": "Wasps", "why": "They asked."}
    twice(organiser, action(organiser, "/organiser", "/organiser/amend"), fields)
    assert len(invitations.league_amendments(league.settings()).made) == 1
    assert 'name="close"' not in organiser.get("/organiser").text
    assert "cannot be undone" in organiser.get("/organiser/close").text
    with league.register() as register:
        assert not is_closed(register)


@served
def test_a_refused_form_keeps_what_was_typed(league):
    organiser, typed = league.browser("organiser"), "\nGnus\nANTS\n<Hens>\ngnus\nGnus"
    answer = organiser.post("/organiser/invite", {"names": typed})
    text = html.unescape(answer.text)
    assert answer.status == 400
    assert f">\n{typed}\n</textarea>" in text
    assert re.findall(r"line \d: \S+", text) == ["line 3: 'ANTS'", "line 5: 'gnus'", "line 6: Gnus"]
    assert "Gnus is given twice (line 2)" in text
    assert "Gnus" not in organiser.get("/organiser").text
    roster = organiser.post("/organiser/invite", file=b"Class list\nname\nGnus\nants\n")
    assert "the roster, line 4: " in roster.text

    fields = {"action": "rename", "subject": "Crows", "new_name": "ANTS", "why": "A long story."}
    text = organiser.post("/organiser/amend", fields).text
    assert all(
        each in text for each in ("looks too much like", "A long story.", '"rename" selected')
    )
    text = organiser.post("/organiser/terms", {"deadline": "2001-01-01T00:00"}).text
    assert 'value="2001-01-01T00:00"' in text


@served
@pytest.mark.parametrize("name", [*ALIKE, "\u200b", "Ants v1\u200b"])
def test_a_rename_to_a_name_that_looks_taken_is_refused(league, name):
    with pytest.raises(BadInput, match=r"looks too much like Ants|can be seen|versions are named"):
        rulings.amend(league.settings().folder, Amendment("rename", "Why not?", "Crows", name))


@served
def test_an_entrant_may_change_the_case_of_their_own_name(league):
    made = rulings.amend(league.settings().folder, Amendment("rename", "Typo.", "Crows", "crows"))
    assert made.new_name == "crows"


@pytest.mark.parametrize("name", [*ALIKE, "\u200b", "Bees v1\u200b"])
def test_nobody_is_invited_under_a_name_that_looks_taken(tmp_path, name):
    league = Hosted(tmp_path, "Ants")
    with league.register() as register, pytest.raises(BadInput):
        invitations.invite(league.settings(), register, [(name, {})], skip_known=True)


def test_names_that_need_a_joiner_or_differ_by_an_accent_are_taken(tmp_path):
    names = "Ana", "Aná", "\u0645\u0647\u200c\u0644\u0642\u0627"
    assert list(Hosted(tmp_path, *names).tokens) == ["organiser", *names]
