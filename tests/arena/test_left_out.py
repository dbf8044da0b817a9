"""What is no part of a source: environments, and for `arena submit`, the files that git ignores."""

import hashlib
import shutil
import subprocess
import zipfile
from io import BytesIO

import pytest

from arena import log
from arena.builds.contents import opened
from arena.league.client import zipped
from tests.helpers import ROOT
from tests.hosting import bot_files, zip_of

ENVIRONMENTS = {
    "venv/pyvenv.cfg": "home = C:\\Python311",
    "venv/Lib/big.py": "",
    "tools/py311/conda-meta/history": "",
    "tools/py311/lib/big.py": "",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def sent(source):
    said = []
    with log.shown_by(said.append):
        names = zipfile.ZipFile(BytesIO(zipped(source))).namelist()
    return {name for name in names if not name.endswith("/")}, "\n".join(said)


@pytest.mark.parametrize("as_zip", [False, True])
def test_an_environment_is_known_by_what_it_holds(tmp_path, as_zip):
    own = bot_files() | {"env/board.py": "", "tools/train.py": ""}
    source = write(tmp_path / "bot", own | ENVIRONMENTS)
    (source / "venv/python").symlink_to("/usr/bin/python3")
    if as_zip:
        files = {f"top/{name}": text for name, text in (own | ENVIRONMENTS).items()}
        (source := tmp_path / "bot.zip").write_bytes(zip_of(files))
    names, said = sent(source)
    assert names == own.keys()
    assert "venv/" in said
    assert "tools/py311/" in said


def test_a_bot_that_lies_at_the_top_of_an_environment_is_kept(tmp_path):
    write(tmp_path / "bot", files := bot_files() | {"pyvenv.cfg": ""})
    assert sent(tmp_path)[0] == files.keys()


def test_a_source_that_has_played_with_its_environment_keeps_it(tmp_path):
    files = bot_files() | ENVIRONMENTS
    (source := tmp_path / "bot.zip").write_bytes(zip_of(files))
    whole = hashlib.sha256()
    for name in sorted(files):
        whole.update(name.encode() + b"\0" + hashlib.sha256(files[name].encode()).digest())

    def version(played_as):
        with opened(str(source), played_as=played_as) as contents:
            return contents.version(lambda: None)

    assert version(whole.hexdigest()) == whole.hexdigest()
    assert version(None) == version("another") == version(version(None)) != whole.hexdigest()


def test_what_git_ignores_stays_at_home(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    write(tmp_path, {".gitignore": ".env\n*.bin\n", ".git/info/exclude": "notes.txt\n"})
    kept = bot_files() | {".gitignore": "runs/\n!book.bin\n", "book.bin": "", "net.bin": ""}
    kept |= {"lib/.gitignore": "/key\n", "key": "", "runs/tracked": ""}
    ignored = {
        ".env": "",
        "lib/.env": "",
        "lib/key": "",
        "runs/1": "",
        "a.bin": "",
        "notes.txt": "",
    }
    bot = write(tmp_path / "bot", kept | ignored)
    (bot / "latest.bin").symlink_to("a.bin")
    subprocess.run(["git", "add", "-f", "net.bin", "runs/tracked"], cwd=bot, check=True)
    names, said = sent(bot)
    assert names == kept.keys()
    assert all(name in said for name in ignored)


@pytest.mark.parametrize(
    "patterns",
    ["x/\n!lib/", "lib/**/", "*.txt\nlib/*\n!lib/x/", "*\n!*/\n!*.py\n!*.toml", "lib/**"],
)
def test_patterns_mean_what_they_mean_to_git(tmp_path, patterns):
    files = dict.fromkeys(["lib/a.py", "lib/x/b.py", "lib/x/c.txt"], "")
    write(tmp_path, bot_files() | files | {".gitignore": patterns})
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=tmp_path)
    assert sent(tmp_path)[0] == {*listed.decode().split()}


def test_a_folder_that_its_repository_ignores_can_be_handed_in(tmp_path):
    write(tmp_path, {".git/HEAD": "", ".gitignore": "/out/\n"})
    files = bot_files() | {"lib.py": "", ".gitignore": ".env"}
    assert sent(write(tmp_path / "out/bot", files | {".env": ""}))[0] == files.keys()


@pytest.mark.parametrize(
    ("language", "needed", "made"),
    [
        ("go", ["vendor/modules.txt", "vendor/a/a.go"], ["bot"]),
        ("rust", ["vendor/a/.gitignore", "vendor/a/mine.zip"], ["target/release/bot"]),
        ("java", ["target/bot.jar"], []),
        (
            "typescript",
            ["dist/bot.js", "dist/generated/referee.js", "node_modules/a/dist/a.js"],
            ["dist/.env", "node_modules/.bin/tsc", "src/generated/referee.ts"],
        ),
        ("cpp", [], ["build/bot", "build/CMakeCache.txt"]),
    ],
)
def test_a_starter_keeps_its_packages_and_its_prebuilt_program(tmp_path, language, needed, made):
    for name in (own := ["bot.toml", ".gitignore"]):
        shutil.copy(ROOT / "sample_bots" / language / name, tmp_path)
    write(tmp_path, dict.fromkeys([*needed, *made, "mine.zip"], "*"))
    assert sent(tmp_path)[0] == {*own, *needed}


def test_an_ignored_file_beside_the_program_is_not_sent(tmp_path):
    files = {"bot.toml": 'command = "python3 src/bot.py --net=src/net.bin"', "src/bot.py": ""}
    files |= {".gitignore": "*.bin\nsecrets.json\n", "src/net.bin": ""}
    names, said = sent(write(tmp_path, files | {"src/secrets.json": ""}))
    assert names == files.keys()
    assert "the bot needs them: src/net.bin" in said
