"""`python_packages`, with real pip and small packages of the tests' own."""

import io
import os
import shutil
import zipfile

import pytest

from arena.builds.build import build
from arena.builds.requirements import unmet_requirements
from arena.config.event import Python
from arena.errors import BadInput
from arena.league.context import lost_build
from arena.league.large_zips import too_large
from arena.league.packages import give_present
from tests.helpers import arena, needs_bubblewrap, until
from tests.hosting import Hosted, bot_files, bot_zip, zip_of

SAYS = "import sys, tactics; print('tactics', tactics.VERSION, file=sys.stderr)\n"


def publish(folder, name, version, *requires):
    folder.mkdir(exist_ok=True)
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": f"VERSION = {version!r}\n",
        f"{info}/METADATA": about + "".join(f"Requires-Dist: {each}\n" for each in requires),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    (folder / f"{name}-{version}-py3-none-any.whl").write_bytes(zip_of(files))


def offline(home, *names, **keys):
    league = Hosted(home, *names, contact="ada@example.org", **keys)
    league.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(home / "index")}
    return league


def practice_log(league, name, number):
    """What that version prints in a new match."""
    entrant = league.client(name)
    assert entrant.post("/me/practice", {"number": number, "opponent": "random"}).status == 303
    with league.register() as register:
        until(lambda: register.practice_matches(name)[0].state != "waiting", 100)
        match = register.practice_matches(name)[0]
    games = league.games(f"practice/{match.number}")
    return "".join(entrant.get(f"/me/games/practice-{match.number}/{g.id}").text for g in games)


@pytest.mark.slow
@pytest.mark.timeout(400)
@needs_bubblewrap
def test_entrants_get_the_listed_packages_and_no_others(tmp_path):
    publish(tmp_path / "index", "tactics", "1.0", "helper")
    publish(tmp_path / "index", "helper", "2.0")
    league = offline(tmp_path, "Ants", python_packages=["tactics"])
    with league.served():
        ants = league.client("Ants")

        def verdict(requirements="", **how):
            files = bot_files(**how) | {"requirements.txt": requirements}
            return ants.verdict(ants.hand_in(zip_of(files)))

        top, pip = "import helper, numpy, tactics\n", "pip install -r requirements.txt"
        assert verdict("Tactics\nnumpy", top=top, build=pip)["status"] == "playing"
        page = league.browser().get("/limits").text
        assert all(words in page for words in ("tactics", "helper", "numpy", "2,048 MiB"))
        for failed, words in (
            (verdict("tactics\ntorch==2.1"), "v2 requires the package torch, which is missing"),
            (verdict("torch", build=pip), "v3 requires the package torch, which is missing"),
            (verdict(top="import rich\n"), "v4 imports the module 'rich' in bot.py, line 1"),
        ):
            headline, advice = failed["problem"].splitlines()
            assert (failed["status"], words in headline) == ("failed", True), failed
            assert "ada@example.org" in advice
        said = verdict(top="def move(:\n")["problem"]
        assert said == "Ants v5 has a syntax error in bot.py, line 1: invalid syntax"


@pytest.mark.slow
@pytest.mark.timeout(400)
@needs_bubblewrap
def test_a_version_keeps_its_packages_when_the_list_changes(tmp_path):
    publish(tmp_path / "index", "tactics", "1.0")
    league = offline(tmp_path, "Ants", "Bees", python_packages=["tactics"])
    bot = bot_zip(top=SAYS, move="print('tactics', tactics.VERSION, file=sys.stderr)")
    with league.served():
        league.client("Ants").rated(league.client("Ants").hand_in(bot))

    publish(tmp_path / "index", "tactics", "2.0")
    league.set(python_packages=["tactics>=2"])
    arena("league", "backup", league.path, tmp_path / "copy")
    league.path = tmp_path / "copy"
    shutil.rmtree(tmp_path / "cache")
    with league.served():
        league.client("Bees").rated(league.client("Bees").hand_in(bot))
        assert "tactics 1.0" in practice_log(league, "Ants", 1)
        assert "tactics 2.0" in practice_log(league, "Bees", 1)
    programs = {
        name: program
        for game in league.games()
        for name, program in zip((game.first, game.second), game.programs, strict=True)
    }
    assert programs["Ants v1"] != programs["Bees v1"]

    league.set(python_packages=["tactics>=2", "mistyped"])
    with league.served():
        bees = league.client("Bees")
        assert bees.verdict(bees.hand_in(bot_zip(top=SAYS)))["status"] == "playing"
        number = bees.hand_in(bot_zip(top="import mistyped\n"))
        assert "no fault of yours" in bees.once(number, lambda each: each["problem"])["problem"]
        assert "found for mistyped" in league.client("organiser").get("/organiser").text
        assert "not installed yet: mistyped" in league.browser().get("/limits").text


