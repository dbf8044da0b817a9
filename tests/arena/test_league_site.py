"""A served league, as strangers and each of its people meet it."""

import re
from types import SimpleNamespace

import pytest

from arena.league.site.app import ENDPOINTS
from arena.service.gate import Role
from tests.helpers import arena, needs_bubblewrap, until
from tests.hosting import Hosted, Visitor, bot_files, bot_zip, zip_of
from tests.sites import SCRIPT

pytestmark = [pytest.mark.slow, needs_bubblewrap]
SECRET = "only-for-the-ants"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The Ants have a bot, games and a practice match. The Bees have only a failed build."""
    names = "Ants", "Bees", "Crows", "Deer", "Eels", SCRIPT
    league = Hosted(tmp_path_factory.mktemp("site"), *names, max_upload_mb=2)
    with league.served():
        ants, bees = league.client("Ants"), league.client("Bees")
        ants.rated(ants.hand_in(bot_zip(says=f"{SECRET} {SCRIPT}", build=f"echo {SECRET}")))
        assert ants.post("/me/practice", {"number": 1, "opponent": "random"}).status == 303
        bees.verdict(bees.hand_in(bot_zip(build=f"echo '{SCRIPT}'; false")))
        until(lambda: "Replays and logs" in ants.get("/me").text)
        revoked = league.browser("Crows")
        assert (
            league.browser("organiser").post("/organiser/revoke", {"name": "Crows"}).status == 303
        )
        game = next(each.id for each in league.games() if "Ants v1" in (each.first, each.second))
        yield SimpleNamespace(league=league, game=game, revoked=revoked)


def address(site, endpoint):
    """Of something that is the Ants', wherever the route has room for that."""
    values = {"number": 1, "event": "ladder", "game": site.game}
    path = endpoint.path.replace("{path:path}", "index.html").format(**values)
    return f"{path}?entrant=Ants&number=1&version=1"


def test_every_route_as_each_role(site):
    league = site.league
    people = {
        "stranger": league.browser(),
        "wrong token": Visitor(league, "0" * 48),
        "revoked link": league.client("Crows"),
        "Ants": league.browser("Ants"),
        "Deer": league.browser("Deer"),
        "organiser": league.browser("organiser"),
    }
    allowed = {Role.ENTRANT: ("Ants", "Deer"), Role.ORGANISER: ("organiser",)}
    for endpoint in ENDPOINTS:
        revoked = Visitor(league)
        revoked.cookies.update(site.revoked.cookies.copy())
        for who, visitor in (people | {"revoked browser": revoked}).items():
            if endpoint.path == "/leave":
                continue
            answer = visitor.ask(endpoint.method, address(site, endpoint))
            case = who, endpoint.method, endpoint.path, answer.status
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"], case
            assert answer.headers["Referrer-Policy"] == "same-origin", case
            assert answer.status < 500, case
            assert not any(token in answer.text for token in league.tokens.values()), case
            assert str(league.path) not in answer.text, case
            if who not in ("Ants", "organiser"):
                assert SECRET not in answer.text, case
            if endpoint.role is Role.ANYONE:
                assert answer.status in (200, 404) or endpoint.method == "POST", case
            elif who in allowed[endpoint.role]:
                assert answer.status not in (401, 403), case
                assert "no-store" in answer.headers.get_all("Cache-Control"), case
                if endpoint.method == "GET":
                    is_there = who != "Deer" or "{" not in endpoint.path
                    assert answer.status == (200 if is_there else 404), case
            elif who in league.tokens:
                assert answer.status == (303 if endpoint.path == "/me" else 403), case
            else:  # so many wrong tokens run into their limit
                assert answer.status in ((401,) if who == "stranger" else (401, 429)), case
    assert league.client("Ants").get("/api/me").status == 200  # which locks nobody else out
    assert Visitor(league, "0" * 48).get("/api/me").status == 429


