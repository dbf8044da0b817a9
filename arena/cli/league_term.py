"""Commands for a league's organiser, once the league is under way. They work while it is served."""

import shlex
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena import log
from arena.cli.league_folder import Folder, Name, settings_of
from arena.cli.shared import AsJson, print_json
from arena.errors import BadInput, CannotRun
from arena.log import tell
from arena.text import counted, printable, printable_lines

if TYPE_CHECKING:
    from arena.league.status import Status

commands = typer.Typer()
_STAGES = {
    "ladder": "Entries are open",
    "closing": "Entries are closed, and the ladder is finishing",
    "final": "The final is being played",
    "finished": "The league is finished",
}
_SHOWN = 10
_TRIAL_SECONDS = 50
"""A league that has just been started gives a game file its trial before it is served."""
_START_SECONDS = 15
"""How long `status --wait` waits for the league to be served."""


@commands.command()
def status(
    folder: Folder,
    wait: Annotated[
        bool,
        typer.Option(
            "--wait", help="First wait for the queue and the levels, and once closed, the final."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """The entrants, the queue, the failures, the disk, and what happened in the last 24 hours."""
    from arena.config.game import NotRun
    from arena.league.register import Register
    from arena.league.status import is_at_rest, status_of

    settings, served_at = settings_of(folder), time.monotonic()
    patience = _START_SECONDS + (_TRIAL_SECONDS if isinstance(settings.ladder.rules, NotRun) else 0)
    with Register.of(settings.folder) as register:
        with log.announced("Waiting for the league"):
            while wait and not is_at_rest(settings, register):
                if settings.folder.is_served():
                    served_at = time.monotonic()
                elif time.monotonic() > served_at + patience:
                    raise CannotRun("the league has work to do, but it is not being served")
                time.sleep(1)
        made = status_of(settings, register)
    if as_json:
        print_json(asdict(made))
    else:
        print(printable_lines("\n".join(_status_lines(settings.ladder.name, made))))


def _status_lines(name: str, made: "Status") -> list[str]:
    from arena.league.entry_rules import in_words

    def listed(title: str, lines: list[str]) -> list[str]:
        more = [f"and {len(lines) - _SHOWN:,} more, which --json lists"] if lines[_SHOWN:] else []
        return ["", title, *(f"  {line}" for line in [*lines[:_SHOWN], *more] or ["none"])]

    entrants, served = made.entrants, "is being served" if made.is_served else "is not being served"
    levels = Counter(each.level for each in entrants if each.level)
    reached = ", ".join(f"{count:,} at level {level}" for level, count in sorted(levels.items()))
    testing = sum(each.testing_level is not None for each in entrants)
    lines = [
        f"{name}, season {made.season}, {served}. {_STAGES[made.stage]}.",
        *([f"No games are being played: {made.trouble}"] if made.trouble else []),
        *made.house_troubles,
        f"{counted(len(entrants), 'entrant')}, {sum(bool(e.version) for e in entrants):,} with a "
        f"bot{f': {reached}' if reached else ''}."
        + (f" Levels are being tested for {testing:,}." if testing else ""),
        made.disk.in_words(),
        made.activity.in_words(),
    ]
    news = [
        f"{in_words(each.time)}  {each.message}" + (f" ({each.times} times)" * (each.times > 1))
        for each in made.activity.news
    ]
    lines += listed("News", news)
    lines += listed("Queue", [f"{each.name}: {each.state}" for each in made.queue])
    failures = [f"{in_words(e.submitted_at)}  {e.problem.splitlines()[0]}" for e in made.failures]
    return lines + listed("Latest failures", failures)


@commands.command()
def announce(
    folder: Folder,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Markdown.")],
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Take down the announcements that hold TEXT.")
    ] = False,
) -> None:
    """Show an announcement on the front page and on the entrants' pages, with its time."""
    from arena.league import announcements
    from arena.league.register import Register

    with Register.of(settings_of(folder).folder) as register:
        if withdraw:
            print(f"Took down {counted(announcements.withdraw(register, text), 'announcement')}.")
        else:
            announcements.announce(register, text)
            print("The announcement is on the site.")


@commands.command()
def close(folder: Folder) -> None:
    """Close the entries now. The ladder finishes its tests of levels, and the final begins."""
    from arena.league.entry_rules import change_terms, is_closed, take_from_file, terms_of
    from arena.league.register import Register
    from arena.model.record import timestamp

    settings = settings_of(folder)
    with Register.of(settings.folder) as register, register.changing():
        take_from_file(register, settings)
        if not is_closed(register):
            change_terms(register, {"deadline": timestamp()})
            settings.folder.log("entry_rules_changed", **dict(terms_of(register)))
    print("The entries are closed. The final is played while the league is served.")


@commands.command()
def season(folder: Folder) -> None:
    """Close the ladder, and start another under the present league.toml.

    Links, entrants and uploads carry over. The earlier season stays on the site and in the exports.
    """
    from arena.league.seasons import closing_of
    from arena.league.tasks import carry_out

    settings = settings_of(folder)
    closed = carry_out(settings, lambda register: closing_of(settings, register)).season
    if settings.folder.season == closed:
        print(f"Season {closed} has no games yet, so it goes on under the present league.toml.")
    else:
        kept = folder / "seasons" / str(closed)
        print(printable(f"Season {closed + 1} has begun. Season {closed} is kept in {kept}."))
    if not settings.folder.is_served():
        tell(f"Next: arena league serve {shlex.quote(str(folder))}")


@commands.command()
def erase(folder: Folder, name: Name) -> None:
    """Remove a person's name, roster cells, sources and logs for good. It cannot be undone.

    Their games stay under a pseudonym, so the other entrants' ratings stand.
    """
    from arena.league.erasing import erasure_of
    from arena.league.tasks import carry_out

    settings = settings_of(folder)
    task = carry_out(settings, lambda register: erasure_of(settings, register, name))
    print(printable(f"{name} is erased. Their games stay under the name {task.pseudonym}."))
    tell("Backups, reports and exports that you made earlier still have the name, so replace them.")


@commands.command()
def sources(
    folder: Folder,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or an empty folder.")],
) -> None:
    """Write each entrant's playing source under their name, as MOSS and JPlag take them."""
    from arena.league.register import Register
    from arena.league.sources import playing_sources, shared_files, write_sources

    settings = settings_of(folder)
    if out.resolve().is_relative_to(settings.folder.path.resolve()):
        raise BadInput(f"{out} is within the league; name a folder outside it")
    with Register.of(settings.folder) as register:
        playing = playing_sources(settings, register)
    write_sources(playing, out)
    print(printable(f"Wrote {counted(len(playing), 'source')} to {out}."))
    for entrants, files in shared_files(playing):
        print(printable(f"{' and '.join(entrants)} have identical files: {', '.join(files[:10])}"))
