"""Keeps apart the different programs that have played under one name."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from arena.model.program_marks import marks_in

_SHOWN = 8


class Seat(NamedTuple):
    name: str
    mark: str
    """The start of its program's hash, or in an older log of its commit. Empty if neither."""


class Programs:
    def __init__(self) -> None:
        self._commits = defaultdict[str, dict[str, str]](dict)
        """For each name, the commit of each of its marks, or else an empty text."""

    def seat(self, name: str, fields: Mapping[str, Any], seat: int) -> Seat:
        mark = marks_in(fields.get("programs"))[seat]
        commit = marks_in(fields.get("commits"))[seat]
        if mark := mark or commit:
            self._commits[name][mark] = commit or self._commits[name].get(mark, "")
        return Seat(name, mark)

    def names(self) -> dict[Seat, str]:
        """What to call each program whose name is shared."""
        found = {}
        for name, commits in self._commits.items():
            programs = {mark: self._same_as(mark, commits) for mark in commits}
            labels = [commits[mark][:_SHOWN] for mark in {*programs.values()}]
            for mark, program in programs.items() if len(labels) > 1 else ():
                commit = commits[program][:_SHOWN]
                label = commit if commit and labels.count(commit) == 1 else program[:_SHOWN]
                found[Seat(name, mark)] = f"{name} ({label})"
        return found

    @staticmethod
    def _same_as(mark: str, commits: Mapping[str, str]) -> str:
        """A game that has only a commit belongs with that commit's program, if there is one."""
        builds = [each for each, commit in commits.items() if commit == mark != each]
        return builds[0] if len(builds) == 1 else mark
