"""One request to a league that has been let in."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from arena.league.register import Register
from arena.league.settings import Settings
from arena.league.site.arrivals import Arrival
from arena.league.site.events import Events
from arena.model.amendment import Amendments
from arena.service.visit import BaseVisit
from arena.storage.store import reading


@dataclass
class Visit(BaseVisit[Register]):
    settings: Settings
    events: Events
    arrival: Arrival | None
    """None unless the request is an upload."""

    @property
    def entrant(self) -> str:
        """The name under which the entrant was invited, before any renaming."""
        assert self.person and self.person.name
        return self.person.name

    @property
    def amendments(self) -> Amendments:
        return self._ladder[0]

    @property
    def playing(self) -> Mapping[str, int]:
        """The version that stands for each entrant on the ladder."""
        return self._ladder[1]

    @cached_property
    def _ladder(self) -> tuple[Amendments, Mapping[str, int]]:
        """Reads the store, since the pages' snapshot may be seconds behind."""
        with reading(self.settings.folder.path) as store:
            return store.amendments(), store.versions or {}
