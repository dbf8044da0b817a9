"""What a check found, in words for the bot's author."""

from arena.text import last_lines, printable, printable_lines
from arena.tools.check import BuildFailure, Finding


def headline(name: str, failure: Finding) -> str:
    """Why the bot with this name failed. The first line can stand alone."""
    if failure.cause:
        lines = [f"{name} {failure.cause}", *([failure.advice] if failure.missing else [])]
        return "\n".join(map(printable, lines))
    if isinstance(failure, BuildFailure):
        return printable(failure.problem)
    return printable(f'{name} failed the check "{failure.check}": {failure.problem}')


def describe(finding: Finding) -> str:
    if not finding.problem:
        return printable(f"ok    {finding.check}")
    lines = [f"FAIL  {finding.check}"]
    if finding.cause and not finding.problem.endswith(finding.cause):
        lines.append(f"      cause:    it {finding.cause}")
    lines.append(f"      problem:  {finding.problem}")
    if started := not isinstance(finding, BuildFailure):
        lines.append(f"      sent:     {finding.sent or 'nothing'}")
        lines += [f"      received: {each}" for each in finding.received or ["no message"]]
    if finding.output:
        lines.append("      its error output:" if started else "      its output:")
    output = printable_lines(last_lines(finding.output.encode()))
    return "\n".join(
        filter(None, [*map(printable, lines), output, f"      fix:      {finding.advice}"])
    )
