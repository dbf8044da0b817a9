"""A match's document in words: for the terminal, as Markdown, and as JUnit XML."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from arena.stats.match import MAX_REPEATS
from arena.text import counted, printable, printable_lines

Document = Mapping[str, Any]


def exit_status(document: Document) -> int:
    if document["verdict"] is None:
        return 3 if document["stopped_by"] == "max_time" else 0
    return {"pass": 0, "fail": 1, "inconclusive": 3}[document["verdict"]]


def lines(document: Document) -> list[str]:
    """The verdict, if there is one, comes first."""
    said = [_verdict(document), _strength(document)]
    pairs = " ".join(
        map("{}={}".format, ("LL", "LD", "DD/WL", "WD", "WW"), document["pentanomial"])
    )
    said.append(f"Pairs: {pairs}")
    if sprt := document["sprt"]:
        said.append(
            f"LLR {document['llr']:.2f}; it fails below {sprt['lower']:.2f} and passes above "
            f"{sprt['upper']:.2f} ({sprt['model']} Elo {sprt['elo0']:g} against {sprt['elo1']:g})"
        )
    said += [f"{name} is commit {commit}" for name, commit in document.get("commits", {}).items()]
    said += [f"Warning: {warning}" for warning in document["warnings"]]
    return [printable(line) for line in said if line]


def progress_line(document: Document) -> str:
    text = f"Elo {document['elo']:+.0f} ({document['elo_low']:+.0f} to {document['elo_high']:+.0f})"
    if verb := _sweep(document):
        text = f"{verb} every game"
    if sprt := document["sprt"]:
        text += f", LLR {document['llr']:+.2f} ({sprt['lower']:+.2f}, {sprt['upper']:+.2f})"
    return f"{counted(document['games'] // 2, 'pair')}: {text}"


def markdown(title: str, said: list[str]) -> str:
    first, *rest = map(_markdown_text, said)
    return f"### {_markdown_text(title)}\n\n**{first}**\n\n" + "".join(
        f"- {line}\n" for line in rest
    )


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


def _verdict(document: Document) -> str:
    new, base = document.get("new", "NEW"), document.get("base", "BASE")
    sprt, verdict, stopped_by = document["sprt"], document["verdict"], document.get("stopped_by")
    if stopped_by == "faults":
        games = counted(document["faults"]["new"], "game")
        return f"FAIL: {new} forfeited {games}, more than allowed."
    if verdict in ("pass", "fail"):
        # All that the test shows: it rules one hypothesis out, and does not prove the other.
        side = f"above {sprt['elo0']:g}" if verdict == "pass" else f"below {sprt['elo1']:g}"
        return f"{verdict.upper()}: the test puts {new} {side} Elo against {base}."
    why = {
        "repeats": f"{MAX_REPEATS} pairs in a row repeated earlier games",
        "max_time": "the time ran out",
        "pairs": "the cap on pairs was reached",
    }.get(stopped_by or "", "the test needs more games")
    return f"INCONCLUSIVE: {why}." if verdict or stopped_by == "max_time" else ""


def _sweep(document: Document) -> str | None:
    games, counts = document["games"], document["pentanomial"]
    return {2 * counts[0]: "lost", 2 * counts[4]: "won"}.get(games) if games else None


def _strength(document: Document) -> str:
    new, base = document.get("new", "NEW"), document.get("base", "BASE")
    if not (games := document["games"]):
        return f"{new} and {base} have finished no pair."
    if verb := _sweep(document):
        return f"{new} {verb} all {games:,} games against {base}, which puts no number on the gap."
    low, high, los = document["elo_low"], document["elo_high"], document["los"]
    chance = "over 99.9%" if los > 0.999 else "under 0.1%" if los < 0.001 else f"{los:.1%}"
    return (
        f"{new} scored {document['elo']:+.1f} Elo against {base} over {games:,} games "
        f"(95% interval {low:+.1f} to {high:+.1f}; likelihood of superiority {chance})."
    )


def _markdown_text(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]|~#$@])", r"\\\1", printable(text.strip()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
