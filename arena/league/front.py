"""What a league's front page says, above its ratings."""

from dataclasses import dataclass

from markupsafe import Markup

from arena.league.entry_rules import in_words, is_closed, terms_of
from arena.league.register import Register
from arena.league.settings import Settings
from arena.storage.folder import earlier_seasons
from arena.text import counted
from arena.web.markdown import as_html
from referee.core.clock import TimeControl
from referee.games import Rules


@dataclass(frozen=True)
class Front:
    about: Markup
    announcements: list[tuple[str, Markup]]
    """Each with its time, newest first."""
    summary: str
    """Of the game."""
    terms: list[str]
    """The game's options and the clock, each in a sentence."""
    contact: str
    deadline: str
    is_closed: bool
    season: int
    earlier_seasons: list[int]


def front_of(settings: Settings, register: Register) -> Front:
    rules, deadline = settings.ladder.rules, terms_of(register).deadline
    clock = settings.entrant("", "").player.terms.time
    return Front(
        as_html(settings.league.about),
        [(in_words(at), as_html(text)) for at, text in reversed(register.announcements)],
        rules.summary,
        [*_options(rules), _clock(clock)],
        settings.league.contact,
        deadline and in_words(deadline),
        is_closed(register),
        settings.folder.season,
        [int(each.name) for each in earlier_seasons(settings.folder.path)],
    )


def _options(rules: Rules) -> list[str]:
    sentences = []
    for option in rules.known_options:
        if (value := rules.options.get(option.name)) is None:
            continue
        words = option.help[:1].upper() + option.help[1:]
        shown = "no" if value is False else str(value).replace("_", " ")
        sentences.append(f"{words}." if value is True else f"{words or option.name}: {shown}.")
    return sentences


def _clock(clock: TimeControl) -> str:
    def seconds(micros: int) -> str:
        return "1 second" if micros == 1_000_000 else f"{micros / 1e6:,g} seconds"

    if not clock.base:
        return "There is no clock."
    span = counted(clock.period, "move") if clock.period else "a game"
    words = f"A bot has {seconds(clock.base)} for {'each move' if clock.per_move else span}"
    if clock.increment:
        words += f", and gains {seconds(clock.increment)} with each move"
    if clock.delay:
        words += f", after a delay of {seconds(clock.delay)} on each move"
    return f"{words}."
