"""A match's result: for the terminal, as Markdown, and as JUnit XML."""

import shlex
from pathlib import Path
from xml.etree import ElementTree

from arena.reports.blocks import Line, Section, as_markdown
from arena.reports.wording import PLAIN
from arena.stats.match import Fall, MatchResult, Params
from arena.text import printable, printable_lines

_INDENT = "    "
"""It begins each line that is a command."""


def exit_status(match: MatchResult) -> int:
    if match.verdict is None:
        return 3 if match.stopped_by == "max_time" else 0
    return {"pass": 0, "fail": 1, "inconclusive": 3}[match.verdict]


def lines(match: MatchResult, folder: Path | None = None) -> list[str]:
    """The verdict, if there is one, comes first. `folder` is where the games can be seen."""
    said = [PLAIN.verdict(match), PLAIN.strength(match)]
    pairs = " ".join(map("{}={}".format, ("LL", "LD", "DD/WL", "WD", "WW"), match.pentanomial))
    said.append(f"Pairs: {pairs}")
    if sprt := match.sprt:
        said.append(
            f"LLR {match.llr:z.2f}; it fails below {sprt.lower:.2f} and passes above "
            f"{sprt.upper:.2f} ({sprt.model} Elo {sprt.elo0:zg} against {sprt.elo1:zg})"
        )
    for seat, own in match.seats.items() if match.games else ():
        record = f"won {own['wins']:,}, drew {own['draws']:,} and lost {own['losses']:,}"
        said.append(f"In the {seat} seat, {match.new} {record}.")
    said += [f"{name} is commit {commit}" for name, commit in match.commits.items()]
    said += differences(match.params)
    said += [f"Warning: {warning}" for warning in match.warnings]
    if match.losses:
        said.append(f"The losses in which the score of {match.new} fell furthest:")
    for fall in match.losses:
        said += [PLAIN.fall(fall), _INDENT + command_to_show(fall, folder) if folder else ""]
    return [printable(line) for line in said if line]


def command_to_show(fall: Fall, folder: Path) -> str:
    return shlex.join(["arena", "show", str(folder), fall.game, "--move", str(fall.move)])


def differences(params: Params) -> list[str]:
    """`params` has only the parameters that differ between the bots."""
    keys = sorted({key for own in params.values() for key in own})
    return [
        f"{name} has " + ", ".join(f"{k}={own[k]}" if k in own else f"{k} unset" for k in keys)
        for name, own in params.items()
    ]


def section(said: list[str]) -> Section:
    rest = (Line(each, "command" if each.startswith(_INDENT) else "item") for each in said[1:])
    return [Line(said[0], "sentence"), *rest]


def markdown(title: str, said: list[str]) -> str:
    return as_markdown([[Line(title, "title")], section(said)])


def junit(title: str, said: list[str], status: int) -> str:
    """One test case: a fail is a failure, an inconclusive test is skipped, no run is an error."""
    kind = {0: None, 1: "failure", 3: "skipped"}.get(status, "error")
    totals = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    counts = {"tests": "1", **{total: str(int(kind == name)) for total, name in totals.items()}}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="arena match")
    case = ElementTree.SubElement(suite, "testcase", classname="arena.match", name=printable(title))
    text = printable_lines("\n".join(said))
    if kind:
        ElementTree.SubElement(case, kind, message=printable(said[0])).text = text
    ElementTree.SubElement(case, "system-out").text = text
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
