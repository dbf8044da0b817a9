"""What the organiser tells everyone."""

from arena.errors import BadInput
from arena.league.register import Announcement, Register
from arena.model.record import timestamp
from arena.text import printable_lines

MAX_LENGTH = 4000
_MOST = 500


def announce(register: Register, text: str) -> None:
    """Repeating the latest announcement changes nothing. Raises BadInput."""
    if not 1 <= len(text := printable_lines(text.strip())) <= MAX_LENGTH:
        raise BadInput(f"an announcement has 1 to {MAX_LENGTH:,} characters")
    with register.changing():
        made = register.announcements
        if len(made) >= _MOST:
            raise BadInput(f"a league shows up to {_MOST} announcements; withdraw some first")
        if not made or made[-1].text != text:
            register.announcements = [*made, Announcement(timestamp(), text)]


def withdraw(register: Register, words: str) -> int:
    """Takes down those that hold the words, and returns how many they were. Raises BadInput."""
    with register.changing():
        made = register.announcements
        kept = [each for each in made if not words.strip() or words.strip() not in each.text]
        if kept == made:
            raise BadInput(f"no announcement holds {words[:100]!r}")
        register.announcements = kept
    return len(made) - len(kept)
