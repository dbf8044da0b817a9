"""The starter projects in `sample_bots/`, as files to copy. They are data here, never imported."""

import json
import os
import shlex
import shutil
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from arena.errors import BadInput
from referee.games.interface import suggest

LANGUAGES = {
    "python": "Python",
    "cpp": "C++",
    "go": "Go",
    "java": "Java",
    "rust": "Rust",
    "typescript": "TypeScript",
}
# Named one by one, so that what a build leaves in a checkout is never copied.
_COMMON = ("README.md", "bot.toml", "event.toml", ".gitignore")
_FILES = {
    "python": ("bot.py",),
    "go": (
        "main.go",
        "go.mod",
        "go.sum",
        "buf.gen.yaml",
        "proto/referee.proto",
        "refereepb/referee.pb.go",
        "refereepb/referee_grpc.pb.go",
    ),
    "rust": ("src/main.rs", "Cargo.toml", "build.rs", "proto/referee.proto"),
    "typescript": ("src/bot.ts", "package.json", "tsconfig.json", "proto/referee.proto"),
    "java": ("src/main/java/bot/Bot.java", "pom.xml", "src/main/proto/referee.proto"),
    "cpp": ("bot.cpp", "CMakeLists.txt", ".clang-format"),
}
_GAME = ("race.py", "test_race.py")
# Other names that are too far from ours for a guess by spelling.
_MEANT = {
    "c++": "cpp",
    "cxx": "cpp",
    "golang": "go",
    "javascript": "typescript",
    "js": "typescript",
    "node": "typescript",
    "py": "python",
    "rs": "rust",
    "ts": "typescript",
}


def protocol() -> str:
    """The text of the .proto file."""
    return (_package("referee") / "v1/referee.proto").read_text(encoding="utf-8")


def write_starter(language: str, folder: Path, for_this_machine: bool = True) -> None:
    """Writes a whole project, or nothing. The folder may exist, but no file is overwritten."""
    _write(starter_files(language.lower(), for_this_machine), folder)


def write_game(folder: Path) -> None:
    """Writes the example of a game file, with its tests. No file is overwritten."""
    source = _package("sample_bots") / "game"
    _write({name: (source / name).read_text(encoding="utf-8") for name in _GAME}, folder)


def _write(project: dict[str, str], folder: Path) -> None:
    files = {folder / name: text for name, text in project.items()}
    folders = sorted({parent for path in files for parent in path.parents})
    for parent in folders:
        if os.path.lexists(parent) and not parent.is_dir():
            raise BadInput(f"{parent} is not a folder; name another folder")
    if taken := [str(path.relative_to(folder)) for path in files if os.path.lexists(path)]:
        raise BadInput(f"{folder} has {', '.join(taken)} already; name another folder")
    written = []
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "x", encoding="utf-8") as file:
                written.append(path)
                file.write(text)
    except OSError:
        for path in written:  # or the next try would be refused
            with suppress(OSError):
                path.unlink()
        raise


def starter_files(language: str, for_this_machine: bool) -> dict[str, str]:
    """The text of each file, by its path. Raises BadInput."""
    if language not in _FILES:
        advice = suggest(_MEANT.get(language, language), _FILES)
        raise BadInput(f"there is no starter for {language[:60]!r}; {advice}")
    source = _package("sample_bots") / language
    files = {
        name: (source / name).read_text(encoding="utf-8") for name in _COMMON + _FILES[language]
    }
    if language == "python" and for_this_machine and not _python3_is_ours():
        # As under pipx: only the arena's own Python is sure to have the SDK.
        in_toml = json.dumps(sys.executable, ensure_ascii=False)
        files["event.toml"] = files["event.toml"].replace('"python3"', in_toml)
        files["README.md"] = files["README.md"].replace(
            '"python3 bot.py"', shlex.quote(shlex.join([sys.executable, "bot.py"]))
        )
    return files


def _python3_is_ours() -> bool:
    # By folder, since every virtual environment's Python is a link to the same program.
    found = shutil.which("python3")
    return found is not None and Path(found).parent == Path(sys.executable).parent


def _package(name: str) -> Path:
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent
