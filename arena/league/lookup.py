"""From the name of any bot of a league to the program that plays under it."""

from dataclasses import replace

from arena.config.event import Entrant
from arena.league.register import Register
from arena.league.settings import Settings, renamed
from arena.model.versions import Version, owner_of


def bot_named(settings: Settings, register: Register, name: str) -> Entrant | None:
    """It is not built yet. A house bot is as league.toml has it now, but without its anchor."""
    if (version := Version.named(name)) and (submission := register.submission(version)):
        return settings.entrant(name, submission.upload)
    house = (each for each in settings.ladder.entrants if each.name == owner_of(name))
    return next((replace(renamed(each, name), anchor=None) for each in house), None)
