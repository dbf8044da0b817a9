"""Plays events across hosts that share no folder, while links are delayed and cut and a host dies.

Exits 1 if any result suffers. The hosts are namespaces of this Linux machine: a coordinator, a Dask
scheduler, four workers and a remote bot. A cluster takes no remote bots, so that one plays in a
second event, at the same time and over the same bridge.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from arena.model.job import pair_of
from arena.model.record import LoggedGame
from arena.text import counted
from arena.workers.speed import measure_speed
from benchmarks.network import Host, Network, isolate
from benchmarks.soak import ARENA, Findings

_BOT = Path(__file__).with_name("hosts_bot.py")
_DASK = [sys.executable, "-m", "dask"]
_RULES = 'game = "quadrex"\noptions = { size = 5 }\n'
_DELAY = 0.05
_LONG_CUT = 14
"""Seconds: enough for a worker to be given up, and too few for Dask to close its connection."""
_CLOCK = 60
"""The remote bot's, in seconds."""
_PATIENCE = 240


class Event:
    """One `arena run` on a host."""

    def __init__(self, host: Host, name: str, bots: Sequence[str], pairs: int, keys: str) -> None:
        self._host, self._name, self.file = host, name, f"{name}.toml"
        self._due = [job.id for n in range(1, pairs + 1) for job in pair_of(1, bots[0], bots[1], n)]
        (host.folder / self.file).write_text(f"{_RULES}pairs = {pairs}\n{keys}")
        self._run: subprocess.Popen[bytes]

    def start(self, *flags: str) -> None:
        words = ("run", self.file, "--out", self._name, *flags)
        self._run = self._host.start(f"{self._name}.txt", *ARENA, *words)

    @property
    def said(self) -> str:
        return self._host.said(f"{self._name}.txt")

    def games(self) -> list[LoggedGame]:
        log = self._host.folder / self._name / "games.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return list(map(json.loads, lines))

    def wait_for(self, what: str, holds: Callable[[list[LoggedGame]], object]) -> None:
        """`holds` is asked about the games that are stored from now on."""
        before = len(self.games())
        if not _until(lambda: holds(self.games()[before:]), lambda: self._run.poll() is None):
            raise SystemExit(f"{self.file} never came to this: {what}\n{self.said[-3000:]}")

    def wait_for_games_by(self, *workers: Host) -> None:
        names = {each.name for each in workers}
        self.wait_for(
            f"games by {', '.join(sorted(names))}",
            lambda games: names <= {game["worker"] for game in games},
        )

    def finish(self, findings: Findings, excused: Sequence[LoggedGame] = ()) -> list[LoggedGame]:
        status, games = self._run.wait(_PATIENCE), self.games()
        findings.expect(status == 0, f"{self.file} exited with {status}:\n{self.said[-3000:]}")
        findings.expect("Traceback" not in self.said, f"{self.file} printed:\n{self.said[-3000:]}")
        stored = sorted(game["id"] for game in games)
        findings.expect(stored == sorted(self._due), f"{self.file}: not every game is stored once")
        for game in games:
            is_fair = game["reason"] == "rules" or game in excused
            findings.expect(is_fair, f"game {game['id']}: {game['detail']}")
        log = f"{self._name}-verify.txt"
        status = self._host.start(log, *ARENA, "verify", self._name).wait()
        findings.expect(status == 0, self._host.said(log))
        return games


def on_a_cluster(home: Host, scheduler: Host, workers: Sequence[Host], short: bool) -> Findings:
    address = f"tcp://{scheduler.address}:8786"
    for host in (scheduler, *workers):
        role = ["worker", address, "--name", host.name, "--nthreads", "1", "--no-nanny"]
        role += ["--preload", "arena.workers.dask.task"]  # or a slow one could miss a short event
        role = ["scheduler"] if host is scheduler else role
        host.start("dask.txt", *_DASK, *role, "--host", host.address, "--no-dashboard")
    if not _until(lambda: all("Registered to" in each.said("dask.txt") for each in workers)):
        raise SystemExit(f"the workers did not all join:\n{scheduler.said('dask.txt')[-3000:]}")
    keys = f'time = "60+1"\ntransport = "pipe"\nreference_speed = {measure_speed(4):.1f}\n'
    for name in "ab":
        (source := home.folder / name).mkdir()
        shutil.copy(_BOT, source / f"{name}.py")
        manifest = f'build = "cp {name}.py bot.py"\ncommand = "python3 bot.py"\n'
        (source / "bot.toml").write_text(manifest)
        keys += f'[[bots]]\nname = "{name}"\nsource = "{name}"\n'
    event = Event(home, "cluster", "ab", 80 if short else 170, keys)
    delayed, cut, killed, spare = workers
    delayed.delay = _DELAY
    event.start("--cluster", address)
    event.wait_for_games_by(*workers)
    killed.kill()
    cut.cut(_LONG_CUT)
    event.wait_for_games_by(cut, delayed)
    if not short:
        for host, seconds in ((delayed, 3), (spare, 8), (scheduler, _LONG_CUT)):
            host.cut(seconds)
            event.wait_for_games_by(delayed, cut, spare)
        spare.cut(45)
        event.wait_for("its last games", lambda _: event.games()[330:])
        delayed.kill()  # so the run ends while it still takes that worker for alive

    findings = Findings()
    games = event.finish(findings)
    terms = Counter((game["pair"], game["worker"], game["clock_factor"]) for game in games)
    split = len({pair for (pair, _, _), count in terms.items() if count == 1})
    factors = {(game["worker"], game["clock_factor"]) for game in games}
    findings.expect(len(factors) == len(workers), f"the clock factors were {sorted(factors)}")
    findings.expect(f"Worker {killed.name} has left" in event.said, "the dead host was not missed")
    for host in workers:
        sent = event.said.count(f"Sending 2 sources to {host.name}")
        built = len(list(host.folder.glob("cache/sources/*/bot.py")))
        words = f"{host.name} was sent the sources {sent} times, and has {built} builds"
        findings.expect((sent, built) == (1, 2), words)
    findings.summary = (
        f"cluster: {len(games)} games; {event.said.count(' is void ')} were void and played "
        f"again; {split} pairs were split between workers"
    )
    return findings


