"""The kit's files: a starter that is set up for one league, and the league's own Quarena."""

import re
import sys
import tomllib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import jinja2

from arena.config.game import name_of
from arena.league.kit.terms import FILE, Terms, in_toml
from arena.league.kit.wheel import own_files, own_wheel, zip_of
from arena.tools.starters import LANGUAGES, starter_files

_WITHOUT_QUARENA = re.compile(r"referee/(client/(?!connected).*|games/.*|core/clock\.py)")
"""The part of the SDK that needs only Python. Since referee/__init__.py is left out, Python uses
this copy only where Quarena is not installed."""
_AT_HOME = ("game", "options", "opening_moves", "adjudicate", "time", "margin_ms", "nodes")
"""The keys that need no sandbox, and so no Linux."""
_OPPONENTS_AT_HOME = 2


def kit_zip(terms: Terms, language: str) -> bytes:
    return zip_of({f"{language}-bot/{k}": v for k, v in kit_files(terms, language).items()})


def kit_files(terms: Terms, language: str) -> dict[str, bytes]:
    texts, wheel = starter_files(language, for_this_machine=False), own_wheel()
    texts["README.md"] = _readme(terms, language, texts["README.md"])
    texts["event.toml"] = "\n".join(_event(terms, texts["event.toml"])) + "\n"
    texts[".gitignore"] += "/kit/\n/referee/\n" if language == "python" else "/kit/\n"
    texts[FILE] = terms.model_dump_json(indent=2) + "\n"
    texts["kit/requirements.txt"] = "\n".join(_requirements(terms, language)) + "\n"
    if terms.game_source:
        texts[_game_of(terms)] = terms.game_source
    files = {name: text.encode() for name, text in texts.items()}
    if language == "python":
        files |= {k: v for k, v in own_files().items() if _WITHOUT_QUARENA.fullmatch(k)}
    return files | {f"kit/{wheel.name}": wheel.data}


def is_from_kit(path: str) -> bool:
    """Whether a file of an entrant's source is one that the kit adds to a starter."""
    is_in_kit = re.fullmatch(
        r"kit/(league\.json|requirements\.txt|quarena-[^/]*\.whl|[^/]*\.py)", path
    )
    return bool(is_in_kit) or (path.startswith("referee/") and path in own_files())


def _game_of(terms: Terms) -> str:
    """Where the kit has the game file."""
    return f"kit/{Path(terms.keys['game']).name}"


def _event(terms: Terms, starters: str) -> Iterator[str]:
    keys = {key: terms.keys[key] for key in _AT_HOME if terms.keys.get(key) not in (None, {})}
    keys["game"] = f"./{_game_of(terms)}" if terms.game_source else keys["game"]
    yield "# The league's game and clock, without its sandbox. Play it with:  arena run event.toml"
    yield from in_toml({"name": "Practice", **keys, "format": "gauntlet", "pairs": 5})
    opponents = [each.table for each in terms.opponents[:_OPPONENTS_AT_HOME]]
    opponents = opponents or [{"name": "random", "command": "sample:random"}]
    mine = tomllib.loads(starters)["bots"][0]
    while any(each["name"] == mine["name"] for each in opponents):
        mine["name"] += "!"
    for table in (mine, *opponents):
        yield "\n[[bots]]"
        yield from in_toml({k: v for k, v in table.items() if keys.get(k) != v})


def _requirements(terms: Terms, language: str) -> Iterator[str]:
    game = terms.keys["game"]
    extra = "[openspiel]" if game == "chess" or game.startswith("openspiel:") else ""
    yield "# The league's own Quarena and its packages:  pip install -r kit/requirements.txt"
    yield "--find-links ."
    yield f"quarena{extra}=={own_wheel().version}"
    if (package := _package_of(game)) and not package.read_text("direct_url.json"):
        yield f"{package.name}=={package.version}"
    python = "{}.{}".format(*sys.version_info)
    for name, version in terms.packages.items() if language == "python" else ():
        yield f'{name}=={version}; python_version == "{python}"'
        yield f'{name}; python_version != "{python}"'


def _package_of(game: str) -> metadata.Distribution | None:
    """The package that adds the game, if it is not Quarena's own."""
    found = (each.dist for each in metadata.entry_points(group="quarena.games", name=game))
    return next((each for each in found if each and each.name != "quarena"), None)


def _readme(terms: Terms, language: str, starters: str) -> str:
    introduction, *sections = starters.split("\n## ")
    package = _package_of(game := terms.keys["game"])
    template: jinja2.Template = jinja2.Template(
        Path(__file__).with_name("README.md.jinja").read_text("utf-8"),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    return template.render(
        terms=terms,
        keys=terms.keys,
        game=name_of(game),
        game_file=terms.game_source and _game_of(terms),
        language=LANGUAGES[language],
        needs=introduction.strip().split("\n\n", 2)[2],
        starter={title: text.strip() for title, text in (e.split("\n", 1) for e in sections)},
        levels=[each.level for each in terms.opponents if each.level],
        has_plain_rules=not (package or game == "chess" or game.startswith("openspiel:")),
        unpublished=package.name if package and package.read_text("direct_url.json") else "",
        python="{}.{}".format(*sys.version_info),
    )
