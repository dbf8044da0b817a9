"""Runs the command in a new process that is forked with its modules loaded.

Loading them is most of a short command's time. A test that gives `env`, or anything else that
Python reads as it starts, gets an ordinary start, as do the manual's commands and `running`.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "arena.cli", "arena.api", "arena.tools.verify"])


def _read_at_start():
    return {k: v for k, v in os.environ.items() if k.startswith(("PYTHON", "LANG", "LC_"))}


_USUAL = _read_at_start()


def suits(options):
    return options.keys() <= {"cwd"} and _read_at_start() == _USUAL


def run(words, cwd=None):
    with _output() as out, _output() as err:
        given = words, os.path.abspath(cwd or "."), dict(os.environ), out.name, err.name
        process = _CONTEXT.Process(target=_main, args=given)
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        return subprocess.CompletedProcess(words, process.exitcode, out.read(), err.read())


def _main(words, cwd, env, *outputs):
    from arena.cli import main

    for descriptor, path in enumerate([os.devnull, *outputs]):
        with open(path, "ab" if descriptor else "rb") as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[:] = ["arena", *words]
    main()


def _output():
    return tempfile.NamedTemporaryFile("r", encoding="utf-8")
