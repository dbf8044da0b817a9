"""What a check found, in words for the bot's author."""

from arena.text import last_lines, printable, printable_lines
from arena.tools.check import BuildFailure, Finding


def describe(finding: Finding) -> str:
    if not finding.problem:
        return printable(f"ok    {finding.check}")
    lines = [f"FAIL  {finding.check}", f"      problem:  {finding.problem}"]
    if started := not isinstance(finding, BuildFailure):
        lines.append(f"      sent:     {finding.sent or 'nothing'}")
        lines += [f"      received: {each}" for each in finding.received or ["no message"]]
    if finding.output:
        lines.append("      its error output:" if started else "      its output:")
    output = printable_lines(last_lines(finding.output.encode()))
    return "\n".join(
        filter(None, [*map(printable, lines), output, f"      fix:      {finding.advice}"])
    )
