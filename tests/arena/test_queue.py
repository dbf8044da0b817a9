"""A real queue on loopback, as its members use it."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sysconfig
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from arena.builds.cache import make_sources_folder
from arena.queue.builds import prune_builds
from arena.queue.folder import QueueFolder
from arena.queue.register import VERSION, Heading, Register
from arena.queue.site.process import ENDPOINTS
from arena.service.gate import Role
from tests.arena.test_cluster import Cluster
from tests.browsers import PHONE
from tests.helpers import ROOT, alive, arena, arena_json, git, logged, running, until
from tests.queues import Queue, commit
from tests.test_docs import follow

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]
SCRIPT = "<script>alert(1)</script>"
ENDLESS = ("--pairs", 100_000)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with (queue := Queue(tmp_path_factory.mktemp("served"))).served():
        yield queue


@pytest.fixture
def queue(served):
    yield served
    git(served.clone, "reset", "--hard", "origin/main")


def test_uncommitted_work_ends_as_it_does_locally_and_is_found_again(queue, tmp_path):
    queue.improve()
    (queue.clone / "book.txt").write_text("".join(f"a{n} b{m}\n" for n in "1234" for m in "1234"))
    match = ("match", "git:.", "git:main", "--sprt", "0,200", "--openings", "book.txt")
    local = arena(*match, "--junit", tmp_path / "local.xml", **queue.options())
    queued = queue.ask(*match, "--junit", tmp_path / "queued.xml")
    assert queued.stdout.startswith("PASS")
    assert queued.stdout == local.stdout
    assert (tmp_path / "local.xml").read_text() == (tmp_path / "queued.xml").read_text()
    assert "without what git does not track: book.txt" in queued.stderr
    assert git(queue.clone, "status", "-s") == "M source.py\n?? book.txt"

    again = queue.ask(*match, "--out", tmp_path / "out")
    assert "You submitted this before" in again.stderr
    assert "Sending" not in again.stderr
    assert "everything agrees" in arena("verify", tmp_path / "out").stdout
    rerun = arena("debug", tmp_path / "out", 1, "--rerun", **queue.options())
    assert "as recorded with the stored games" in rerun.stderr
    (test,) = [t for t in queue.json("queue", "list")["tests"] if "working tree" in t["commits"]]
    assert (test["author"], test["state"], test["verdict"]) == ("Ann", "finished", "pass")
    assert (test["games"], test["llr"] > 2.9) == (len(logged(tmp_path / "out")), True)
    assert test["subject"] == "Work that is not committed"
    assert test["commits"]["main"] == git(queue.origin, "rev-parse", "main")

    reverse = ("match", "git:main", "git:.", "--sprt", "0,200")
    assert "another test" in queue.ask(*reverse, "--out", tmp_path / "out", status=2).stderr
    assert queue.ask(*reverse, status=1).stdout.startswith("FAIL")
    (queue.clone / "book.txt").unlink()


def test_tunings_self_play_and_comparisons_are_taken_too(queue, tmp_path):
    tuned = queue.json("tune", "git:main", "--tune", "skill=50,0,100", "--pairs", 40)
    assert tuned["state"] == "finished"
    assert str(queue.path) not in json.dumps(tuned)
    assert tuned["test"].endswith(f" --to {queue.url}")
    selfplay = ("selfplay", "git:main", "--games", 6, "--out", tmp_path / "games")
    number = queue.json(*selfplay, "--no-wait")["id"]
    assert f"before, as test {number}" in queue.ask(*selfplay).stderr
    assert len(logged(tmp_path / "games")) == 6
    same = ("match", "git:main", "git:HEAD", "--expect-same", "--pairs", 3)
    assert queue.json(*same)["verdict"] == "same"
    assert queue.json(*same, "--new-param", "odd=1", status=1)["verdict"] == "different"


def test_a_failed_build_fails_only_its_own_test_and_shows_its_log(queue, tmp_path):
    sound = queue.submit("--pairs", 30, "--name", SCRIPT)
    commit(queue.clone, {"build.sh": "echo 'line 7: no <semicolon>'; exit 2"})
    done = queue.ask("match", "git:HEAD", "git:origin/main", "--junit", tmp_path / "x", status=4)
    assert "no <semicolon>" in done.stderr
    assert "<error" in (tmp_path / "x").read_text()
    assert queue.ended(sound)["games"] == 60
    ann = queue.browser("Ann")
    assert "no &lt;semicolon&gt;" in ann.get(f"/tests/{sound + 1}/").text
    for page in ("/", f"/tests/{sound}/"):
        assert "&lt;script&gt;" in ann.get(page).text
        assert SCRIPT not in ann.get(page).text
    assert "own cores" in ann.get(f"/tests/{sound}/").text
    assert f"tests/{sound}/" not in ann.get("/?status=broken").text


def test_only_the_queues_repositories_and_no_program_of_the_members_are_taken(queue, tmp_path):
    before = len(queue.json("queue", "list")["tests"])
    git(tmp_path, "init", "-b", "main")
    commit(tmp_path, {"bot.toml": 'command = "true"'})
    for repo in (tmp_path, f"file://{tmp_path}"):
        refusal = queue.ask("match", "git:main", "git:main", "--repo", repo, status=2).stderr
        assert "this queue tests only" in refusal
    assert "on your machine" in queue.ask("match", "python3 a.py", "git:main", status=2).stderr
    assert "no commit" in queue.ask("match", "git:typo", "git:main", status=4).stderr
    bots = [{"name": name, "command": "sample:random"} for name in "ab"]
    for keys in (
        {"entrants": "queue.toml"},
        {"openings": "queue.toml"},
        {"game": "./rules.py"},
        {"format": "ladder"},
        {"bots": [{"name": "a", "source": "."}, bots[1]]},
        {"bots": [{"name": "a", "git": {"ref": "main", "repo": str(tmp_path)}}, bots[1]]},
        {"bots": "none"},
    ):
        body = json.dumps({"keys": {"game": "quadrex", "bots": bots, **keys}, "is_match": True})
        assert queue.visitor().ask("POST", "/api/tests", body).status == 400, keys
    assert queue.visitor().ask("POST", "/api/tests", b"").status == 400
    assert len(queue.json("queue", "list")["tests"]) == before


def test_nothing_is_shown_or_done_without_a_link(queue):
    for endpoint in ENDPOINTS:
        path = endpoint.path.replace("{path:path}", "").format(number=1, action="stop", repo="x")
        if path not in ("/join", "/leave"):
            assert queue.browser().ask(endpoint.method, path).status == 401, path


def test_a_test_is_started_and_steered_from_the_site(queue):
    git(queue.origin, "switch", "-c", "gain")
    queue.improve()
    files = {"source.py": (queue.clone / "source.py").read_text(), "few.txt": "a1 b2\nc3 a2\n"}
    commit(queue.origin, files)
    git(queue.origin, "switch", "main")
    bo = queue.browser("Bo")
    form = {"new": "gain", "base": "main", "pairs": "2", "settings": 'openings = "few.txt"'}
    refused = bo.post("/new", form | {"new": "gian"})
    assert (refused.status, "no branch" in refused.text, 'value="gian"' in refused.text) == (
        *(400, True, True),
    )
    page, again = (bo.post("/new", form).headers["Location"] for _ in range(2))
    test = queue.ended(number := int(page.split("/")[2]))
    assert (again, test["author"], test["games"]) == (page, "Bo", 4)
    assert {game.moves[0].text for game in queue.games(number)} == {"a1", "c3"}
    assert {game.document()["options"]["size"] for game in queue.games(number)} == {4}

    page = bo.post("/new", {"new": "main", "base": "main", "pairs": 99999}).headers["Location"]
    assert bo.post(f"{page}priority", {"priority": "-3"}).status == 303
    assert bo.post(f"{page}priority", {"priority": "high"}).status == 400
    bo.post(f"{page}stop")
    assert "Bo stopped it." in bo.get(page).text
    assert queue.test(number + 1)["priority"] == -3


@pytest.mark.parametrize("window", ["chromium"], indirect=True)
def test_the_pages_on_a_phone(queue, page):
    def looks_right():
        assert page.js("document.body.scrollWidth") <= PHONE[0]
        assert page.violations() == []

    page.resize(*PHONE)
    page.open(f"{queue.url}join#{queue.tokens['Bo']}")
    page.says("h1", "queue")
    page.follow("nav a[href='/new']")
    looks_right()
    for field, text in {"new": "main", "name": "From a phone", "pairs": "50000"}.items():
        page.find(f"[name={field}]").send_keys(text)
    page.find("[name=sprt]").clear()
    page.follow("button.primary")
    until(lambda: page.texts("#workers td"), 100)  # the page has refreshed itself
    page.follow("#steer button")
    page.says("#test .state", "stopped")
    looks_right()
    page.open(f"{queue.url}?q=phone")
    page.says(".tests a", "From a phone")
    looks_right()


def test_a_client_that_gives_up_leaves_the_test_running(queue):
    match = ("match", "git:main", "git:main", *ENDLESS, "--name", "long", "--to", queue.url)
    with running(*match, **queue.options()) as client:
        until(lambda: "Submitted as" in client.stderr.readline())
        client.send_signal(signal.SIGINT)
        assert ("goes on" in client.communicate()[1], client.returncode) == (True, 130)
    number = arena_json(*match, "--no-wait", **queue.options())["id"]
    queue.once(number, lambda test: test["games"])
    so_far = arena_json(*match, "--max-time", 3, status=3, **queue.options())
    assert (so_far["stopped_by"], so_far["games"] > 0) == ("max_time", True)
    with running(*match, **queue.options()) as client:
        until(lambda: "You submitted this before" in client.stderr.readline())
        assert "is stopped" in queue.ask("queue", "stop", number, member="Bo").stdout
        assert ("Bo stopped it" in client.communicate()[1], client.returncode) == (True, 4)


BUSY = """
import os, time
def busy(what, seconds):
    began = time.monotonic()
    time.sleep(seconds)
    place = os.environ.get("PLACE") or min(os.sched_getaffinity(0))
    with open({log!r}, "a") as file:
        print(time.monotonic(), began, what, place, file=file)
