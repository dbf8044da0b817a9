"""The keys of an event file that belong to one format."""

from collections.abc import Iterator, Mapping, Sequence, Set

from arena.model.table import BaseTable
from arena.stats.spsa import Tuned
from referee.bots.pool import Player
from referee.core.params import Declared


class Keys(BaseTable):
    """A format with keys of its own adds them as fields of a subclass.

    They are stored with the event, and its schedule finds them in `Plan.keys`. So their names must
    differ from those in `EventFacts`. An event does not resume if one of them has changed.
    """

    def mistakes(self, given: Set[str], bots: int) -> Iterator[tuple[str, str]]:
        """What the format objects to, given the keys that the file has and its number of bots."""
        return iter(())

    def pair_count(self, pairs: int | None) -> int:
        """How many pairs two bots play. `pairs` is None if the file does not say."""
        return pairs or 10

    def tuned(
        self, players: Sequence[Player], declared: Mapping[str, Mapping[str, Declared]]
    ) -> Sequence[Tuned]:
        """The parameters to tune, given what each bot has declared. Raises BadInput."""
        return ()
