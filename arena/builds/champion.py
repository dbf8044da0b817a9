"""The champion's source, which comes with the arena, and the command that compiles it."""

import os
import platform
from pathlib import Path

from arena.builds.contents import BadSource
from arena.config.samples import PROGRAM, compiler
from referee.bots.launch import Program

_FOLDER = Path(__file__).parents[2] / "sample_bots" / "champion"
_PASSED_ON = ("HOME", "LD_LIBRARY_PATH", "SDKROOT", "DEVELOPER_DIR")
"""The rest of the environment is left out, so that one build serves every terminal."""


def source_files() -> dict[str, str]:
    """The text of each file that goes into the program, by its path within the source."""
    paths = [_FOLDER / "main.cpp", *_FOLDER.rglob("*.hpp"), *_FOLDER.rglob("*.inc")]
    names = sorted(path.relative_to(_FOLDER).as_posix() for path in paths)
    return {name: (_FOLDER / name).read_text() for name in names if not name.startswith("tools/")}


def builder(version: str) -> Program:
    """The program reports `version` in its hello, by which events know it. Raises BadSource."""
    if not (command := compiler()):
        chosen = os.environ.get("CXX")
        remedy = f"CXX is {chosen!r}. Correct or unset CXX, or install" if chosen else "Install"
        raise BadSource(
            f"needs a C++ compiler, and none was found. {remedy} one with `apt install g++`, "
            "`dnf install gcc-c++` or, on macOS, `xcode-select --install`. "
            "sample:level1, sample:level2 and sample:search need none."
        )
    # Fused multiplications round differently, and would change the moves from machine to machine.
    flags = ["-std=c++17", "-O2", "-ffp-contract=off", f'-DVERSION="{version[:16]}"']
    if platform.machine() == "x86_64":
        flags.append("-mpopcnt")
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    env["PATH"] = os.pathsep.join([os.path.dirname(command[0]), os.defpath])
    return Program((*command, *flags, "main.cpp", "-o", PROGRAM), "", env=env)
