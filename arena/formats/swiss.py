"""In each round, bots with like scores meet. A meeting scores 1, a half or 0, and a bye 1."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from arena.formats.keys import Keys
from arena.formats.listed import Stored
from arena.formats.meetings import DrawnMeeting, DrawnRound, InRounds
from arena.formats.plan import Plan
from arena.formats.summary import Placing
from arena.formats.swiss_pairing import SwissRow, pair_off
from arena.model.facts import Settled
from arena.model.table import Whole

_RANKED_BY = ("score", "buchholz", "sonneborn_berger", "game_points")


class SwissKeys(Keys):
    rounds: Whole | None = Field(None, ge=1, le=100)


@dataclass(frozen=True)
class SwissPlacing(Placing):
    score: float
    byes: int
    buchholz: float
    sonneborn_berger: float
    game_points: float


class Swiss(InRounds):
    keys = SwissKeys
    placing = SwissPlacing

    @classmethod
    def round_count(cls, plan: Plan) -> int:
        return plan.keys.get("rounds") or super().round_count(plan)

    @classmethod
    def size(cls, plan: Plan) -> int:
        return len(plan.field) // 2 * 2 * plan.pairs * cls.round_count(plan)

    @property
    def remaining(self) -> int:
        plan = self.plan
        a_round = len({*plan.field} - {*plan.disqualified}) // 2 * 2 * plan.pairs
        due = sum(meeting.due.games for meeting in self.meetings() if meeting.due)
        return due + a_round * (self.round_count(plan) - len(self.rounds))

    def settled(self) -> Settled:
        begun = self.rounds[: max(self.last_begun, len(self.plan.settled.pairings))]
        pairings = [[*(m.bots for m in each.meetings), *zip(each.byes)] for each in begun]
        return super().settled()._replace(pairings=pairings)

    def conflicts(self, earlier: Plan) -> Iterator[str]:
        yield from (conflicts := list(super().conflicts(earlier)))
        is_shorter = not conflicts and (rounds := self.round_count(self.plan)) < self.round_count(
            earlier
        )
        if is_shorter and (last := Swiss(earlier, self._results).last_begun) > rounds:
            yield f"rounds is now {rounds}, but round {last} has games"

    def placings(self) -> list[dict[str, Any]]:
        scores, byes = self._scores(self.rounds), _byes(self.rounds)
        rows: dict[str, dict[str, Any]] = {
            name: {"place": None, "name": name, "score": score, "byes": byes[name]}
            | dict.fromkeys(_RANKED_BY[1:], 0.0)
            for name, score in scores.items()
        }
        for meeting, side, share in _shares(self.rounds):
            row, opponents_score = rows[meeting.bots[side]], scores[meeting.bots[1 - side]]
            row["buchholz"] += opponents_score
            row["sonneborn_berger"] += share * opponents_score
            row["game_points"] += meeting.points[side]
        merit = {name: tuple(row[key] for key in _RANKED_BY) for name, row in rows.items()}
        out = [name for name in rows if name in self.plan.disqualified]
        order = sorted((n for n in rows if n not in out), key=merit.__getitem__, reverse=True)
        places: dict[tuple[float, ...], int] = {}
        return [
            rows[name] | {"place": places.setdefault(merit[name], place)}
            for place, name in enumerate(order, 1)
        ] + [rows[name] for name in out]

    def _draw(self, stored: Stored) -> list[DrawnRound]:
        """The rounds that are over, and the one in play."""
        plan, made = self.plan, list[DrawnRound]()
        opponents: dict[str, tuple[str, ...]] = dict.fromkeys(plan.field, ())
        fixed = plan.settled.pairings
        while len(made) < self.round_count(plan) and (
            len(made) < len(fixed) or all(each.done for each in made)
        ):
            number = len(made) + 1
            if number <= len(fixed):
                pairings = tuple((each[0], each[1]) for each in fixed[number - 1] if each[1:])
                bye = tuple(each[0] for each in fixed[number - 1] if not each[1:])
            else:
                scores, byes = self._scores(made), _byes(made)
                names = (name for name in scores if name not in plan.disqualified)
                table = tuple(SwissRow(n, scores[n], byes[n], opponents[n]) for n in names)
                pairings, bye = self._pair_off(number, table)
            meetings = [DrawnMeeting(number, (one, other)) for one, other in pairings]
            for meeting in meetings:
                one, other = meeting.bots
                before = plan.pairs * opponents[one].count(other)  # a rematch gets new openings
                meeting.add_pairs(range(before + 1, before + plan.pairs + 1), stored)
                meeting.apply_disqualification(plan)
                opponents[one] += (other,)
                opponents[other] += (one,)
            made.append(DrawnRound(number, meetings, [*bye]))
        return made

    def _pair_off(self, round: int, table: tuple[SwissRow, ...]) -> Any:
        key = hashlib.sha256(json.dumps([self.plan.seed, round, table]).encode()).hexdigest()
        if key not in self.memo:
            self.memo[key] = pair_off(self.plan.seed, round, table)
        return self.memo[key]

    def _scores(self, rounds: Sequence[DrawnRound]) -> dict[str, float]:
        byes = _byes(rounds)
        scores = {name: float(byes[name]) for name in sorted(self.plan.field)}
        for meeting, side, share in _shares(rounds):
            scores[meeting.bots[side]] += share
        return scores


def _shares(rounds: Sequence[DrawnRound]) -> Iterator[tuple[DrawnMeeting, int, float]]:
    """Each side of each finished meeting, with what it scored."""
    for meeting in (meeting for each in rounds for meeting in each.meetings if not meeting.due):
        for side, name in enumerate(meeting.bots):
            yield meeting, side, 0.5 if meeting.winner is None else float(meeting.winner == name)


def _byes(rounds: Sequence[DrawnRound]) -> Counter[str]:
    return Counter(name for each in rounds if each.done for name in each.byes)
