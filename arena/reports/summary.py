"""The whole of the standings, for the terminal or as Markdown."""

from collections.abc import Iterator
from dataclasses import replace

from arena.formats.summary import Meeting, Round
from arena.reports import tables, verdict
from arena.reports.blocks import Line, Section
from arena.reports.wording import PLAIN
from arena.standings.model import Standings
from arena.text import counted

MAX_CROSSTABLE = 12


def full_report(title: str, standings: Standings) -> Iterator[Section]:
    yield [Line(f"{title}: {PLAIN.state(standings)}", "title")]
    facts = list(map(Line, _facts(standings)))
    match, in_full = standings.match, {notice.text for notice in standings.notices}
    warnings = [each for each in (match or standings).warnings if each not in in_full]
    warnings += map(str, standings.notices)
    if match:  # a second Elo, from the ratings, would only confuse
        yield verdict.section(verdict.lines(replace(match, warnings=warnings), standings.folder))
        yield from ([tables.ranking(standings)], facts)
        return
    cautions = [Line(f"Warning: {warning}", "warning") for warning in warnings]
    if tuning := standings.tuning:
        yield [tables.parameters(tuning)]
        yield [*map(Line, filter(None, [PLAIN.without_effect(tuning)])), *facts, *cautions]
        test = [Line(tuning.test, "command")] if tuning.test else []
        yield [Line(PLAIN.lead(standings), "sentence"), *test]
        return
    yield [Line(PLAIN.lead(standings), "sentence")]
    if standings.self_play:
        yield [*facts, *cautions]
        return
    if standings.commits:
        yield [tables.commits(standings, charted=True)]
        yield [*facts, *cautions]
        return
    if standings.placings:
        yield from map(_round, standings.rounds)
        heading = "Final placings" if standings.state == "finished" else "Placings so far"
        yield [Line(heading, "heading"), tables.placings(standings)]
        yield [Line("Ratings, which decide no place", "heading"), tables.ranking(standings)]
    else:
        yield [tables.ranking(standings)]
    if (leads := tables.leads(standings)).rows:
        yield [leads]
    if not standings.rounds and standings.games and 2 < len(standings.rows) <= MAX_CROSSTABLE:
        yield [tables.crosstable(standings)]
    yield [*facts, *cautions]


def _round(round: Round) -> Section:
    return [
        Line(f"Round {round.round}", "heading"),
        *(Line(f"  {_meeting(meeting)}") for meeting in round.meetings),
        *([Line(f"  Bye: {', '.join(round.byes)}")] if round.byes else []),
    ]


def _meeting(meeting: Meeting) -> str:
    (one, other), (ours, theirs) = meeting.bots, meeting.points
    words = f"{one}  {tables.points(ours)} - {tables.points(theirs)}  {other}"
    if not meeting.done:
        return f"{words}  (unfinished)"
    if meeting.forfeited_by:
        return f"{words}  ({meeting.forfeited_by} loses by disqualification)"
    if meeting.winner and ours == theirs:
        return f"{words}  ({meeting.winner} goes through as the higher seed)"
    return words


def _facts(standings: Standings) -> Iterator[str]:
    for update in standings.updates:
        yield (
            f"Update {update.number} of {', '.join(update.bots)}, on {update.time[:10]}, replaced "
            f"{counted(update.games, 'game')}; see `arena export` with --history {update.number}"
        )
    yield from (f"Amendment {a.number}: {PLAIN.amendment(a)}" for a in standings.amendments)
    if any(row.disqualified for row in standings):
        yield PLAIN.disqualification(standings)
    yield from (f"{row.name} was left out: it {row.broken}" for row in standings if row.broken)
    if advantage := PLAIN.advantage(standings):
        yield advantage
    if not (standings.games and (timing := standings.timing)):
        return
    offenders = [row for row in standings.rows if row.forfeits]
    yield "Forfeits:" if offenders else "Forfeits: none"
    for row in offenders:
        kinds = ", ".join(f"{count} {reason}" for reason, count in row.forfeits.items())
        yield f"  {row.name}: {kinds}"
    stalls = "no stalls"
    if timing.stalls:
        stalls = f"stalls in {counted(timing.stalls, 'move')} "
        stalls += f"({timing.stall_ms:,.0f} ms) were not charged"
    yield f"Timing error: the referee woke at most {timing.error_ms:.1f} ms late; {stalls}"
