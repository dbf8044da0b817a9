"""A bracket, seeded by the order of the event file. The loser of a meeting is out."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from arena.formats.listed import Stored
from arena.formats.meetings import DrawnMeeting, DrawnRound, InRounds
from arena.formats.plan import Plan
from arena.formats.summary import Placing

MAX_EXTRA_PAIRS = 10
"""A level meeting gets up to this many more pairs. After the last, the higher seed goes through."""


@dataclass(frozen=True)
class KnockoutPlacing(Placing):
    seed: int
    out_in_round: int | None


class Knockout(InRounds):
    placing = KnockoutPlacing

    @classmethod
    def size(cls, plan: Plan) -> int:
        return max(0, len(plan.field) - 1) * 2 * (plan.pairs + MAX_EXTRA_PAIRS)

    @property
    def remaining(self) -> int | None:
        return 0 if self.done else None

    def bots_needed(self) -> Collection[str]:
        unplaced = (row["name"] for row in self.placings() if not row["place"])
        return [name for name in unplaced if name not in self.plan.disqualified]

    def conflicts(self, earlier: Plan) -> Iterator[str]:
        yield from super().conflicts(earlier)
        if earlier.field != self.plan.field and {*earlier.field} == {*self.plan.field}:
            yield "the bots are in another order, and the pairings so far rest on their seeds"

    def placings(self) -> list[dict[str, Any]]:
        """The losers of a round share a place. A bot that is still in has none until it has won."""
        plan = self.plan
        out = {
            name: meeting.round
            for meeting in self.meetings()
            for name in meeting.bots
            if meeting.winner not in (None, name)
        }
        places = {name: 2 ** (self.round_count(plan) - number) + 1 for name, number in out.items()}
        if len(out) == len(plan.field) - 1:
            places = dict.fromkeys(plan.field, 1) | places
        # The bots behind a disqualified bot move up.
        vacated = [places.pop(name, 0) for name in plan.field if name in plan.disqualified]
        places = {n: place - sum(each < place for each in vacated) for n, place in places.items()}
        rows = [
            {"place": places.get(name), "name": name, "seed": seed, "out_in_round": out.get(name)}
            for seed, name in enumerate(plan.field, 1)
        ]
        return sorted(rows, key=lambda row: (row["name"] in plan.disqualified, row["place"] or 0))

    def _draw(self, stored: Stored) -> list[DrawnRound]:
        """Each round with the meetings whose two bots are known."""
        field, count = self.plan.field, self.round_count(self.plan)
        seeds = {name: seed for seed, name in enumerate(field)}
        lines = [field[seed] if seed < len(field) else None for seed in seed_lines(count)]
        made = []
        for number in range(1, count + 1):
            this, through = DrawnRound(number, [], []), list[str | None]()
            for one, other in zip(lines[::2], lines[1::2], strict=True):
                if one and other:
                    higher, lower = sorted((one, other), key=seeds.__getitem__)
                    this.meetings.append(
                        self._settle(DrawnMeeting(number, (higher, lower)), stored)
                    )
                    through.append(this.meetings[-1].winner)
                elif one and number == 1:
                    this.byes.append(one)
                    through.append(one)
                else:
                    through.append(None)
            if this.meetings:
                made.append(this)
            lines = through
        return made

    def _settle(self, meeting: DrawnMeeting, stored: Stored) -> DrawnMeeting:
        pairs = self.plan.pairs
        meeting.add_pairs(range(1, pairs + 1), stored)
        for number in range(pairs + 1, pairs + MAX_EXTRA_PAIRS + 1):
            if not meeting.due and not meeting.winner:
                meeting.add_pairs(range(number, number + 1), stored)
        meeting.apply_disqualification(self.plan)
        if not meeting.due and not meeting.winner:
            meeting.winner = meeting.bots[0]
        return meeting


def seed_lines(rounds: int) -> list[int]:
    """The bracket's seeds, from 0 and top to bottom. The best seed left meets the worst left."""
    lines = [0]
    for _ in range(rounds):
        lines = [seed for line in lines for seed in (line, 2 * len(lines) - 1 - line)]
    return lines
