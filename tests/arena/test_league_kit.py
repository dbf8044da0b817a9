"""What a student gets from a league's site: the kit, the limits and their own games."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from types import SimpleNamespace

import pytest

from arena.config.load import load_event
from arena.league.kit.project import kit_files
from arena.league.kit.terms import Terms
from arena.tools.starters import LANGUAGES
from tests.helpers import ROOT, arena, arena_json, git, needs_bubblewrap, sample, until
from tests.hosting import Hosted, Visitor, bot_files, bot_zip, zip_of
from tests.test_docs import blocks

LEVELS = [sample("random", level=1), sample("search", "search", level=2, nodes=2000)]


def unpacked(data, folder):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.extractall(folder)
    (top,) = folder.iterdir()
    return top


def sh(script, folder, env, status=0):
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True)
    said = (done.stdout + done.stderr).decode()
    assert done.returncode == status, said
    return said


@pytest.mark.slow
@pytest.mark.timeout(900)
@needs_bubblewrap
def test_a_student_with_only_a_link_passes_a_level(tmp_path):
    """Follows the kit's README. pip fetches the dependencies, as it would for the student."""
    league = Hosted(tmp_path, "Ann", bots=LEVELS, time="20+0.5", options={"size": 5})
    venv.create(bare := tmp_path / "bare", symlinks=True)
    env = {k: v for k, v in os.environ.items() if k.startswith(("PIP_", "SSL_")) or k == "HOME"}
    env |= {k: v for k, v in os.environ.items() if k.lower().endswith("_proxy")}
    env |= {"PATH": f"{bare}/bin:/usr/bin:/bin", "ARENA_CACHE": str(tmp_path / "home-cache")}
    with league.served():
        ann = league.browser("Ann")
        address = re.search(r'href="(/kit.zip)"', ann.get("/me").text)[1]
        folder = unpacked(ann.get(address).body, tmp_path / "home")
        by_hand, install, at_home, hand_in = (text for *_, text in blocks(folder / "README.md"))

        sh("python3 -c 'import google.protobuf'", folder, env, status=1)
        assert sh(by_hand, folder, env).count("of its 20,000 ms") == 3
        as_it_is = shutil.make_archive(tmp_path / "mine", "zip", folder.parent, folder.name)
        with open(as_it_is, "rb") as file:
            assert ann.post("/me/versions", file=file.read()).status == 303
        assert ann.verdict(1)["status"] == "playing"

        (better,) = (text for _, name, text in blocks(ROOT / "docs/bots/guide.md") if name)
        (folder / "bot.py").write_text(better.replace("min(1000,", "min(60,"))
        sh(install, folder, env)
        active = ". .venv/bin/activate\n"
        where = sh(f"{active}python3 -c 'import referee.client as c; print(c)'", folder, env)
        assert ".venv/lib" in where
        said = sh(active + at_home, folder, env)
        assert re.search(r"All \d+ checks passed", said)
        assert "Level 1 (random): passed" in said
        assert "Level 2 (search): failed" in said
        assert "random" in sh(f"{active}arena run event.toml", folder, env)
        hand_in = hand_in.replace("...", league.tokens["Ann"])
        assert "Ann v2 is admitted" in sh(active + hand_in, folder, env)
        until(lambda: ann.once(2, bool) and ann.get("/api/me").json["level"] == 1, 200)

    # Quarena is now installed from a wheel, and passes on the same files.
    code = "from arena.league.kit.wheel import own_wheel; print(own_wheel().name)"
    (wheel,) = (folder / "kit").glob("*.whl")
    assert sh(f"{active}python3 -c '{code}'", folder, env).strip() == wheel.name


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_kit_has_the_leagues_terms_and_none_of_its_secrets(tmp_path, language):
    (tmp_path / "SECRET-book.txt").write_text("a1 b2\n")
    (tmp_path / "SECRET-bot.py").write_text("SECRET")
    house = [
        {"name": "boss", "command": "python3 ../SECRET-bot.py", "level": 3},
        sample('"mine"', "greedy", level=2, nodes=7, env={"KEY": "SECRET"}),
        sample("mine", level=1),
    ]
    keys = {"seed": 987654321987, "openings": "../SECRET-book.txt", "memory_mb": 300}
    league = Hosted(tmp_path, bots=house, time="3+0.25", sandbox_read=[str(tmp_path)], **keys)
    files = kit_files(Terms.of(league.settings(), "https://league.example/"), language)
    for name, data in files.items():
        (path := tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        assert not any(each.encode() in data for each in ("SECRET", "987654321", str(tmp_path)))
    if language == "typescript":
        (tmp_path / "home/dist").mkdir()
        (tmp_path / "home/dist/bot.js").touch()
    event = load_event(tmp_path / "home/event.toml")
    assert (event.rules.options["size"], event.names[1:]) == (4, ["mine", '"mine"'])
    assert {each.player.terms.time.text for each in event.entrants} == {"3+0.25"}
    assert event.entrants[2].player.terms.nodes == 7
    terms = Terms.read(tmp_path / "home/kit/league.json")
    assert (terms.keys["memory_mb"], terms.private_levels) == (300, [3])
    assert all(words in files["README.md"].decode() for words in ("WSL2", "gains 0.25 seconds"))


@pytest.mark.slow
def test_a_checkout_gives_away_only_quarenas_own_files(tmp_path):
    tracked = git(ROOT, "ls-files", "arena", "referee", "sample_bots").splitlines()
    for name in tracked:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", ".")
    for name in ("sample_bots/boss.py", "sample_bots/go/bot", "arena/league.toml"):
        (tmp_path / name).write_text("the organiser's own")
    code = "from arena.league.kit.wheel import own_files; print(*own_files(), sep='\\n')"
    listed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert sorted(listed.splitlines()) == sorted(tracked)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The Bees' bot passes its checks, and then crashes in every game of the ladder."""
    home = tmp_path_factory.mktemp("kit")
    keys = {"bots": [sample("random", params={"SECRET": 1})], "max_upload_mb": 2, "memory_mb": 150}
    league = Hosted(home, "Ants", "Bees", "Crows", options={"size": 3}, **keys)
    crashing = bot_files(move="assert self.opponent == 'checker', 'SECRET of the Bees'")
    remembers = "self.opponent = start.opponent; self.rng ="
    crashing["bot.py"] = crashing["bot.py"].replace("self.rng =", remembers)
    with league.served():
        ants, bees = league.client("Ants"), league.client("Bees")
        ants.rated(ants.hand_in(bot_zip()))
        bees.once(bees.hand_in(zip_of(crashing)), lambda version: (version["games"] or 0) >= 4)
        yield SimpleNamespace(league=league, ants=ants, bees=bees)


def games_of(visitor, query=""):
    answer = visitor.get(f"/api/games{query}")
    assert answer.status == 200, answer.text
    return [json.loads(line) for line in answer.text.splitlines()]


@pytest.mark.slow
@needs_bubblewrap
def test_a_bot_that_forfeits_most_games_says_so_at_the_top(site):
    page = site.bees.get("/me").text
    top = page[: page.index("Hand in a version")]
    assert re.search(r"Version 1 has forfeited (\d+) of its \1 games", top)
    assert "Bees v1 crashed in bot.py, line 12: AssertionError" in top
    assert "has forfeited" not in site.ants.get("/me").text
    assert site.bees.get("/me/games/ladder?version=1&result=forfeited").text.count(">Log<") >= 4


@pytest.mark.slow
@needs_bubblewrap
def test_the_check_at_home_agrees_with_the_league(site, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    folder = unpacked(site.ants.get("/kit.zip").body, tmp_path / "home")
    for how, words in (
        ({"move": "assert len(turn.board) == 3"}, ""),
        ({"top": "import rich\n"}, "imports the module 'rich' in bot.py, line 1"),
        ({"top": "import time; held = b'x' * (300 << 20); time.sleep(5)\n"}, "150"),
    ):
        for name, text in bot_files(**how).items():
            (folder / name).write_text(text)
        verdict = arena_json("check", "--source", ".", cwd=folder, status=1 if words else 0)
        assert words in verdict["checks"][-1]["cause"] + verdict["checks"][-1]["problem"]
        crows = site.league.client("Crows")
        assert words in (crows.verdict(crows.hand_in(bot_zip(**how)))["problem"] or "")
    (folder / "weights").mkdir()
    (folder / "weights/net").write_bytes(os.urandom(3 << 20))
    assert "weights/ (3.1 MiB)" in arena("check", "--source", ".", cwd=folder, status=1).stdout
    env = os.environ | {"ARENA_TOKEN": site.league.tokens["Crows"]}
    said = arena("submit", folder, "--to", site.league.url, env=env, status=1).stderr
    assert "weights/ (3.1 MiB)" in said
    assert "played at home: none" in arena("levels", folder, status=2).stderr
    assert "not a league's kit" in arena("levels", cwd=tmp_path, status=2).stderr


@pytest.mark.slow
@needs_bubblewrap
def test_the_site_states_its_software(site):
    page = Visitor(site.league).get("/limits").text
    assert "{}.{}.{}".format(*sys.version_info) in page
    assert "150 MiB" in page
    if os.path.exists("/usr/bin/gcc"):
        assert subprocess.check_output(["/usr/bin/gcc", "-dumpfullversion"], text=True)[:-1] in page


@pytest.mark.slow
@needs_bubblewrap
def test_an_entrant_downloads_their_own_games(site, tmp_path):
    league, organiser = site.league, site.league.client("organiser")
    rename = {"action": "rename", "subject": "Ants", "new_name": "Asps", "why": "They asked."}
    assert organiser.post("/organiser/amend", rename).status == 303
    organiser.post("/organiser/terms", {"close": "on"})
    until(
        lambda: site.ants.once(1, bool) and "finished the final" in site.ants.get("/me").text, 100
    )
    stored = [*league.games(), *league.games("final")]
    own = [each for each in stored if {each.first, each.second} & {"Asps v1", "Asps"}]
    games = games_of(site.ants)
    assert [each["id"] for each in games] == [each.id for each in own]
    assert {(each["event"], each[each["seat"]], each["version"]) for each in games} == {
        ("ladder", "Asps v1", 1),
        ("final", "Asps", 1),
    }
    assert "SECRET" not in json.dumps(games)
    lost = [each for each in games if each["result"] not in ("draw", each["seat"])]
    assert games_of(site.ants, "?result=lost") == lost
    assert games_of(site.bees, "?result=lost") == games_of(site.bees) != []
    assert games_of(site.ants, "?version=2") == []
    assert site.ants.get("/api/games?result=best").status == 400
    (tmp_path / "games.jsonl").write_bytes(site.ants.get("/api/games").body)
    assert "Asps" in arena("rate", tmp_path / "games.jsonl").stdout
