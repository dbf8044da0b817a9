"""Makes a new league's folder, with a commented league.toml."""

import json
import secrets
from collections.abc import Mapping
from pathlib import Path

from arena.config.template import options_line
from arena.errors import BadInput
from arena.league.folder import LeagueFolder
from arena.league.register import Register, create_register
from arena.text import printable
from referee.games import OptionValue
from referee.games.registry import registered_names

_TEXT = """\
# A league: `arena league serve` on this folder runs it. Restart that after a change here.
# The game, the clock and the bots' limits cannot change once there are games.
name = {name}
game = "{game}"
{options}
time = "5+0.05"          # seconds for a game, and for each move; as in an event file
seed = {seed:<17} # decides the openings, so keep it secret

# The organiser's page can change these three too. The later change holds.
submissions_a_day = 10   # for each entrant, in any 24 hours
practice_a_day = 20      # unrated matches, likewise
# deadline = 2027-06-30T18:00:00Z   # freezes the entries, and starts the final

max_upload_mb = 32
build_timeout = 300      # seconds
memory_mb = 2048         # for each bot
games_per_version = 400  # the ladder rests once every bot has so many
browser_games = 20       # people's games at once; 0 turns that page off
# sandbox_read = ["/opt/jdk"]   # toolchains outside /usr
# concurrency = 3        # rated games at once; by default three quarters of the cores

# To be reached from other machines, it needs its public address, and TLS or a proxy that has it.
# url = "https://league.example.org"
# proxy = "127.0.0.1"
# tls_cert = "fullchain.pem"
# tls_key = "privkey.pem"

[final]
format = "round-robin"   # or swiss or knockout
pairs = 5                # for each two finalists; a pair is two games, with the seats swapped
# top = 8                # only the best of the ladder; by default every entry

# House bots give newcomers someone to play. An anchor fixes one's rating, and so the scale.
{house}"""

_RANDOM = '[[bots]]\nname = "random"\ncommand = "sample:random"\n'
_GREEDY = '[[bots]]\nname = "greedy"\ncommand = "sample:greedy"\n'
_SEARCH = '# [[bots]]\n# name = "search"\n# command = "sample:search"\n# nodes = 1000\n'
_ANCHOR = "anchor = 1000\n"


def create_league(path: Path, game: str, options: Mapping[str, OptionValue]) -> str:
    """Returns the organiser's token. Raises BadInput."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise BadInput(f"{path} is there already; name a new or an empty folder")
    folder = LeagueFolder(path.absolute())
    house = [_GREEDY + _ANCHOR, _RANDOM, _SEARCH]
    text = _TEXT.format(
        name=json.dumps(
            printable(path.resolve().name)[:90].strip() or "League", ensure_ascii=False
        ),
        game=game,
        options=options_line(options),
        seed=secrets.randbelow(10**15),
        house="\n".join(house if game in registered_names() else [_RANDOM + _ANCHOR]),
    )
    path.mkdir(parents=True, exist_ok=True)
    path.chmod(0o700)  # it will hold the entrants' sources
    folder.uploads.mkdir()
    folder.settings.write_text(text, encoding="utf-8")
    create_register(folder)
    with Register.of(folder) as register:
        return register.issue_token(None)
