"""An event from flags or from Python's arguments, by the same checks as an event file."""

import json
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from arena.config.event import COMPARISON, MATCH, Event
from arena.config.load import build_event
from arena.config.schema import SPRT_PAIRS
from arena.config.tables import Mistakes
from arena.errors import BadInput
from arena.stats.match import MatchTerms
from arena.stats.pentanomial import Sprt

Command = str | os.PathLike[str] | Sequence[str]

_GIT = "git:"
_PAIRS_WITHOUT_A_TEST = 100
_SAME_GAMES = 20
_SAME_NODES = 1000
_BOT_KEYS = {
    "params": "--{}param",
    "name": "--{}name",
    "time": "--{}time",
    "nodes": "--{}nodes",
    "transport": "--{}transport",
    "sandbox_read": "--sandbox-read",
    "git.repo": "--repo",
    "git.build": "--build",
    "git.build_timeout": "--build-timeout",
}


class Playing(TypedDict, total=False):
    """How games are played: the arguments that a match, a tuning and self-play have in common."""

    game: str | None
    options: Mapping[str, object] | None
    param: Mapping[str, object] | None
    time: str | None
    margin_ms: int | None
    nodes: int | None
    depth: int | None
    watchdog: float | None
    opening_moves: int | None
    openings: str | os.PathLike[str] | None
    shuffle_openings: bool
    skip_openings: int | None
    opening_plies: int | None
    resign: Sequence[float] | None
    resign_one_sided: bool
    draw: Sequence[float] | None
    max_moves: int | None
    transport: str | None
    concurrency: int | None
    cores: int | None
    pin: bool
    reference_speed: float | None
    seed: int | None
    chance_seed: int | str | None
    repo: str | os.PathLike[str] | None
    build: str | None
    build_timeout: float | None
    run: str | None
    from_file: Mapping[str, Path]
    """The arguments that a project's file gave, each with the path of that file."""


class Side(NamedTuple):
    """One bot, with whatever is for it alone."""

    command: Command
    name: str | None = None
    param: Mapping[str, object] | None = None
    time: str | None = None
    nodes: int | None = None
    transport: str | None = None


def between(new: Side, base: Side, keys: Mapping[str, Any], playing: Playing) -> Event:
    """An event of two versions. `keys` are more of an event file's."""
    names = match_names(new.command, base.command, new.name, base.name)
    sides = {"NEW": new._replace(name=names[0]), "BASE": base._replace(name=names[1])}
    return _event_of(sides, keys, playing)


def match_between(
    new: Side,
    base: Side,
    playing: Playing,
    name: str | None,
    test: Sprt | None,
    pairs: int | None,
    max_faults: int | None = None,
) -> Event:
    """The event of `arena match`."""
    if pairs is None:
        pairs = SPRT_PAIRS if test else _PAIRS_WITHOUT_A_TEST
    event = between(new, base, {"name": MATCH if name is None else name, "pairs": pairs}, playing)
    return replace(event, match=MatchTerms(event.names[0], event.names[1], test, max_faults))


def comparison_between(
    new: Side,
    base: Side,
    playing: Playing,
    name: str | None,
    games: int | None,
    max_slowdown: float | None,
) -> Event:
    """The event of `arena match --expect-same`."""
    if games is not None and games < 1:
        raise BadInput(f"--pairs: must be at least 1, not {games}")
    playing = playing.copy()
    if not any(playing.get(key) for key in ("time", "nodes", "depth")):
        is_gtp = "gtp" in f"{playing.get('transport')} {new.transport} {base.transport}".lower()
        playing["time"], playing["nodes"] = "none", None if is_gtp else _SAME_NODES
    if playing.get("seed") is None:
        playing["seed"] = 1
    keys = {"name": COMPARISON if name is None else name, "format": "selfplay"}
    gate = {"expect_same": True, "games": games or _SAME_GAMES, "max_slowdown": max_slowdown}
    return between(new, base, keys | gate, playing)


def against_itself(bot: Command, keys: Mapping[str, Any], playing: Playing) -> Event:
    return _event_of({"BOT": Side(bot, _name(bot))}, keys, playing)


def among_commits(commits: Mapping[str, str], keys: Mapping[str, Any], playing: Playing) -> Event:
    """An event of these commits, each under its bot's name."""
    sides = {name: Side(_GIT + commit, name) for name, commit in commits.items()}
    return _event_of(sides, keys, playing)


def _event_of(sides: Mapping[str, Side], keys: Mapping[str, Any], playing: Playing) -> Event:
    for unknown in playing.keys() - Playing.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown!r}")
    given = {key: value for key, value in playing.items() if value is not None}
    rest: dict[str, Any] = {"game": "quadrex", "repo": ".", **given}
    from_file = rest.pop("from_file", {})
    resign, draw, max_moves, params, run = (
        rest.pop(key, None) for key in ("resign", "draw", "max_moves", "param", "run")
    )
    git = {key: rest.pop(key, None) for key in ("repo", "build", "build_timeout")}
    one_sided = {"one_sided": True} if rest.pop("resign_one_sided", False) else {}
    if one_sided and not resign:
        raise BadInput("--resign-one-sided needs --resign SCORE,MOVES")
    rest["adjudicate"] = {
        "resign": resign and dict(zip(("score", "moves"), resign, strict=False)) | one_sided,
        "draw": draw and dict(zip(("score", "moves", "after"), draw, strict=False)),
        "max_moves": max_moves,
    }
    tables = [_table(side, params or {}, rest.get("time")) for side in sides.values()]
    _take_from_git(tables, run, git)
    for_git = {key for key in ("run", *git) if given.get(key, ".") != "."} - from_file.keys()
    if for_git and not any("git" in table for table in tables):
        raise BadInput("--repo, --build, --build-timeout and --run are for bots written as git:REF")
    return event_from({**keys, **rest}, *zip(sides, tables, strict=True), from_file=from_file)