@pytest.mark.slow
@needs_bubblewrap
def test_a_version_from_before_there_were_lists_stays_in_the_leagues_python(tmp_path):
    league = Hosted(tmp_path, "Ants")
    move = "print('has rich', bool(find_spec('rich')), file=sys.stderr)"
    with league.served():
        ants = league.client("Ants")
        ants.rated(ants.hand_in(bot_zip(top="from importlib.util import find_spec\n", move=move)))
        assert "has rich False" in practice_log(league, "Ants", 1)
        shutil.rmtree(league.path / "pythons")
        assert "has rich True" in practice_log(league, "Ants", 1)


@pytest.mark.slow
@needs_bubblewrap
def test_a_bot_is_not_blamed_when_its_python_is_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    settings = Hosted(tmp_path).settings()
    (settings.folder.uploads / "a.zip").write_bytes(bot_zip())
    give_present(settings.folder, "a.zip")
    entrant = build(settings.entrant("Ants v1", "a.zip"))
    assert lost_build(entrant) == ""
    shutil.rmtree(tmp_path / "cache/pythons")
    assert "was removed" in lost_build(entrant)
    build(settings.entrant("Ants v1", "a.zip"))
    assert lost_build(entrant) == ""


@pytest.mark.parametrize(
    "text", ["-r list.txt", "requirements.txt", "a @ https://example.org/a.whl", "a b", "quarena"]
)
def test_the_list_takes_only_packages(tmp_path, text):
    league = Hosted(tmp_path)
    league.set(python_packages=[text])
    with pytest.raises(BadInput, match="python_packages"):
        league.settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_requirements_as_people_write_them(tmp_path, encoding):
    lines = [
        "# mine",
        "NumPy==0.1  # old",
        "--index-url https://example.org",
        "Scikit_Learn>=1 \\",
        "    --hash=sha256:00",
        'pywin32; sys_platform == "win32"',
        "quarena==0.1.0",
        "vendored-thing",
        "torch",
        "(" * 5000,
    ]
    (tmp_path / "Requirements.txt").write_text("\r\n".join(lines), encoding)
    (tmp_path / "pyproject.toml").write_text('[project]\ndependencies = ["torch", "jax[cpu]"]\n')
    (tmp_path / "lib/vendored_thing").mkdir(parents=True)
    missing, other_versions = unmet_requirements(tmp_path, Python())
    assert missing == ["Scikit_Learn", "torch", "jax"]
    assert other_versions[0].startswith("it asks for NumPy==0.1, and gets numpy ")


def test_a_link_in_place_of_the_requirements_is_not_followed(tmp_path):
    (tmp_path / "private").write_text("secret")
    (built := tmp_path / "built").mkdir()
    (built / "requirements.txt").symlink_to(tmp_path / "private")
    assert unmet_requirements(built, Python()).missing == []


def test_the_end_of_a_large_zip_names_its_largest_parts():
    sizes = {"bot/venv/lib/a": 900, "bot/venv/b": 900, "bot/net.bin": 600, "bot/bot.py": 1}
    data = zip_of({name: os.urandom(kib << 10) for name, kib in sizes.items()})
    said = too_large(io.BytesIO(data[-1000:]), len(data), 1)
    assert "is 2.4 MiB, and a zip may have up to 1 MiB" in said
    assert "parts are venv/ (1.8 MiB), net.bin (0.6 MiB). " in said
    assert "largest" not in too_large(io.BytesIO(data[-100:]), len(data), 1)


@pytest.mark.parametrize("names", [[], ["a"], ["a", "a/b"], ["a/b", "a"], ["a/" * 500 + "b"]])
def test_odd_zips_get_a_message(names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in names:
            archive.writestr(name, "x")
    assert "up to 1 MiB" in too_large(data, 2 << 20, 1)
