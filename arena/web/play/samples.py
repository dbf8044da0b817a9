"""The bots that every site offers: the levels, and the champion that gives hints and reviews."""

import asyncio
from dataclasses import replace

from arena.builds.build import check_out
from arena.config.arguments import event_from
from arena.config.event import Entrant
from arena.config.samples import CHAMPION, champion_plays, levels_for
from arena.errors import ArenaError, in_words
from arena.exercises import GAMES
from arena.web.play.game import ListedBot
from referee.bots.pool import Player
from referee.games import Rules


class NotBuilt(Exception):
    def __init__(self, words: str, output: bytes = b"") -> None:
        super().__init__(words)
        self.output = output


class Samples:
    """Each is built when it is first asked for a move, so that a site starts without delay."""

    def __init__(self, game: str, rules: Rules) -> None:
        self._keys = {"game": game, "options": rules.options, "opening_moves": 0, "time": "2/move"}
        self._entrants: dict[str, Entrant] = {}
        self._building = asyncio.Lock()
        levels = levels_for(game, rules)
        notes = {len(levels): "the hardest", 1: "the easiest"} if levels[1:] else {}
        self.levels = [
            ListedBot(f"Level {number}", self._player(command, nodes), notes.get(number, ""))
            for number, command, nodes in levels
        ]
        self.can_advise = champion_plays(game)
        self.lacks_compiler = game in GAMES and not self.can_advise
        if self.can_advise:
            self.champion = self._player(CHAMPION)

    async def built(self, player: Player) -> Player:
        """The player, ready to be launched. Any other bot is returned as it is. Raises NotBuilt."""
        if player.name not in self._entrants:
            return player
        if not self._entrants[player.name].build:
            async with self._building:
                if not (entrant := self._entrants[player.name]).build:
                    self._entrants[player.name] = await asyncio.to_thread(_build, entrant)
        return replace(player, program=self._entrants[player.name].player.program)

    def _player(self, command: str, nodes: int = 0) -> Player:
        name = f"The site's {command}" + (f" at {nodes} nodes" if nodes else "")
        bot = {"name": name, "command": command, "nodes": nodes}
        stand_in = {"name": "the person", "command": "unused"}  # an event needs two
        entrant = event_from(self._keys, ("", bot), ("", stand_in)).entrants[0]
        self._entrants[entrant.name] = entrant
        return entrant.player


def _build(entrant: Entrant) -> Entrant:
    try:
        entrant = check_out(entrant, None)
    except (ArenaError, OSError) as error:
        raise NotBuilt(f"could not be built: {in_words(error)}") from None
    if entrant.build and entrant.failure:
        raise NotBuilt(entrant.failure, entrant.build.log)
    return entrant