def _table(side: Side, params: Mapping[str, object], shared_time: str | None) -> dict[str, Any]:
    table = {
        "name": side.name,
        "command": _command_line(side.command),
        "params": {**params, **(side.param or {})},
        "time": "none" if side.nodes and not (side.time or shared_time) else side.time,
        "nodes": side.nodes,
        "transport": side.transport,
    }
    return {key: value for key, value in table.items() if value is not None}


def event_from_keys(keys: Mapping[str, Any], spell: Callable[[str], str] = str) -> Event:
    """Keys that are None are left out. `spell` gives the user's word for a key."""
    given = {"name": "Event"} | {key: value for key, value in keys.items() if value is not None}
    try:
        document = json.loads(json.dumps(given, default=_plain))
    except (TypeError, ValueError) as error:
        raise BadInput(f"an event holds only texts, numbers, lists and dicts: {error}") from None
    mistakes: Mistakes = []
    event = build_event(document, Path("-"), mistakes)
    if event is None:
        raise BadInput("\n".join(dict.fromkeys(f"{spell(k)}: {words}" for k, words in mistakes)))
    # The keys are stored, for `arena debug`, unless they may hold a secret.
    document.pop("chance_seed", None)
    has_env = any(entrant.player.program.env for entrant in event.entrants)
    return event if has_env else replace(event, flags=document)


def event_from(
    keys: Mapping[str, Any],
    *bots: tuple[str, Mapping[str, Any]],
    from_file: Mapping[str, Path] | None = None,
) -> Event:
    """An event from flags. Each bot comes with the word by which the user gave it."""
    document = {**keys, "bots": [table for _, table in bots]}
    if (keys.get("nodes") or keys.get("depth")) and keys.get("time") is None:
        document["time"] = "none"  # a clock could only make the games depend on the machine

    def spell(key: str) -> str:
        flag = _flag(key, bots)
        argument = "options" if flag == "--option" else flag.removeprefix("--").replace("-", "_")
        return f"{from_file[argument]}: {argument}" if from_file and argument in from_file else flag

    return event_from_keys(document, spell)


def match_names(
    new: Command, base: Command, new_name: str | None, base_name: str | None
) -> list[str]:
    names = [new_name or _name(new), base_name or _name(base)]
    return [f"{names[0]} (new)", f"{names[1]} (base)"] if names[0] == names[1] else names


def _take_from_git(
    tables: Sequence[dict[str, Any]], run: str | None, git: Mapping[str, object]
) -> None:
    """`run` and `git` are for the bots that are written as git:REF."""
    git = {key: value for key, value in git.items() if value is not None}
    for table in tables:
        if (command := table["command"]).startswith(_GIT):
            if command.strip() == _GIT:
                raise BadInput(
                    "git: needs a REF; `git stash create` prints none without changes. "
                    "For work that is not committed, write git:."
                )
            del table["command"]  # without `run`, it is left to the commit's bot.toml
            table |= {"command": run} if run else {}
            table["git"] = {**git, "ref": _name_and_ref(command)[1]}


def sprt_of(bounds: Sequence[float] | None, alpha: float, beta: float, model: str) -> Sprt | None:
    if bounds is None:
        return None
    try:
        elo0, elo1 = map(float, bounds)
        return Sprt(elo0, elo1, alpha, beta, model.lower())
    except (TypeError, ValueError) as error:
        raise BadInput(f"--sprt: {error}") from None


def seconds(given: float | str | None) -> float | None:
    if given is None or (not isinstance(given, str) and given > 0):
        return given
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([smh]?)", str(given).strip().lower())
    if not found or not float(found[1]):
        raise BadInput(f"--max-time must be seconds, or a time such as 20m or 2h, not {given!r}")
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)


def default_out(event_file: Path) -> Path:
    return event_file.parent / f"{event_file.stem}-results"


def _plain(value: Any) -> object:
    """NumPy's numbers, paths and any mapping, as an event file would have them."""
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


def _command_line(command: Command) -> str:
    if isinstance(command, os.PathLike):  # a bare name would be looked for on the PATH
        return shlex.quote(os.path.join(".", command))
    return command if isinstance(command, str) else shlex.join(map(str, command))


def _name(command: Command) -> str:
    name = _command_line(command)
    name = (_name_and_ref(name)[0] if name.startswith(_GIT) else name).strip()
    return name if len(name) <= 90 else f"...{name[-87:]}"


def _name_and_ref(word: str) -> tuple[str, str]:
    """git:NAME=COMMIT is that commit under that name, which is how a test outlives its ref."""
    ref = word.removeprefix(_GIT)
    if ref == ".":
        return "working tree", ref
    found = re.fullmatch(r"(.+)=([0-9a-f]{7,64})", ref)
    return (found[1], found[2]) if found else (ref, ref)


def _flag(key: str, bots: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    key = key.removeprefix("adjudicate.")
    if found := re.match(r"bots\[(\d+)\]\.(.*)", key):
        (word, table), key = bots[int(found[1]) - 1], found[2]
        side = f"{word.lower()}-" if word in ("NEW", "BASE") and key in table else ""
        return _BOT_KEYS[key].format(side) if key in _BOT_KEYS else word
    return "--" + {"options": "option", "startup_timeout": "timeout"}.get(
        key, key.partition(".")[0].replace("_", "-")
    )
