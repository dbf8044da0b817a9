"""What the terminal, Markdown and the site all say of standings and matches, in the same words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass

from arena.model.amendment import Amendment
from arena.standings.model import Compared, Standing, Standings
from arena.standings.season import Season
from arena.stats import Bound
from arena.stats.match import MAX_REPEATS, Fall, MatchResult
from arena.stats.pentanomial import MAX_ELO
from arena.stats.spsa import Tuning
from arena.text import counted

_MOST_NAMED = 3
_BRIEF_MOVE_MS = 2


@dataclass(frozen=True)
class Wording:
    """Each method gives plain text, which its caller makes safe for where it is written."""

    label: Callable[[str], str] = str
    """What to call a bot, given its name."""
    minus: str = "-"
    """The sign of a negative number, and what stands for a missing one."""

    def signed(self, number: float | None, digits: int = 0) -> str:
        if number is None:
            return self.minus
        return f"{number:+z.{digits}f}".replace("-", self.minus)

    def span(self, low: float, high: float, bound: Bound | None = None, digits: int = 0) -> str:
        """An interval in words. With a `bound`, the games set only that end of the interval."""
        start, end = self.signed(low, digits), self.signed(high, digits)
        if bound:
            return f"above {start}" if bound == "lower" else f"below {end}"
        return f"{start} to {end}"

    def interval(self, row: Standing) -> str:
        """The interval of a bot's rating."""
        if row.elo_low is None or row.elo_high is None:
            return "disqualified" if row.disqualified else "not rated"
        if row.elo_low == row.elo_high:
            return "anchored"
        return self.span(row.elo_low, row.elo_high, row.bound)

    def chance(self, los: float | None) -> str:
        if los is None:
            return self.minus
        return "over 99.9%" if los > 0.999 else "under 0.1%" if los < 0.001 else f"{los:.1%}"

    def gap(self, standings: Standings, one: Standing, other: Standing) -> tuple[str, str, str]:
        """How far `one` is ahead of `other`: the Elo, its interval, and the likelihood."""
        if (gap := standings.gap(one.name, other.name)) is None:
            return self.minus, "not comparable", self.minus
        if gap.gap_low == gap.gap_high:
            return self.signed(gap.gap), "anchored", self.minus
        has_high = standings.comparisons.is_capped(one.name, other.name)
        has_low = standings.comparisons.is_capped(other.name, one.name)
        bound = standings.comparisons.bound(one.name, other.name)
        interval = (
            self.span(gap.gap_low, gap.gap_high, bound) if has_low or has_high else "unbounded"
        )
        return self.signed(gap.gap), interval, self.chance(gap.los)

    def places(self, row: Standing) -> str:
        """The range of places that a bot may truly hold."""
        if row.best_place == row.worst_place:
            return str(row.best_place or self.minus)
        return f"{row.best_place} to {row.worst_place}"

    def advantage(self, standings: Standings) -> str:
        """The first-move advantage. Empty if it was not fitted."""
        low, high = standings.first_move_advantage_low, standings.first_move_advantage_high
        if low is None or high is None:
            return ""
        elo = self.signed(standings.first_move_advantage)
        return f"First-move advantage: {elo} Elo ({self.span(low, high)})"

    def state(self, standings: Standings) -> str:
        """Such as "Stopped in round 3 of 5, at 36 of 150 games"."""
        noun = "counted game" if any(row.disqualified for row in standings) else "game"
        games = counted(standings.games, noun)
        if standings.state is None:
            return games
        if standings.state == "finished":
            return f"Finished after {games}"
        if standings.total_games is not None:
            most = "at most " if standings.match and standings.match.sprt else ""
            games = f"{standings.games:,} of {most}{counted(standings.total_games, noun)}"
        unfinished = (r.round for r in standings.rounds if not all(m.done for m in r.meetings))
        round = next(unfinished, None)
        where = f" in round {round} of {standings.total_rounds}," if round else ""
        return f"{standings.state.capitalize()}{where} at {games}"

    def lead(self, standings: Standings) -> str:
        """The one sentence on top: who is ahead, and whether the games show that it is stronger."""
        if standings.match:
            return self.strength(standings.match)
        if standings.compared:
            return " ".join(self.compared(standings.compared))
        if standings.commits:
            return self.progress(standings)
        if standings.tuning and not standings.tuning.has_moved:
            return "No value has moved, so there is nothing to test."
        if standings.tuning:
            return "These games cannot show that the values are a gain; only a match can."
        if played := standings.self_play:
            return (
                f"The first seat won {counted(played.first, 'game')}, the second "
                f"{played.second:,}, and {played.draw:,} ended in a draw."
            )
        if still_in := standings.still_in:
            return f"No winner yet: {self._names(still_in)} are still in."
        rated = [row for row in standings.rows if row.elo is not None]
        leaders = [row for row in standings.rows if row.place == 1]
        if not leaders or not (rated or standings.state == "finished"):
            return "No game has been rated, so nobody leads."
        over = standings.state == "finished"
        if len(leaders) > 1:
            names = self._names([row.name for row in leaders])
            return f"{names} share {'first place' if over else 'the lead'}."
        (leader,) = leaders
        start = f"{self.label(leader.name)} {'finished first' if over else 'leads'}"

        if not rated:
            return f"{start}, but no game has been rated."

        def surely_behind(row: Standing) -> tuple[float, ...]:
            gap = standings.gap(leader.name, row.name)
            return (
                (standings.comparisons.is_clear(leader.name, row.name), gap.gap_low) if gap else ()
            )

        rival = min((row for row in rated if row is not leader), key=surely_behind)
        name = self.label(rival.name)
        if not standings.gap(leader.name, rival.name):
            return f"{start}, but no rated games link it to {name}."
        elo, interval, los = self.gap(standings, leader, rival)
        if interval == "anchored":
            return f"{start}, but its gap to {name} is set by their anchors, not by games."
        figures = f"{elo} Elo (95% interval {interval}; likelihood of superiority {los})"
        if leader.worst_place == 1:
            among = " rated bot" if len(rated) < len(standings) else ""
            return f"{start}, and is clearly the strongest{among}: its gap to {name} is {figures}."
        return f"{start}, but the games do not show that it is stronger than {name}: {figures}."

    def season_lead(self, season: Season, over: bool) -> str:
        leaders = [row.name for row in season.rows if row.place == 1]
        if not leaders:
            return "No event has given points, so nobody leads."
        if len(leaders) > 1:
            return f"{self._names(leaders)} share {'first place' if over else 'the lead'} overall."
        return f"{self._names(leaders)} {'finished first' if over else 'leads'} overall."

    def amendment(self, amendment: Amendment) -> str:
        done = {
            "disqualify": f"{amendment.bot} was disqualified",
            "reinstate": f"{amendment.bot} was reinstated",
            "rename": f"{amendment.bot} was renamed {amendment.new_name}",
            "annul": f"Game {amendment.game} was annulled, and kept as history {amendment.history}",
        }[amendment.action]
        return f"{done} ({amendment.time[:16].replace('T', ' ')} UTC): {amendment.why}"

    def disqualification(self, standings: Standings) -> str:
        if standings.rounds:
            return (
                "A disqualified bot has no place, and its games are left out of the ratings. "
                "The meetings that it had finished stand."
            )
        return "A disqualified bot has no place, and its games count for nobody."

    def verdict(self, match: MatchResult) -> str:
        """The verdict in a sentence. Empty if the match has no test and was not cut short."""
        new, base = self.label(match.new), self.label(match.base)
        if match.stopped_by == "faults":
            return (
                f"FAIL: {new} forfeited {counted(match.faults['new'], 'game')}, more than allowed."
            )
        if match.sprt and match.verdict in ("pass", "fail"):
            # All that the test shows: it rules one hypothesis out, and does not prove the other.
            elo0, elo1 = (
                f"{elo:zg}".replace("-", self.minus) for elo in (match.sprt.elo0, match.sprt.elo1)
            )
            side = f"above {elo0}" if match.verdict == "pass" else f"below {elo1}"
            return f"{match.verdict.upper()}: the test puts {new} {side} Elo against {base}."
        if match.stopped_by == "max_time":
            return "INCONCLUSIVE: the time ran out."
        if not match.sprt:
            return ""
        return {
            "repeats": f"INCONCLUSIVE: {MAX_REPEATS} pairs in a row repeated earlier games.",
            "pairs": "INCONCLUSIVE: the cap on pairs was reached.",
            "running": "RUNNING: no verdict yet.",
            "stopped": "STOPPED: no verdict yet; the test needs more games.",
            None: "INCONCLUSIVE: the test needs more games.",
        }[match.stopped_by]

    def strength(self, match: MatchResult) -> str:
        new, base = self.label(match.new), self.label(match.base)
        if not (games := match.games):
            return f"{new} and {base} have finished no pair."
        elo, interval = self._measured(match, 1)
        doubt = f"(95% interval {interval}; likelihood of superiority {self.chance(match.los)})"
        if verb := _sweep(match):
            all_games = f"all {games:,} games against {base}"
            return f"{new} {verb} {all_games}, so the gap in Elo has no estimate {doubt}."
        return f"{new} scored {elo} Elo against {base} over {games:,} games {doubt}."

    def without_effect(self, tuning: Tuning) -> str:
        """Names the parameters that the games said nothing about. Empty if there are none."""
        stuck, sentences = tuning.step_too_small, []
        idle = [e.name for e in tuning.parameters if not e.effect_seen and e.name not in stuck]
        if stuck:
            sentences.append(
                f"The step was too small to move {_parameters(stuck)}: with the given c_end and "
                "r_end, the games cannot find a better value in the range. Raise them, or write "
                "NAME=START,MIN,MAX to get steps that suit the range."
            )
        if idle and tuning.pairs:
            sentences.append(
                f"The games did not care about {_parameters(idle)}, as far as "
                f"{counted(tuning.pairs, 'pair')} show. Such a value may have moved by chance, "
                "or have an effect that needs more pairs."
            )
        return " ".join(sentences)

    def compared(self, found: Compared) -> Iterator[str]:
        """The verdict of `--expect-same`, and then what it found of the speed."""
        yield self._sameness(found)
        if (speed := found.speed) is None:
            return
        new, base = self.label(found.new), self.label(found.base)
        ratio, low, high = (
            f"{each:.3f}" if each < 10 else f"{each:.1f}" for each in astuple(speed)
        )
        unclear = ", so no difference is shown" if speed.low <= 1 <= speed.high else ""
        interval = f"95% interval {low} to {high}"
        yield f"{new} ran at {ratio} times the speed of {base} ({interval}){unclear}."
        limit = found.max_slowdown
        if found.verdict == "same" and limit is not None:
            doubt = ", but they do not rule that out either; more --pairs would narrow the interval"
            yield (
                f"The games do not show that it takes over {limit:g}% longer{doubt}."
                if speed.allows_slowdown(limit)
                else f"That is within the limit of {limit:g}% more time."
            )
        if found.move_ms is not None and found.move_ms < _BRIEF_MOVE_MS:
            yield (
                f"A move took only {found.move_ms:.2g} ms, so passing the messages is part of what "
                "was timed, and brings the ratio nearer to 1. Give more --nodes."
            )

    def _sameness(self, found: Compared) -> str:
        both = f"{self.label(found.new)} and {self.label(found.base)}"
        agreed = f"{counted(found.positions, 'position')} of {counted(found.games, 'game')}"
        if found.verdict == "different":
            return (
                f"DIFFERENT: {both} first differ at move {found.move} of game {found.games}, "
                f"after agreeing in {counted(found.positions, 'position')}."
            )
        if found.verdict == "same":
            return f"SAME: {both} gave the same answers in all {agreed}."
        if found.verdict == "slower":
            return (
                f"SLOWER: {self.label(found.new)} takes over {found.max_slowdown:g}% longer than "
                f"{self.label(found.base)}. They gave the same answers in all {agreed}."
            )
        if found.forfeits:
            forfeited = counted(found.forfeits, "game")
            return f"INCONCLUSIVE: no difference in {agreed}, but both forfeited {forfeited}."
        lack = "not all games were played"
        if found.max_slowdown is not None and not found.speed:
            lack = "a gate on speed needs all the games, and two or more that were timed"
        return f"INCONCLUSIVE: no difference in {agreed}, but {lack}."

    def fall(self, fall: Fall) -> str:
        before, after = map(self._score, (fall.before, fall.after))
        return f"Game {fall.game}: from {before} to {after}, after move {fall.move}"

    def _score(self, said: Mapping[str, float]) -> str:
        if "mate" in said:
            return f"a forced {'loss' if said['mate'] < 0 else 'win'}"
        return f"{round(said['score'], 3):z.10g}".replace("-", self.minus)

    def progress(self, standings: Standings) -> str:
        """How far the newest commit that has a rating is from the oldest."""
        rows = {row.name: row for row in standings}
        rated = [rows[each.bot] for each in standings.progress if each.elo is not None]
        if len(rated) < 2:
            return "No two commits have been rated against each other yet."
        elo, interval, los = self.gap(standings, rated[-1], rated[0])
        newest, oldest = (self.label(rated[at].name).partition(" ")[0] for at in (-1, 0))
        return (
            f"Commit {newest} is rated {elo} Elo against {oldest} (95% interval {interval}; "
            f"likelihood of superiority {los})."
        )

    def match_so_far(self, match: MatchResult) -> str:
        """One short line, for a run's progress."""
        text = "Elo {} ({})".format(*self._measured(match, 0))
        if verb := _sweep(match):
            text = f"{verb} every game"
        if not match.games:
            text = "no Elo yet"
        if sprt := match.sprt:
            llr, lower, upper = (self.signed(each, 2) for each in (match.llr, *sprt.bounds))
            text += f", LLR {llr} ({lower}, {upper})"
        return f"{counted(match.games // 2, 'pair')}: {text}"

    def _measured(self, match: MatchResult, digits: int) -> tuple[str, str]:
        """The Elo and its interval. A figure at the end of the scale is no measurement."""
        interval = self.span(match.elo_low, match.elo_high, match.bound, digits)
        if match.elo_high - match.elo_low >= 2 * MAX_ELO:
            interval = "unbounded"
        elif match.elo_low >= MAX_ELO or match.elo_high <= -MAX_ELO:
            interval = "off the scale"
        elo = self.signed(match.elo, digits)
        if abs(match.elo) >= MAX_ELO:
            elo = f"{'over' if match.elo > 0 else 'under'} {self.signed(int(match.elo))}"
        return elo, interval

    def _names(self, names: Sequence[str]) -> str:
        if len(names) > _MOST_NAMED:
            return counted(len(names), "bot")
        *most, last = map(self.label, names)
        return f"{', '.join(most)} and {last}" if most else last


PLAIN = Wording()


def _parameters(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 12 else counted(len(names), "parameter")


def _sweep(match: MatchResult) -> str | None:
    counts = match.pentanomial
    return {2 * counts[0]: "lost", 2 * counts[4]: "won"}.get(match.games) if match.games else None
