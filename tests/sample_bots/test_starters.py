"""The starters as a user meets them: `arena new`, the README's build, and then games."""

import fcntl
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import grpc
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from referee.v1.referee_pb2 import BotMessage, RefereeMessage
from tests.helpers import ARENA, ROOT, arena, installed, logged, play, sample

PROTO = (ROOT / "protos/referee/v1/referee.proto").read_text()
TOOLS = {
    "python": [],
    "rust": ["cargo"],
    "java": ["java", "javac", "mvn"],
    "go": ["go"],
    "typescript": ["node", "npm"],
    "cpp": ["c++", "cmake"],
}
GAMES = {"quadrex": {"size": 5}, "triangle-quadrex": {"size": 5}, "quitapon": {}}
BUILD_SECONDS = 900

patient = pytest.mark.timeout(2 * BUILD_SECONDS)
each_language = pytest.mark.parametrize(
    "language",
    [
        pytest.param(language, marks=[pytest.mark.slow, patient] if tools else [])
        for language, tools in TOOLS.items()
    ],
)


@dataclass(frozen=True)
class Starter:
    folder: Path

    @property
    def table(self):
        """Its table in its own event file."""
        return tomllib.loads((self.folder / "event.toml").read_text())["bots"][0]

    @property
    def command(self):
        command = self.table["command"]
        return shlex.split(command) if isinstance(command, str) else command

    @property
    def transport(self):
        return self.table.get("transport", "grpc")

    @property
    def build(self):
        """The README's build command, if it has one."""
        found = re.search(r"## Build\n\n```sh\n(.+?)```", self.readme, re.DOTALL)
        return found and found[1]

    @property
    def check(self):
        """The README's `arena check` line, as the arguments of `arena`."""
        return shlex.split(re.search(r"^arena (check .+)$", self.readme, re.MULTILINE)[1])

    @property
    def readme(self):
        return (self.folder / "README.md").read_text()

    def entrant(self, **keys):
        mine = {"command": self.command, "cwd": str(self.folder), "transport": self.transport}
        return {"name": self.folder.name, **mine, **keys}

    def run(self, env, **options):
        outside = {key: value for key, value in os.environ.items() if "ARENA_" not in key}
        options |= {"capture_output": True, "text": True, "timeout": 60}
        return subprocess.run(self.command, cwd=self.folder, env=outside | env, **options)


def lacking(language, scratch):
    """What this machine lacks to build a starter. CI may lack nothing."""
    missing = [tool for tool in TOOLS[language] if not shutil.which(tool)]
    if language == "cpp" and not missing:
        probe = "cmake --find-package -DNAME=nlohmann_json -DCOMPILER_ID=GNU -DLANGUAGE=CXX"
        found = subprocess.run([*probe.split(), "-DMODE=EXIST"], cwd=scratch, capture_output=True)
        missing += ["nlohmann/json"] if found.returncode else []
    words = missing and f"the {language} starter needs {' and '.join(missing)}: not installed"
    if words and os.environ.get("CI") == "true":
        pytest.fail(words)
    return words


