"""Makes a new league's folder, with a commented league.toml."""

import json
import secrets
from collections.abc import Mapping
from pathlib import Path

from arena.config.samples import Level, levels_for
from arena.config.template import options_line
from arena.league.folder import LeagueFolder
from arena.league.register import Register
from arena.service import exposure
from arena.text import printable
from referee.games import OptionValue, load_rules

_TEXT = """\
# A league: `arena league serve` on this folder runs it. Restart that after a change here.
# Once there are games, another game, clock or limit needs `arena league season`.
name = {name}
about = ""               # Markdown for the front page
contact = ""             # whom to ask, such as "Dr Ito, room 4"
private = false          # true shows nothing to those who are not signed in
game = "{game}"
{options}
time = "5+0.05"          # seconds for a game, and for each move; as in an event file
seed = {seed:<17} # decides the openings, so keep it secret

# The organiser's page can change these three too. The later change holds.
submissions_a_day = 10   # for each entrant, in any 24 hours
practice_a_day = 20      # unrated matches, likewise
# deadline = 2027-06-30T18:00:00Z   # freezes the entries, and starts the final

max_upload_mb = 32
quota_mb = 256           # for all of one entrant's uploads; equal files count once
# python_packages = ["scipy"]   # for entrants' Python, besides the SDK and NumPy
build_timeout = 300      # seconds
memory_mb = 2048         # for each bot
games_per_version = 400  # the ladder rests once every bot has so many
browser_games = 200      # people's games at once; 0 turns that page off
# sandbox_read = ["/opt/jdk"]   # toolchains outside /usr
# concurrency = 3        # rated games at once; by default three quarters of the cores

{exposure}
[final]
format = "round-robin"   # or swiss or knockout
pairs = 5                # for each two finalists; a pair is two games, with the seats swapped
# top = 8                # only the best of the ladder; by default every entry

# House bots give newcomers someone to play. One with a level is a target for every version.
# An anchor fixes a bot's rating, and so the scale.
{house}"""

_ANCHORED_LEVEL = 3
"""An anchor that loses every game would leave the scale unknown."""


def _house_bot(level: Level) -> str:
    name = level.command.removeprefix("sample:") + (f"-{level.nodes}" if level.nodes else "")
    budget = f'nodes = {level.nodes}\ntime = "none"\n' if level.nodes else ""
    return (
        f'[[bots]]\nname = "{name}"\ncommand = "{level.command}"\n{budget}level = {level.number}\n'
    )


def create_league(path: Path, game: str, options: Mapping[str, OptionValue]) -> str:
    """Returns the organiser's token. Raises BadInput."""
    rules = load_rules(game, options)
    house = [*map(_house_bot, levels_for(game, rules))]
    house[min(_ANCHORED_LEVEL, len(house)) - 1] += "anchor = 1000\n"
    text = _TEXT.format(
        name=json.dumps(
            printable(path.resolve().name)[:90].strip() or "League", ensure_ascii=False
        ),
        game=f"./{game}.py" if rules.file else game,
        options=options_line(options),
        seed=secrets.randbelow(10**15),
        exposure=exposure.TEMPLATE.format(noun=LeagueFolder.noun),
        house="\n".join(house),
    )
    folder = LeagueFolder.made_at(path)
    folder.uploads.mkdir()
    if rules.file:
        (path / f"{game}.py").write_text(rules.file.source, encoding="utf-8")
    folder.settings.write_text(text, encoding="utf-8")
    return Register.create(folder)
