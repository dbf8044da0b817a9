"""How busy a queue keeps its cores, and how quickly it lists many tests.

python -m benchmarks.queued_tests [busy] [busy-cluster] [list]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import median

from arena.queue.folder import QueueFolder
from arena.queue.register import Heading, Progress, Register
from arena.queue.settings import create_queue
from arena.standings.listed import Figures
from arena.storage.store import Origin, has_event, reading, writing
from benchmarks.rounds import alternate, judge, ratios

_ARENA = [sys.executable, "-m", "arena"]
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_TESTS = 20
_PLAYING = ["--option", "size=9", "--time", "0.02/move", "--margin-ms", "1000", "--pairs", "100000"]
_BOT = 'command = "python3 -m sample_bots search"\nbuild = "true"\ntransport = "pipe"\n'
_IDENTITY = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]


@contextmanager
def _running(*command: object, **options: object) -> Iterator["subprocess.Popen[str]"]:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*map(str, command)], **pipes, **options) as process:  # type: ignore[call-overload]
        try:
            yield process
        finally:
            process.terminate()


def _repository(home: Path) -> Path:
    """It has a commit for each test, and one more to be their base."""
    (repo := home / "repo").mkdir()
    (repo / "bot.toml").write_text(_BOT)
    steps = [["init", "-q", "-b", "main"], ["add", "."]]
    for words in [*steps, *[["commit", "-q", "--allow-empty", "-m", "next"]] * (_TESTS + 1)]:
        subprocess.run(["git", *_IDENTITY, *words], cwd=repo, check=True)
    return repo


def _cluster(home: Path, exits: ExitStack) -> list[str]:
    """Returns the flags for a cluster with one worker for each core."""
    dask, file = [sys.executable, "-m", "dask"], home / "scheduler.json"
    scheduler = ["scheduler", "--port", "0", "--scheduler-file", file, *_LOOPBACK]
    exits.enter_context(_running(*dask, *scheduler, cwd=home))
    while not (file.exists() and file.read_text().endswith("}")):
        time.sleep(0.1)
    address = json.loads(file.read_text())["address"]
    for _ in os.sched_getaffinity(0):
        worker = ["worker", address, "--nthreads", "1", "--no-nanny", *_LOOPBACK]
        exits.enter_context(_running(*dask, *worker, cwd=home))
    return ["--cluster", address]


def _share_busy(folders: Sequence[Path], start: float, end: float) -> float:
    """The part of all cores' time between those moments in which a bot's clock was running."""
    busy = 0.0
    for folder in filter(has_event, folders):
        with reading(folder) as store:
            for game in (record.game() for record in store.records()):
                began = datetime.fromisoformat(game["started_at"]).timestamp()
                seconds = sum(move["elapsed_ms"] for move in game["moves"]) / 1000
                busy += max(0, min(end, began + seconds) - max(start, began))
    return busy / (end - start) / len(os.sched_getaffinity(0))


def _measure(folders: Sequence[Path], seconds: float) -> float:
    """From the first stored game on, with some seconds more for the last games to be stored."""
    while not any((each / "games.jsonl").exists() and _has_games(each) for each in folders):
        time.sleep(0.2)
    start = time.time()
    time.sleep(seconds + 5)
    return _share_busy(folders, start, start + seconds)


def _has_games(folder: Path) -> bool:
    return (folder / "games.jsonl").stat().st_size > 0


def _local_match(repo: Path, cluster: list[str], seconds: float) -> float:
    with tempfile.TemporaryDirectory() as out:
        match = ["match", "git:main", "git:main~1", *_PLAYING, *cluster, "--out", out]
        with _running(*_ARENA, *match, cwd=repo):
            return _measure([Path(out)], seconds)


def _queued_tests(repo: Path, cluster: list[str], seconds: float) -> float:
    """It is measured from the last submission on."""
    with tempfile.TemporaryDirectory() as home:
        folder = QueueFolder(Path(home, "queue"))
        env = os.environ | {"ARENA_TOKEN": create_queue(folder.path, [str(repo)])}
        serve = [*_ARENA, "queue", "serve", folder.path, "--port", "0", *cluster]
        with _running(*serve) as server:
            assert server.stdout
            to = ["--to", server.stdout.readline().strip(), "--no-wait"]
            for number in range(_TESTS):
                match = ["match", f"git:main~{number}", f"git:main~{_TESTS}", *_PLAYING, *to]
                subprocess.run(
                    [*_ARENA, *match], cwd=repo, env=env, check=True, capture_output=True
                )
            return _measure([folder.results(n + 1) for n in range(_TESTS)], seconds)


def busy(on_cluster: bool, rounds: int, seconds: float) -> bool:
    with ExitStack() as exits:
        home = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        os.environ["ARENA_CACHE"] = str(home / "cache")
        given = _repository(home), _cluster(home, exits) if on_cluster else [], seconds
        rows = {"match": partial(_local_match, *given), "queue": partial(_queued_tests, *given)}
        shares = alternate(rounds, rows)
    print(*(f"{name}: busy {median(each):.1%}" for name, each in shares.items()), sep="; ")
    what = f"{'a cluster' if on_cluster else 'own cores'}, {_TESTS} tests over one match"
    return judge(what, ratios(shares["queue"], shares["match"]), "at least", 0.95)


def _past_queue(path: Path, count: int) -> list[object]:
    """Returns the command that serves it."""
    create_queue(path, [str(path.parent / "repo")])
    (path / "queue.toml").write_text('repos = ["repo"]\npublic = true\n')
    heading = Heading("A change", "match", {"new": "a" * 40, "base": "b" * 40}, (0, 5))
    with Register.of(QueueFolder(path)) as register, register.changing():
        for key in range(count):
            number = register.add("Ann", str(key), heading, 0, "{}")
            register.set_progress(number, Progress(Figures(9000, 2.95, (4, 1, 7), "pass"), "", []))
            register.set_finished(number)
    return ["queue", "serve", path]


def _past_folder(path: Path, count: int) -> list[object]:
    """Returns the command that serves it."""
    match = ["match", "sample:random", "sample:random", "--option", "size=4", "--pairs", "2"]
    subprocess.run([*_ARENA, *match, "--out", path / "0"], check=True, capture_output=True)
    for number in range(1, count):
        with writing(shutil.copytree(path / "0", path / str(number))) as store:
            store.origin = Origin(f"2027-01-01T00:00:00.{number:03}Z", "Ann")
    return ["serve", path]


def _load(url: str) -> float:
    began = time.perf_counter()
    with urllib.request.urlopen(url) as page:
        page.read()
    return time.perf_counter() - began


def listing() -> bool:
    met = True
    for what, make in (("a queue", _past_queue), ("a folder", _past_folder)):
        with ExitStack() as exits:
            home, rows = Path(exits.enter_context(tempfile.TemporaryDirectory())), {}
            _repository(home)
            for count in (10, 1000):
                command = make(home / str(count), count)
                began = time.monotonic()
                server = exits.enter_context(_running(*_ARENA, *command, "--port", "0"))
                assert server.stdout
                rows[f"{count:,}"] = load = partial(_load, server.stdout.readline().strip())
                load()
                print(
                    f"{what} of {count:,}: first page {time.monotonic() - began:.1f} s after start"
                )
            times = {name: median(each) for name, each in alternate(101, rows).items()}
        print(*(f"{name} tests: {1000 * each:.1f} ms" for name, each in times.items()), sep="; ")
        met &= judge(f"{what}, 1,000 tests over 10", [times["1,000"] / times["10"]], "at most", 3)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["busy", "busy-cluster", "list"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=120)
    given = parser.parse_args()
    parts: dict[str, Callable[[], bool]] = {
        "busy": partial(busy, False, given.rounds, given.seconds),
        "busy-cluster": partial(busy, True, given.rounds, given.seconds),
        "list": listing,
    }
    met = [parts[name]() for name in given.parts]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
