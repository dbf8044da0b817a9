"""Chooses what an idle slot does next: some games, or making room for another slot's."""

from collections import Counter
from collections.abc import Sequence, Set

from arena.formats.schedule import Absence, Request, Schedule
from arena.model.job import Job
from arena.runner.lineup import Lineup
from arena.workers.messages import Release
from arena.workers.slots import Slot
from referee.bots.pool import MAX_RUNNING


def choose(
    schedule: Schedule, lineup: Lineup, slot: Slot, slots: Sequence[Slot], free: Set[str]
) -> list[Job] | Release:
    """`free` are the remote bots that can begin a game. A withdrawn bot's games may be among
    the jobs, and are not to be played."""
    out = {*lineup.withdrawn, *schedule.plan.disqualified}
    if gone := [name for name in slot.running if name not in lineup.entrants or name in out]:
        return Release(gone)
    if slot.remote and not free:
        return []
    remote, playing = lineup.remote, lineup.playing
    limits = _instance_limits(lineup, len(slots))
    held = Counter(name for other in slots if limits and other is not slot for name in other.held)
    # If a slot can keep every bot running, the schedule's own order is the best.
    in_order = len(playing) <= MAX_RUNNING and not limits and not slot.remote
    request = Request(
        bots=dict.fromkeys(name for name in playing if name not in remote or name in free),
        absent=lineup.withdrawn.keys() if schedule.absence is Absence.LOSES_GAMES else frozenset(),
        busy={n for n in playing if held[n] >= limits.get(n, len(slots)) or not slot.can_run(n)},
        remote=remote,
        wants_remote=slot.remote,
        running=slot.running,
        begun=() if slot.whole_pairs or in_order else {j.pair for each in slots for j in each.jobs},
        elsewhere=slot.pairs_elsewhere(),
        reach=1 if in_order else len(playing) + len(slots),
        enough_games=lineup.enough_games,
    )
    jobs: list[Job] = []
    running = slot.running
    for _ in range(_count_for(slot, schedule, slots)):
        if (job := schedule.take(request._replace(running=running))) is None:
            break
        takes_mate = slot.whole_pairs or schedule.is_timed
        jobs += filter(None, [job, schedule.take_mate(job) if takes_mate else None])
        running = [*(name for name in running if name not in job.names), *job.names][-MAX_RUNNING:]
    # A scarce bot that these games do not need may be what another slot is waiting for.
    if spare := [n for n in slot.running if n in limits and not any(n in j.names for j in jobs)]:
        for job in reversed(jobs):
            schedule.put_back(job)
        return Release(spare)
    return jobs


def _count_for(slot: Slot, schedule: Schedule, slots: Sequence[Slot]) -> int:
    """How many games to give the slot, or how many pairs if it plays whole pairs."""
    if slot.whole_pairs:
        return max(1, min(slot.batch_size // 2, schedule.most_pairs_at_once))
    if not schedule.is_foreseen:
        return 1
    # A few local workers never wait for the coordinator, so they need no batches. Near the end,
    # batches shrink, so that no worker idles while another has a backlog.
    crew = sum(each.remote == slot.remote for each in slots)
    return max(1, min(slot.batch_size, crew // 4, (schedule.remaining or 0) // (4 * crew)))


def _instance_limits(lineup: Lineup, slots: int) -> dict[str, int]:
    """The `max_instances` of launched bots that could otherwise be exceeded."""
    return {
        name: entrant.max_instances
        for name, entrant in lineup.entrants.items()
        if entrant.max_instances and entrant.max_instances < slots and not entrant.player.remote
    }
