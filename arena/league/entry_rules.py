"""The daily limits and the deadline, which both league.toml and the organiser's page can set."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from arena.config.tables import Mistakes, check_table
from arena.errors import BadInput
from arena.league.register import Register
from arena.league.settings import EntryRules, Settings
from arena.model.record import timestamp


def terms_of(register: Register) -> EntryRules:
    return EntryRules(**register.terms)


def take_from_file(register: Register, settings: Settings) -> None:
    """Only what has changed in the file, so that a restart undoes nothing done on the page."""
    now = {key: getattr(settings.league, key) for key in EntryRules.model_fields}
    with register.changing():
        before = register.terms_in_file
        try:
            change_terms(register, {key: now[key] for key in now if now[key] != before.get(key)})
        except BadInput as error:
            raise BadInput(f"{settings.folder.settings}: {error}") from None
        register.terms_in_file = now


def change_terms(register: Register, changes: Mapping[str, object]) -> None:
    """Raises BadInput."""
    mistakes: Mistakes = []
    with register.changing():
        before = terms_of(register)
        terms, _ = check_table(EntryRules, dict(before) | dict(changes), mistakes)
        if terms.deadline != before.deadline and register.finalists:
            mistakes.append(("deadline", "cannot change, since the final has begun"))
        if mistakes:
            raise BadInput("\n".join(f"{key}: {words}" for key, words in mistakes))
        if terms.deadline != before.deadline:
            register.finalists = None
        register.terms = dict(terms)


def is_closed(register: Register, at: str | None = None) -> bool:
    """Whether the deadline has passed, now or at that time."""
    deadline, at = terms_of(register).deadline, at or timestamp()
    return (bool(deadline) and deadline <= at) or register.finalists is not None


def left_today(limit: int, times: Iterable[str], now: str) -> tuple[int, str]:
    """How many more the last 24 hours allow, and if none, when there will be one, if ever."""
    day, moment = timedelta(days=1), datetime.fromisoformat(now)
    moments = map(datetime.fromisoformat, times)
    recent = sorted(each for each in moments if each > moment - day)
    if len(recent) < limit or not limit:
        return max(0, limit - len(recent)), ""
    return 0, (recent[-limit] + day + timedelta(minutes=1)).isoformat()


def in_words(time: str) -> str:
    return f"{time[:16].replace('T', ' ')} UTC"
