"""How a game looks, and which clicks make which move. `Rules.artist` gives a game's Artist.

A bot needs none of this, so our games import their artists only when they are asked for one.
"""

from referee.games.boards import shapes
from referee.games.boards.artist import Artist, Place, Prompt, cells_of, changes
from referee.games.boards.picture import PictureArtist
from referee.games.boards.shapes import Shape

__all__ = ["Artist", "PictureArtist", "Place", "Prompt", "Shape", "cells_of", "changes", "shapes"]
