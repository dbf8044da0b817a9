"""A game that is one file: how it travels, and that nothing runs it unasked."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from urllib.request import urlopen

import pytest

from referee.games import RulesError, load_rules
from tests.helpers import ROOT, arena, logged, needs_bubblewrap, play, sample, until
from tests.hosting import Hosted
from tests.sites import serving, words

RACE = (ROOT / "sample_bots/game/race.py").read_text("utf-8")
BOTS = [sample("mcts", "mcts", nodes=5), sample("random")]


@pytest.fixture(scope="module")
def handed(tmp_path_factory):
    """A folder whose game leaves a mark whenever it is run."""
    home = tmp_path_factory.mktemp("Handed")
    (home / "My Rules").mkdir()
    marking = f"open({str(home / 'ran')!r}, 'w').close()\n"
    (home / "My Rules/Race.py").write_text(RACE + marking, encoding="utf-8")
    games = play(home, BOTS, game="My Rules/Race.py")
    assert [(game["game"], game["reason"]) for game in games] == [("race", "rules")] * 2
    return home


@pytest.mark.parametrize(
    ("command", "status", "without", "given"),
    [
        ("show out 1", 0, "There is no board", "reached the goal"),
        ("verify out", 2, "--game FILE", "everything agrees"),
        ("verify out/games.jsonl", 2, "--game FILE", "everything agrees"),
        ("debug out 1", 0, "There is no board", "error output"),
        ("debug out 1 --rerun", 2, "--game FILE", "is process"),
        ("export out --format pgn", 0, "[Event", "[Event"),
        ("export out --out x.npz", 2, "--game FILE", None),
        ("analyse out 1 --bot sample:random", 2, "--game FILE", None),
        ("standings out", 0, "mcts", None),
        ("feedback out --out zips", 0, "Wrote 2 zips", None),
    ],
)
def test_a_command_runs_the_file_only_when_it_is_named(handed, command, status, without, given):
    (handed / "ran").unlink(missing_ok=True)
    done = arena(*command.split(), cwd=handed, status=status)
    assert without in done.stdout + done.stderr
    assert not (handed / "ran").exists()
    if given:
        done = arena(*command.split(), "--game", "out/played-game.py", cwd=handed)
        assert given in done.stdout
        assert "There is no board" not in done.stdout


@pytest.mark.slow
def test_a_report_has_boards_only_from_the_very_file(handed, tmp_path):
    def has_board(*flags):
        arena("report", handed / "out", "--out", tmp_path / "site", *flags)
        game = next((tmp_path / "site/games").iterdir()).read_text("utf-8")
        assert "roll" in words(game)
        return 'class="board"' in game

    (tmp_path / "race.py").write_text(RACE, encoding="utf-8")
    (handed / "ran").unlink(missing_ok=True)
    assert not has_board()
    assert not has_board("--game", tmp_path / "race.py")
    assert not (handed / "ran").exists()
    assert has_board("--game", handed / "My Rules/Race.py")


@pytest.mark.slow
def test_neither_the_site_nor_python_runs_it(handed):
    (handed / "ran").unlink(missing_ok=True)
    with serving(handed / "out") as (url, _):
        assert "was not asked to run" in urlopen(f"{url}rules.html").read().decode()
    script = "import arena; r = arena.open_results('out'); r.standings(); r.frame('moves')"
    subprocess.run([sys.executable, "-c", script], cwd=handed, check=True)
    assert not (handed / "ran").exists()


def test_a_record_cannot_name_a_file_to_run(handed, tmp_path):
    game = logged(handed / "out")[0] | {"game": str(handed / "My Rules/Race.py")}
    del game["game_file"]
    (tmp_path / "log.jsonl").write_text(json.dumps(game) + "\n")
    (handed / "ran").unlink(missing_ok=True)
    assert "is no game's name" in arena("verify", tmp_path / "log.jsonl", status=2).stderr
    assert not (handed / "ran").exists()


@pytest.mark.slow
def test_a_changed_file_is_noticed_on_resume_but_not_its_line_endings(handed, tmp_path):
    shutil.copytree(handed, home := tmp_path / "moved")
    text = (file := home / "My Rules/Race.py").read_text("utf-8")
    file.write_text(text.replace("2 * card", "card"), encoding="utf-8")
    refusal = arena("run", "event.toml", "--out", "out", cwd=home, status=2).stderr
    assert "the game file has changed" in refusal
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert len(play(home, BOTS, game="My Rules/Race.py", pairs=2)) == 4


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.py", "x = 1", "a.py must define one subclass of Rules, and it defines none"),
        ("a.py", RACE + "class B(Rules): pass", "it defines B and Race"),
        ("a.py", "from referee.games import Rules\nclass A(Rules): pass", "read_move and start"),
        ("a.py", "\n\ndef f(:", "a.py, line 3: SyntaxError"),
        ("a.py", "\nimport missing", "a.py, line 2: ModuleNotFoundError"),
        ("a.py", "raise SystemExit(3)", "line 1: SystemExit"),
        ("a.py", "#" * 100_000, "make a package"),
        ("chess.py", RACE, "give the file another name"),
        ("my game.py", RACE, "letters, digits"),
    ],
    ids=range(9),
)
def test_a_bad_file_gets_a_clear_error(tmp_path, name, text, words):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(RulesError, match=words):
        load_rules(tmp_path / name)


def test_the_example_is_written_with_tests_that_pass(tmp_path):
    arena("new", "game", tmp_path)
    done = subprocess.run([sys.executable, "-m", "unittest"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"Ran 5 tests" in done.stderr) == (0, True)
    assert "already" in arena("new", "game", tmp_path, status=2).stderr


@pytest.mark.slow
@needs_bubblewrap
def test_the_largest_file_reaches_sandboxed_bots_on_every_transport(tmp_path):
    text = RACE + "#" * (96_000 - len(RACE.encode()))
    (tmp_path / "race.py").write_text(text, encoding="utf-8")
    bots = [sample(each, "mcts", nodes=2, transport=each) for each in ("grpc", "json", "pipe")]
    games = play(tmp_path, bots, game="./race.py", sandbox=True)
    assert [game["reason"] for game in games] == ["rules"] * 6


@pytest.mark.slow
@pytest.mark.timeout(400)
@needs_bubblewrap
def test_a_league_hands_out_its_file_and_a_season_changes_it(tmp_path):
    league = Hosted(tmp_path, "Ann")
    league.set(game="./race.py", options={}, bots=BOTS)
    file, mark = league.path / "race.py", tmp_path / "ran"
    text = RACE + f"import os\nif os.path.exists({str(tmp_path)!r}): open({str(mark)!r}, 'w')\n"
    file.write_text(text, encoding="utf-8")

    def a_game():
        return until(lambda: logged(league.path))[0]["id"]

    with league.served():
        first = a_game()
        kit = zipfile.ZipFile(io.BytesIO(league.client("Ann").get("/kit.zip").body))
    kit.extractall(tmp_path)
    assert (tmp_path / "python-bot/kit/race.py").read_text("utf-8") == text
    alone = [sys.executable, "-S", "bot.py", "play"]
    assert b"reached the goal" in subprocess.check_output(alone, cwd=tmp_path / "python-bot")

    mark.unlink()
    for command in (
        "league status .",
        "league invite . Bob",
        "standings . --csv",
        "report . --out ../site",
    ):
        arena(*command.split(), cwd=league.path, env=league.env)
    assert not mark.exists()

    file.write_text(RACE.replace('"Hare", "Fox"', '"Ant", "Bee"'), encoding="utf-8")
    refusal = arena("league", "serve", league.path, "--port", 0, env=league.env, status=2).stderr
    assert "the game file has changed" in refusal
    assert "arena league season" in refusal
    arena("league", "season", league.path, env=league.env)
    with league.served():
        later, visitor = a_game(), league.browser()
        assert "first, Ant" in visitor.get(f"/games/{later}.html").text
        assert "first, Hare" in visitor.get(f"/seasons/1/games/{first}.html").text
