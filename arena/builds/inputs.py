"""What goes into a build besides its source: the environment, the tools and outside files."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from arena.builds.hashes import hash_of
from referee.bots.launch import Program

_OF_THE_SESSION = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|DISPLAY|WINDOWID|STY|PS[0-4]|INVOCATION_ID|JOURNAL_STREAM"
    r"|(ARENA|SSH|GPG|XDG|DBUS|TERM|COLORTERM|TMUX|WSL|WT|VSCODE|SYSTEMD|PYTEST|DASK)(_.*)?"
    r"|(GITHUB|RUNNER|ACTIONS|CI)_.*|.*(TOKEN|SECRET|PASSWORD|_KEY)"
)
"""Variables that differ from one terminal or CI job to the next, and say nothing of a build."""
_OF_A_TOOLCHAIN = re.compile(
    r"CC|CXX|LD|AR|\w*FLAGS|CPATH|LIBRARY_PATH|\w+_INCLUDE_PATH|RUSTC\w*|RUSTUP_TOOLCHAIN|NODE_ENV"
    r"|(CARGO_(BUILD|PROFILE|TARGET)|CMAKE|CGO)_\w+|GO(OS|ARCH|AMD64|EXPERIMENT|TOOLCHAIN)|JAVA_HOME"
)
_EVERYDAY = re.compile(r"PATH|HOME|USER|LOGNAME|SHELL|HOSTNAME|TMPDIR|TZ|LANG|LC_\w+|CI")
"""Variables that most sources mention somewhere, without being built differently for them."""
_TOOLS = (
    *("cc", "c++", "gcc", "g++", "clang", "clang++", "ld", "make", "cmake", "ninja"),
    *("rustc", "cargo", "go", "javac", "mvn", "gradle", "node", "tsc", "python3", "zig", "dotnet"),
)
_MAX_WORDS = 500


def named_variables(command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """The variables that a toolchain reads or that the command mentions."""
    words = set(re.findall(r"\w+", " ".join(command)))
    return sorted(
        name
        for name in env
        if _OF_A_TOOLCHAIN.fullmatch(name) or (name in words and _may_be_an_option(name, command))
    )


def mentioned_variables(folder: Path, env: Mapping[str, str]) -> list[str]:
    """The variables that a file of the source reads, as a Makefile does with $(NAME)."""
    names = "|".join(name for name in env if name.isidentifier() and _may_be_an_option(name, ()))
    reading = rf"""(\$[({{]?|ENV\{{|ifn?def +|env\.|(env|var|environ)[!.a-z]*[([]["'])({names})\b"""
    prose = ["--exclude=README*", "--exclude=*.md", "--exclude=*.rst", "--exclude-dir=.git"]
    found = subprocess.run(["grep", "-rIohE", *prose, "-e", reading, folder], capture_output=True)
    return sorted({*re.findall(rf"(?m)\b({names})$", os.fsdecode(found.stdout))} - {""})


def build_inputs(program: Program) -> dict[str, str]:
    """A hash for each variable's name, and for each path of a tool or an outside file."""
    command, env = program.command, program.env
    if not command:
        return {}
    variables = {name: text for name, text in env.items() if _is_input(name, command)}
    # What the command writes to is no input.
    text = re.sub(r">+\s*\S+", " ", " ".join(command))
    text = " ".join([text, *(env[name] for name in named_variables(command, env))])
    words = re.findall(r"[^\s\"'=;&|<>()]+", text)[:_MAX_WORDS]
    if program.sandbox:  # it may name a file that it cannot read, and that changes all the time
        words = [word for word in words if "/" not in word]
    return {name: hash_of(value) for name, value in (variables | dict(_files(words, env))).items()}


def _is_input(name: str, command: Sequence[str]) -> bool:
    is_expanded = re.search(rf"\$[{{(]?{re.escape(name)}\b", " ".join(command))
    return not _OF_THE_SESSION.fullmatch(name) or bool(is_expanded and not name.endswith("PWD"))


def _may_be_an_option(name: str, command: Sequence[str]) -> bool:
    return _is_input(name, command) and not _EVERYDAY.fullmatch(name)


def _files(words: Iterable[str], env: Mapping[str, str]) -> Iterator[tuple[str, object]]:
    """Every program of a name on the PATH counts, since the first may only call the next."""
    folders = [each for each in os.get_exec_path(env) if os.path.isabs(each)]
    rustup = Path(env.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup"))
    # rustup's own programs stay the same whichever compiler they choose.
    paths = [*map(str, (rustup / "settings.toml", *rustup.glob("toolchains/*/bin/rustc")))]
    for word in map(os.path.expanduser, dict.fromkeys([*_TOOLS, *words])):
        if os.path.isabs(word):
            paths.append(word)
        elif "/" not in word:
            paths += [os.path.join(folder, word) for folder in folders]
    for path in filter(os.path.isfile, paths):
        with suppress(OSError):
            status = os.stat(path)
            if not path.startswith(("/proc/", "/sys/")):
                yield path, (os.path.realpath(path), status.st_size, status.st_mtime_ns)