@pytest.fixture(scope="session")
def projects(tmp_path_factory):
    """A folder that all of xdist's workers share."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "starters"
    folder.mkdir(exist_ok=True)
    return folder


def built(language, projects):
    """Whichever worker asks first builds the starter, and the others wait for it."""
    starter, report = Starter(projects / language), projects / f"{language}.json"
    with open(projects / f"{language}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not report.exists():
            arena("new", language, starter.folder)
            done = subprocess.run(
                ["nice", "sh", "-ec", starter.build or ""],  # other tests run beside it, on clocks
                cwd=starter.folder,
                env=os.environ | {"CARGO_PROFILE_RELEASE_OPT_LEVEL": "0"},  # it builds far sooner
                capture_output=True,
                text=True,
                timeout=BUILD_SECONDS,
            )
            report.write_text(json.dumps([done.returncode, done.stdout + done.stderr]))
    status, output = json.loads(report.read_text())
    assert status == 0, output
    return starter


@pytest.fixture
def starter(language, projects, tmp_path):
    if words := lacking(language, tmp_path):
        pytest.skip(words)
    return built(language, projects)


@pytest.fixture
def starters(projects, tmp_path):
    """All that this machine can build. Downloads are slow, so they are built side by side."""
    languages = [language for language in TOOLS if not lacking(language, tmp_path)]
    with ThreadPoolExecutor(len(languages)) as pool:
        return list(pool.map(lambda language: built(language, projects), languages))


@pytest.mark.parametrize("language", [language for language in TOOLS if TOOLS[language]])
def test_the_toolchain_runs(language, tmp_path):
    """Not slow, so that `make test` too says which starters this machine cannot build."""
    if words := lacking(language, tmp_path):
        pytest.skip(words)
    command = [TOOLS[language][0], "version" if language == "go" else "--version"]
    assert re.search(rb"\d+\.\d+", subprocess.check_output(command))


def assert_no_forfeit(games, count):
    assert len(games) == count
    assert [game["detail"] for game in games if game["reason"] != "rules"] == []


@pytest.mark.slow
@patient
@pytest.mark.parametrize("game", GAMES)
def test_a_mixed_league(starters, tmp_path, game):
    if len(starters) < 2:
        pytest.skip("no compiled language's toolchain is installed")
    games = play(tmp_path, [each.entrant() for each in starters], game=game, options=GAMES[game])
    assert_no_forfeit(games, len(starters) * (len(starters) - 1))


@pytest.mark.slow
@patient
@pytest.mark.parametrize("game", ["openspiel:backgammon", "openspiel:liars_dice"])
def test_the_starters_play_with_dice_and_secrets(starters, tmp_path, game):
    bots = [*(each.entrant() for each in starters), sample("random", challenger=True)]
    assert_no_forfeit(play(tmp_path, bots, game=game, format="gauntlet"), 2 * len(starters))


@each_language
@pytest.mark.slow
def test_the_readmes_commands_work(starter, tmp_path):
    assert shlex.split(starter.check[1]) == starter.command
    assert starter.check[2:] == ([] if starter.transport == "grpc" else ["--transport", "json"])
    assert "checks passed" in arena(*starter.check, cwd=starter.folder).stdout
    arena("run", "event.toml", cwd=starter.folder)
    games = logged(starter.folder / "event-results")
    assert_no_forfeit(games, 10)
    assert {game["first"] for game in games} == {"mine", "greedy"}

    git = ["git", f"--git-dir={tmp_path}", "--work-tree=."]
    subprocess.run([*git, "init", "-q"], cwd=starter.folder, check=True)
    kept = subprocess.check_output(
        [*git, "ls-files", "--others", "--exclude-standard"], cwd=starter.folder, text=True
    )
    arena("new", starter.folder.name, tmp_path / "fresh")
    assert set(kept.split()) - {"Cargo.lock", "package-lock.json"} == files_in(tmp_path / "fresh")


@each_language
def test_it_plays_in_the_sandbox(starter, tmp_path):
    """There, ARENA_ADDRESS is a Unix socket."""
    if not shutil.which("bwrap") and not os.environ.get("CI"):
        pytest.skip("bubblewrap is not installed")
    keys = {"sandbox": True}
    if starter.command[0] in ("java", "node"):  # which may be installed outside /usr
        program = Path(shutil.which(starter.command[0])).resolve()
        keys["command"] = [str(program), *starter.command[1:]]
        keys["sandbox_read"] = [str(program.parents[1])]
    games = play(tmp_path, [starter.entrant(**keys), starter.entrant(name="outside")])
    assert_no_forfeit(games, 2)


@pytest.mark.slow
@each_language
def test_the_readmes_steps_hand_it_in(language, starter, tmp_path, monkeypatch):
    installed("bwrap"), installed("zip")
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    folder, heavy = tmp_path / "mine", ("release", "event-results")
    shutil.copytree(starter.folder, folder, True, shutil.ignore_patterns(*heavy))
    steps = re.search(r"## Hand it in\n\n```sh\n(.+?)```", starter.readme, re.DOTALL)[1]
    *packing, check = steps.removeprefix(starter.build or "").splitlines()
    # With no cache compiling takes minutes in all, so here a build only finds its packages.
    manifest = (folder / "bot.toml").read_text()
    dry = manifest.replace("cargo build --release", "cargo tree").replace("go build", "go build -n")
    dry = dry.replace(" && cmake --build build", "")
    (folder / "bot.toml").write_text(dry)
    subprocess.run(["sh", "-ec", "\n".join(packing)], cwd=folder, check=True, capture_output=True)
    if TOOLS[language] and language != "rust":  # they may be installed outside /usr
        check += f" --sandbox-read {Path(shutil.which(TOOLS[language][0])).resolve().parents[1]}"
    command = f"{shlex.join(ARENA[:-1])} {check} --game quadrex --option size=3 --json"
    done = subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True, text=True)
    build, *others = json.loads(done.stdout)["checks"]
    assert build["passed"], build
    assert dry != manifest or done.returncode == 0, others
    assert (
        language == "python" or shlex.split(tomllib.loads(manifest)["command"]) == starter.command
    )


def converse(starter, script):
    """Plays the referee's part, and then closes the stream. Returns all that the bot said."""
    if starter.transport == "json":
        lines = "".join(json.dumps(message) + "\n" for message in script)
        done = starter.run({"ARENA_TRANSPORT": "json"}, input=lines)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    said = []

    def referee(requests, context):
        context.send_initial_metadata(())
        said.append(next(requests))
        for message in script:
            if "later" in message:
                yield b"\xfa\x01\x00"  # an empty message in field 31
                continue
            yield ParseDict(message, RefereeMessage()).SerializeToString()
            if "end" not in message:
                said.append(next(requests))

    handler = grpc.stream_stream_rpc_method_handler(referee, BotMessage.FromString)
    with ThreadPoolExecutor(1) as pool:
        service = grpc.method_handlers_generic_handler("referee.v1.Referee", {"Play": handler})
        server = grpc.server(pool, [service])
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        try:
            done = starter.run(
                {"ARENA_ADDRESS": address, "ARENA_TOKEN": "token", "no_proxy": "127.0.0.1"}
            )
        finally:
            server.stop(None).wait()
    assert done.returncode == 0, done.stderr
    return [MessageToDict(message) for message in said]


@each_language
def test_it_follows_the_seed_ignores_the_unknown_and_exits_at_the_end(starter):
    legal, script = [f"m{number}" for number in range(100)], []
    for game, seed in enumerate([7, 0, 7]):
        script += [{"later": {}}, {"start": {"game": "another", "seed": seed}}, {"later": {}}]
        script += [{"turn": {"id": 5 * game + turn, "legal": legal}} for turn in range(1, 6)]
        script += [{"end": {"result": "void"}}]
    said = converse(starter, script)
    assert [kind for message in said for kind in message] == [
        "hello",
        *["ready", *["move"] * 5] * 3,
    ]
    moves = [message["move"] for message in said if "move" in message]
    assert [move["id"] for move in moves] == list(range(1, 16))
    texts = [move["text"] for move in moves]
    assert set(texts) <= set(legal)
    assert texts[:5] == texts[10:] != texts[5:10]


@each_language
def test_it_declares_and_reads_a_parameter_and_keeps_to_the_nodes_and_the_clock(starter):
    turns = [{}, {}, {"nodes": 5}, {"nodes": 2_000_000_000, "budget_ms": 100}]
    script = []
    for number, turn in enumerate(turns, 1):
        params = {"params": {"samples": "3"}} if number > 1 else {}
        script += [{"start": {"game": "another", "seed": 1, **params}}]
        script += [{"turn": {"id": number, "legal": ["m"], **turn}}, {"end": {"result": "void"}}]
    hello, *said = [ParseDict(message, BotMessage()) for message in converse(starter, script)]
    (param,) = hello.hello.params
    assert (param.name, param.default_value, param.whole) == ("samples", "8", True)
    assert (param.min, param.max, hello.hello.score_scale.win) == (1, 1000, 1)
    moves = [message.move for message in said if message.HasField("move")]
    assert all(move.HasField("score") for move in moves)
    assert [move.nodes for move in moves[:3]] == [8, 3, 5]
    assert 0 < moves[3].nodes < turns[3]["nodes"]


@each_language
def test_started_by_hand_it_says_what_to_do(starter):
    done = starter.run({}, input="")
    assert done.returncode == 1
    assert "arena run" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.mark.parametrize("language", TOOLS)
@pytest.mark.slow
def test_new_writes_the_whole_starter_without_links(tmp_path, language):
    folder = tmp_path / "my bots" / language
    assert str(folder / "README.md") in arena("new", language, folder).stdout
    source = ROOT / "sample_bots" / language
    tracked = subprocess.check_output(["git", "ls-files"], cwd=source, text=True).split()
    assert files_in(folder) == set(tracked)
    assert not any(path.is_symlink() for path in folder.rglob("*"))
    protos = [path.read_text() for path in folder.rglob("*.proto")]
    assert protos == ([] if language in ("python", "cpp") else [PROTO])
    build = Starter(folder).build
    assert bool(build) == bool(TOOLS[language])
    assert not build or f"`{build.strip()}`" in (ROOT / "docs/bots/guide.md").read_text()


@pytest.mark.parametrize("on_path", [True, False])
@pytest.mark.slow
def test_the_python_starter_names_a_python_that_has_the_sdk(tmp_path, on_path):
    path = Path(sys.executable).parent if on_path else tmp_path
    arena("new", "Python", ".", cwd=tmp_path, env=os.environ | {"PATH": str(path)})
    starter = Starter(tmp_path)
    assert starter.command == ["python3" if on_path else sys.executable, "bot.py"]
    assert shlex.split(starter.check[1]) == starter.command


@pytest.mark.parametrize(
    ("name", "words"),
    [("Cargo.toml", "has Cargo.toml already"), ("src", "src is not a folder")],
)
@pytest.mark.slow
def test_new_overwrites_nothing(tmp_path, name, words):
    (tmp_path / name).write_text("mine")
    assert words in arena("new", "rust", tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("pyhton", "did you mean 'python'?"),
        ("C++", "did you mean 'cpp'?"),
        ("../arena", "choose from python, go, rust, typescript, java, cpp"),
    ],
)
@pytest.mark.slow
def test_new_suggests_a_language(tmp_path, word, advice):
    assert advice in arena("new", word, tmp_path / "bot", status=2).stderr
    assert not (tmp_path / "bot").exists()


def test_proto_prints_the_protocol():
    assert arena("proto").stdout == PROTO