def test_an_entrant_reads_only_their_own_logs_and_source(site):
    ants, bees = site.league.browser("Ants"), site.league.browser("Bees")
    practice = site.league.games("practice/1")[0].id
    for path in (
        f"/me/games/ladder/{site.game}",
        f"/me/games/practice-1/{practice}",
        "/me/versions/1",
        "/me/versions/1.zip",
        "/api/versions/1",
    ):
        assert SECRET in ants.get(path).text, path
        assert SECRET not in bees.get(path).text, path
    assert ants.get(f"/me/practice/1/games/{practice}.html").status == 200
    assert bees.get(f"/me/practice/1/games/{practice}.html").status == 404
    upload = next((site.league.path / "uploads").iterdir()).name
    for name in ("league.sqlite", "league.toml", "live.json", f"uploads/{upload}", "logs"):
        for below in ("/", "/static/../", "/final/../", "/me/practice/1/../../"):
            assert ants.get(below + name).status == 404


def test_a_build_cannot_read_the_league(site):
    eels, home = site.league.client("Eels"), site.league.path.parent
    build = f"ls {home}/league/uploads {home}/cache/sources/*; false"
    log = eels.verdict(eels.hand_in(bot_zip(build=build)))["log"]
    assert "uploads': No such file" in log
    assert log.count("bot.py") == 1  # its own


def test_text_stays_text(site):
    league = site.league
    for who, path in (
        ("Bees", "/me"),
        ("Bees", "/me/versions/1"),
        ("Ants", f"/me/games/ladder/{site.game}"),
        (SCRIPT, "/me"),
        ("organiser", "/organiser"),
    ):
        text = league.browser(who).get(path).text
        assert "&lt;script&gt;alert" in text
        assert SCRIPT not in text


