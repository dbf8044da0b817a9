"""`max_instances` of launched bots: who is at that limit, and who should make room."""

from collections import Counter
from collections.abc import Iterable, Sequence

from arena.event.model import Entrant
from arena.model.job import Job
from arena.workers.slots import Slot


class InstanceLimits:
    def __init__(self, entrants: Iterable[Entrant]) -> None:
        self._most = {
            each.name: each.max_instances
            for each in entrants
            if each.max_instances and not each.player.remote
        }

    def binding(self, slots: Sequence[Slot]) -> dict[str, int]:
        return {name: most for name, most in self._most.items() if most < len(slots)}

    def reached(self, slot: Slot, slots: Sequence[Slot]) -> set[str]:
        """The bots that this slot may not run."""
        if not (limits := self.binding(slots)):
            return set()
        held = Counter(name for other in slots if other is not slot for name in _held(other))
        return {name for name, most in limits.items() if held[name] >= most}

    def hoarded(self, slot: Slot, slots: Sequence[Slot], jobs: Sequence[Job]) -> list[str]:
        """Scarce bots that the slot runs and its next jobs do not need. Another's may."""
        limits = self.binding(slots)
        return [
            name
            for name in slot.running
            if name in limits and not any(name in job.names for job in jobs)
        ]


def _held(slot: Slot) -> set[str]:
    return {*slot.running, *(name for job in slot.jobs for name in job.names)}