def with_a_remote_bot(home: Host, visitor: Host, cuts: Sequence[float]) -> Findings:
    keys = f'time = "{_CLOCK}+0.2"\nconcurrency = 1\nlisten = "{home.address}:7337"\n'
    keys += 'tls_cert = "arena-cert.pem"\ntls_key = "arena-key.pem"\n'
    keys += '[[bots]]\nname = "visitor"\nremote = true\n[[bots]]\nname = "local"\n'
    keys += f'transport = "pipe"\ncommand = {json.dumps([sys.executable, str(_BOT)])}\n'
    event = Event(home, "remote", ["visitor", "local"], len(cuts) + 1, keys)
    home.run(*ARENA, "certificate", home.address)
    token = home.run(
        "sh", "-c", '"$@" 2>/dev/null', "-", *ARENA, "token", "add", event.file, "visitor"
    )
    shutil.copy(home.folder / "arena-cert.pem", visitor.folder)
    env = {"ARENA_ADDRESS": f"{home.address}:7337", "ARENA_TOKEN": token.strip()}
    visitor.delay = _DELAY
    event.start()
    bot = visitor.start("bot.txt", sys.executable, _BOT, env=env | {"ARENA_CA": "arena-cert.pem"})
    findings, costs, excused = Findings(), [], list[LoggedGame]()
    event.wait_for("a first game", bool)
    for seconds in cuts:
        before = len(event.games())
        time.sleep(0.5)  # into the next game
        visitor.cut(seconds)
        event.wait_for("a game after the cut", bool)
        since = event.games()[before:]
        if seconds > _CLOCK:  # the one thing that a cut may cost
            lost = [game for game in since if game["reason"] == "time"]
            excused += lost[:1]
            costs.append(f"{seconds} s cost {counted(len(lost), 'game')}")
        else:
            longest = max(move["elapsed_ms"] for game in since for move in game["moves"]) / 1000
            costs.append(f"{seconds} s cost {longest:.1f} s")
    games = event.finish(findings, excused)
    findings.expect(bot.wait(_PATIENCE) == 0, f"the remote bot said: {visitor.said('bot.txt')}")
    findings.summary = f"remote: {len(games)} games; a cut of {', of '.join(costs)}"
    return findings


def _until(holds: Callable[[], object], may_yet: Callable[[], bool] = lambda: True) -> bool:
    deadline = time.monotonic() + _PATIENCE
    while may_yet() and time.monotonic() < deadline and not holds():
        time.sleep(0.1)
    return bool(holds())


def trial(folder: Path, short: bool) -> list[Findings]:
    network = Network(folder)
    with ThreadPoolExecutor() as threads:
        try:
            home, scheduler, visitor = map(network.add, ("coordinator", "scheduler", "visitor"))
            workers = [network.add(name) for name in ("delayed", "cut", "killed", "spare")]
            for host in network.hosts:
                if (seen := host.run("ls", folder).split()) != [host.name]:
                    raise SystemExit(f"{host.name} sees the folders {seen}")
            cuts = [_LONG_CUT] if short else [3, 8, _LONG_CUT, 20, 30, 45, _CLOCK + 15]
            remote = threads.submit(with_a_remote_bot, home, visitor, cuts)
            return [on_a_cluster(home, scheduler, workers, short), remote.result()]
        finally:
            network.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="one of each fault, in a minute")
    parser.add_argument("--keep", type=Path, help="a new folder, in which to leave the hosts' own")
    given = parser.parse_args()
    isolate()
    with tempfile.TemporaryDirectory() as name:
        folder = (given.keep or Path(name)).resolve()
        folder.mkdir(exist_ok=True)
        found = trial(folder, given.short)
    for findings in found:
        print(findings.summary, *findings.problems, sep="\n")
    sys.exit(any(findings.problems for findings in found))


if __name__ == "__main__":
    main()