def test_no_change_is_made_for_another_site(site):
    browsers = {Role.ORGANISER: site.league.browser("organiser")}
    entrant = site.league.browser("Ants")
    for endpoint in (each for each in ENDPOINTS if each.method == "POST"):
        for headers in (
            {"Origin": "https://elsewhere.example"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec_Fetch_Site": "same-site"},
            {"Origin": None},
        ):
            answer = browsers.get(endpoint.role, entrant).post(address(site, endpoint), **headers)
            assert (answer.status, "Refused" in answer.text) == (403, True), (endpoint, headers)
    assert entrant.get("/me", Host="elsewhere.example").status == 421
    (cookie,) = entrant.cookies.values()
    assert (cookie["httponly"], cookie["samesite"]) == (True, "lax")


def test_a_link_does_not_silently_replace_a_sign_in(site):
    browser, token = site.league.browser("Ants"), site.league.tokens["Bees"]
    assert "Go on as Bees?" in browser.post("/join", {"token": token}).text
    assert browser.get("/api/me").json["name"] == "Ants"
    browser.post("/join", {"token": token, "switch": "yes"})
    assert browser.get("/api/me").json["name"] == "Bees"
    browser.post("/leave")
    assert browser.get("/api/me").status == 401


def test_sizes_and_rates_are_capped(site):
    deer, browser = site.league.client("Deer"), site.league.browser("Deer")
    # No body follows, so each of these is answered before anything is read.
    for visitor, path, words in (
        (deer, "/api/versions", "up to 2 MiB"),
        (browser, "/me/versions", "up to 2 MiB"),
        (site.league.browser(), "/join", "16 KiB"),
    ):
        answer = visitor.ask("POST", path, Content_Length=str(3 << 20))
        assert (answer.status, words in answer.text) == (413, True)
    assert deer.ask("POST", "/api/versions", Transfer_Encoding="chunked").status == 411
    assert "not a zip" in browser.post("/me/versions", file=b"print()").text
    broken = "multipart/form-data; boundary=x"
    assert browser.ask("POST", "/me/versions", b"nonsense", Content_Type=broken).status == 400
    assert deer.get("/api/me").json["submissions_left"] == 10

    hasty = site.league.client(SCRIPT)
    answers = [hasty.post("/me/versions/1/play") for _ in range(61)]
    assert [each.status for each in answers] == [404] * 60 + [429]
    assert int(answers[-1].headers["Retry-After"]) <= 60


def test_the_organiser_invites_and_reissues(site):
    league = site.league
    organiser = league.browser("organiser")
    made = organiser.post("/organiser/invite", file=b"name,group\nAnts,1\nFoxes,2\n")
    page = organiser.get(made.headers["Location"]).text
    (first,) = re.findall(rf"{league.url}join#(\w+)", page)
    made = organiser.post("/organiser/reissue", {"name": "Foxes"})
    (second,) = re.findall(r"#(\w{48})", organiser.get(made.headers["Location"]).text)
    assert Visitor(league, first).get("/api/me").status in (401, 429)
    assert Visitor(league, second).get("/api/me").json["name"] == "Foxes"
    assert "invited already" in organiser.post("/organiser/invite", {"names": "Foxes"}).text
    assert "Bees v1 could not be built" in organiser.get("/organiser").text

    files = [path for path in league.path.parent.rglob("*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files if "event.sqlite" not in path.name)
    assert league.log in files
    assert not any(token.encode() in stored for token in (*league.tokens.values(), first, second))


def test_a_downloaded_kit_is_admitted_as_it_is(site):
    browser = site.league.browser("Bees")
    starter = browser.get("/kit.zip").body
    assert browser.post("/me/versions", file=starter).status == 303
    assert browser.verdict(2)["status"] == "playing"
    assert all(browser.get(f"/kit.zip?language={each}").status == 200 for each in ("go", "rust"))


def test_it_does_not_start_unsafely(tmp_path):
    league = Hosted(tmp_path)
    serve = "league", "serve", league.path, "--port", 0
    no_bwrap = league.env | {"PATH": str(tmp_path)}
    assert "needs the sandbox" in arena(*serve, env=no_bwrap, status=4).stderr
    assert "in the clear" in arena(*serve, "--host", "0.0.0.0", status=2).stderr
    league.set(proxy="127.0.0.1")
    assert "url: give the public address" in arena(*serve, status=2).stderr
    assert not (league.path / "event.sqlite").exists()


def test_behind_a_proxy(tmp_path):
    keys = {"proxy": "127.0.0.1", "url": "https://league.example", "requests_a_minute": 5}
    league = Hosted(tmp_path, "Ants", bots=[], browser_games=0, **keys)
    passed = {"Host": "league.example", "X_Forwarded_For": "192.0.2.1", "Origin": keys["url"]}
    secure, browser = passed | {"X_Forwarded_Proto": "https"}, Visitor(league)
    with league.served():
        assert browser.get("/", **passed).status == 403
        assert browser.post("/join", {"token": league.tokens["Ants"]}, **secure).status == 303
        ((name, cookie),) = browser.cookies.items()
        assert (name[:7], cookie["secure"]) == ("__Host-", True)
        assert "--to https://league.example" in browser.get("/me", **secure).text
        assert [browser.get("/", **secure).status for _ in range(5)] == [200] * 4 + [429]
        assert browser.get("/", **secure | {"X_Forwarded_For": "192.0.2.2"}).status == 200
        assert "no games in the browser" in browser.get("/play/").text
        again = arena("league", "serve", league.path, "--port", 0, status=4).stderr
        assert "being served already" in again


def test_submit_over_tls(tmp_path):
    arena("certificate", "127.0.0.1", "--out", tmp_path)
    league = Hosted(tmp_path, "Ants", tls_cert="../arena-cert.pem", tls_key="../arena-key.pem")
    (bot := tmp_path / "bot.zip").write_bytes(zip_of(bot_files()))
    (mute := tmp_path / "mute.zip").write_bytes(bot_zip(move="raise SystemExit('gave up')"))
    with league.served():
        assert league.url.startswith("https://")
        env, to = league.env | {"ARENA_TOKEN": league.tokens["Ants"]}, ("--to", league.url)
        assert "ARENA_CA" in arena("submit", bot, *to, env=env, status=4).stderr
        env["ARENA_CA"] = str(tmp_path / "arena-cert.pem")
        assert "Ants v1 is admitted" in arena("submit", bot, *to, env=env).stdout
        said = arena("submit", mute, *to, env=env, status=1).stdout
        assert all(words in said for words in ("FAIL", "gave up", "Ants v2 failed the check"))
        env["ARENA_TOKEN"] = "0" * 48
        assert "not valid" in arena("submit", bot, *to, env=env, status=2).stderr