"""


def with_notes(queue, name):
    """A commit whose builds and moves each write when they began and ended, and where."""
    top = BUSY.format(log=str(queue.home / "notes"))
    source = (queue.origin / "source.py").read_text()
    source = source.replace("        turns += 1\n", f"        turns += 1; busy({name!r}, 0.01)\n")
    builder = f"{top}busy('build', 0.7)"
    files = {"source.py": top + source, "build.py": builder}
    return commit(queue.clone, files | {"build.sh": "python3 build.py && cp source.py bot.py"})


def spans(queue):
    lines = map(str.split, (queue.home / "notes").read_text().splitlines())
    return sorted((float(began), float(ended), what, place) for ended, began, what, place in lines)


def overlaps(found):
    return [(one, other) for one, other in pairwise(found) if other[0] < one[1]]


def share_by_priority(queue):
    """Returns what was done where and when."""
    numbers = {}
    for name, flags in {"low": ENDLESS, "high": ("--pairs", 12, "--priority", 1)}.items():
        bots = (f"git:{with_notes(queue, name=name)}",) * 2
        numbers[name] = queue.submit(*flags, bots=bots)
        queue.once(numbers[name], lambda test: test["games"])
    assert queue.ended(numbers["high"])["games"] == 24
    before = queue.test(numbers["low"])["games"]
    queue.once(numbers["low"], lambda test: test["games"] > before + 4)
    bots = (f"git:{with_notes(queue, name='equal')}",) * 2
    assert queue.ended(queue.submit("--pairs", 8, bots=bots))["games"] == 16
    queue.ask("queue", "stop", numbers["low"])
    found = spans(queue)
    high = [each for each in found if each[2] == "high"]
    has_all = max(min(each[0] for each in high if each[3] == at) for *_, at in high)
    ends = min(max(each[1] for each in high if each[3] == at) for *_, at in high)
    assert not [each for each in found if each[2] == "low" and has_all < each[0] < ends]
    places = {place for *_, what, place in found if what != "build"}
    assert {place for *_, place in high} == places
    for place in places:
        assert not overlaps([each for each in found if each[3] == place])
    return found


def overtake_a_build(queue):
    """A build that would never end gives way, is begun again, and ends when its test is stopped."""
    pids = queue.home / "pids"
    hanging = commit(queue.clone, {"build.sh": f"echo $$ >> {pids}; exec sleep 600"})
    slow = queue.submit("--priority", 2, bots=(f"git:{hanging}",) * 2)
    first = int(until(lambda: pids.exists() and pids.read_text().split())[0])
    urgent = queue.submit(*ENDLESS, "--priority", 3, bots=("git:origin/main",) * 2)
    queue.once(urgent, lambda test: test["games"] and not alive(first))
    queue.ask("queue", "stop", urgent)
    until(lambda: any(map(alive, map(int, pids.read_text().split()))))
    assert queue.json("queue", "stop", slow)["state"] == "stopped"
    until(lambda: not any(map(alive, map(int, pids.read_text().split()))))


def test_priorities_share_this_machines_cores_and_no_build_meets_a_game(tmp_path):
    with (queue := Queue(tmp_path)).served():
        share_by_priority(queue)
        overtake_a_build(queue)


def test_priorities_share_a_cluster_that_cannot_reach_the_commits(tmp_path):
    queue = Queue(tmp_path)
    with ExitStack() as exits:
        cluster = Cluster(tmp_path, exits)
        for name in ("one", "two"):
            cluster.join(name, PLACE=name, ARENA_CACHE=str(tmp_path / name))
        until(lambda: (tmp_path / "worker.log").read_text().count("Registered to") == 2)
        exits.enter_context(queue.served("--cluster", cluster.address))
        found = share_by_priority(queue)
        for build in (each for each in found if each[2] == "build"):  # the two share one host
            assert not [e for e in found if e[2] != "build" and build[0] < e[0] < build[1]]
        page = queue.browser("Ann").get("/tests/1/").text
        assert all(f'class="name">{name}' in page for name in ("one", "two"))
        overtake_a_build(queue)

        queue.ask("queue", "resume", 1)
        queue.once(1, lambda test: test["state"] == "running")
        cluster.scheduler.kill()
        assert queue.once(1, lambda test: test["problem"])["state"] == "waiting"


def test_a_test_that_has_played_waits_out_a_worker_that_cannot_build_it(tmp_path):
    queue = Queue(tmp_path)
    with ExitStack() as exits:
        cluster = Cluster(tmp_path, exits)
        good = cluster.join("good", ARENA_CACHE=str(tmp_path / "good"))
        exits.enter_context(queue.served("--cluster", cluster.address))
        number = queue.submit(*ENDLESS, "--build", 'test -z "$BAD" && cp source.py bot.py')
        queue.once(number, lambda test: test["games"])
        cluster.join("laptop", BAD="1", ARENA_CACHE=str(tmp_path / "laptop"))
        good.kill()
        waiting = queue.once(number, lambda test: "could not be built" in test["problem"])
        assert waiting["state"] == "waiting"


def test_after_kills_every_acknowledged_test_is_there_and_each_game_counts_once(tmp_path):
    queue, rng, acknowledged = Queue(tmp_path, "public = true\n"), random.Random(3), []
    with ExitStack() as exits:
        for seed in range(4):
            with queue.served():
                acknowledged.append(queue.submit("--pairs", 150, "--seed", seed))
                if not seed:
                    match = ("match", "git:main", "git:main", "--pairs", 200, "--json", "--to")
                    options = queue.options("Bo") | {"stdout": subprocess.PIPE}
                    waiting = exits.enter_context(running(*match, queue.url, **options))
                    assert any("Submitted as" in line for line in waiting.stderr)
                time.sleep(rng.uniform(0, 1.5))
        with queue.served():
            arena("queue", "backup", queue.path, tmp_path / "copy")
            assert [queue.ended(number)["games"] for number in acknowledged] == [300] * 4
            result = json.loads(waiting.communicate()[0])
            assert result["games"] + 2 * result["repeated"] == 400
            stranger = queue.browser()
            assert [stranger.get(path).status for path in ("/", "/tests/1/")] == [200, 200]
            assert str(tmp_path) not in stranger.get("/tests/1/").text
            for each in (each for each in ENDPOINTS if each.role is not Role.ANYONE):
                path = each.path.replace(":path", "").format(number=1, action="", repo="", path="")
                assert stranger.ask(each.method, path.rstrip("/")).status in (401, 405)
    for number in acknowledged:
        assert "300 games: everything" in arena("verify", queue.path / "tests" / str(number)).stdout

    for gone in (queue.path, queue.origin, tmp_path / "cache"):
        shutil.rmtree(gone)
    queue.path = tmp_path / "copy"
    with queue.served():
        assert [queue.ended(number)["games"] for number in acknowledged] == [300] * 4


@pytest.mark.timeout(600)
def test_the_guide_takes_three_tests_through_a_restart(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{sysconfig.get_path('scripts')}")  # for dask
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    try:
        *_, passed, _, verified, _, _, listed, _ = follow("docs/engines/queue.md", tmp_path)
    finally:  # a Dask worker can hang if it is ended together with its scheduler
        for pid in (pid for file in tmp_path.glob("*.pid") for pid in file.read_text().split()):
            with suppress(OSError):
                if os.path.samefile(f"/proc/{pid}/cwd", tmp_path):
                    os.kill(int(pid), signal.SIGKILL)
    assert passed.startswith("PASS")
    assert "120 games: everything agrees" in verified
    assert re.findall(r"(?m)^ *(\d) .* (\w+) *$", listed) == [
        *(("3", "pass"), ("2", "finished"), ("1", "stopped")),
    ]
    assert {game["worker"] for game in logged(tmp_path / "bo/every-move")} <= {"attic", "cellar"}


def test_a_revoked_member_is_shut_out_and_their_tests_stop(tmp_path):
    with (queue := Queue(tmp_path)).served():
        number = queue.submit(*ENDLESS, member="Bo")
        assert "Stopped 1 test" in arena("queue", "revoke", queue.path, "Bo").stdout
        assert "revoked" in queue.ask("queue", "list", member="Bo", status=2).stderr
        assert queue.test(number)["state"] == "stopped"
        queue.tokens["Bo"] = arena_json("queue", "reissue", queue.path, "Bo")["token"]
        assert "-2" in queue.ask("queue", "priority", number, -2, member="Bo").stdout
    for name in ("bo", "Organiser", ""):
        arena("queue", "invite", queue.path, name, status=2)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_queue_of_every_format_opens_and_goes_on(version, tmp_path):
    shutil.rmtree((queue := Queue(tmp_path)).path)
    shutil.copytree(ROOT / f"tests/formats/queue/{version}", queue.path)
    with Register.of(QueueFolder(queue.path)) as register:
        queue.tokens["Ann"] = "a" * 48
        assert [test.state for test in register.changed_since(0)[1]] == ["finished", "waiting"]
    with queue.served():
        assert (queue.ended(2)["games"], queue.test(1)["verdict"]) == (4, "inconclusive")
        assert queue.browser("Ann").get("/tests/1/games.html").status == 200


def test_only_the_builds_of_tests_that_ended_long_ago_are_deleted(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    Register.create(folder := QueueFolder(tmp_path))
    for name in ("a-1", "a-1.seal", "a.tar", "b-1", "base-1", "champion-1"):
        (make_sources_folder() / name).touch()
    with Register.of(folder) as register:
        for new in "ab":
            register.add("Ann", new, Heading("", "", {"new": new, "base": "base"}, None), 0, "")
        register.set_finished(1)
        register.stop(2, "Ann")
        prune_builds(register)
        assert len(os.listdir(make_sources_folder())) == 6
        prune_builds(register, datetime.now(UTC) + timedelta(days=8))
    assert sorted(os.listdir(make_sources_folder())) == ["b-1", "base-1", "champion-1"]
