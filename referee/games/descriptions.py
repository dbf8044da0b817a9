"""The rules of our games as Markdown, for the site. A bot never imports this."""

from collections.abc import Mapping

_QUADREX = """
## Join your two edges

```board size=5
a3 c1 b3 d1 c3 a5 c4 e2 d4 c5 e4
```

The players take turns to put a stone on an empty cell. ![](stone0) First must join west to east,
and ![](stone1) second north to south.

Stones join side by side, never at their corners. Here first has won. A full board with no path is a
draw.

## Crossings fill themselves

```board size=4
b2 c2 c3
```

When a 2&times;2 square has two stones of one colour on a diagonal and one of the other, its empty
cell fills with the colour of the two.

First has just played ![](last) c3, and ![](fill) b3 has filled.

## Fills help either side

```board size=4
c2 c1 d3 d2
```

Both colours fill, whoever moved, and one fill can cause the next. Second's d2 has filled d1 for
itself and c3 for first.

That move is listed as **d2+-**, with a + for each fill in the mover's colour and a - for each in
the opponent's.
"""
_QUADREX_SWAP = """
## The swap

```board size=4
d1 swap
```

So that moving first is no advantage, second may answer the first move with **swap**, and take it
over.

The stone changes colour, and its row and column trade places. Here first's d1 has become second's
a4.
"""

_TRIANGLE = """
## Join your two edges

```board size=5
e4wn b5nw b2nw c2en d2se
```

![](stone0) First must join west to east, and ![](stone1) second north to south. A path wins for its
owner, whoever completes it.

Stones join side by side, never at their corners. Here first has won. A full board with no path is a
draw.

## A move is a tile of three stones

```board size=5
c3es
```

A tile is an L. One end is the opponent's stone, and the other two are the mover's. First has played
**c3es**: start at c3, step east, step south.

A tile may not make a 2&times;2 square with one colour on each diagonal.

## Crossings fill themselves

```board size=5
b2en b4en
```

When a 2&times;2 square has two stones of one colour on a diagonal and one of the other, its empty
cell ![](fill) fills with the colour of the two. One fill can cause the next.

A move is listed with a + for each fill in the mover's colour, and a - for each in the opponent's.

## Tight corners

```board size=4
c4wn d2nw a4en
```

To cover a cell that no tile could otherwise reach, a tile may lie on stones, if it changes the
colour of none. First has played **a4en**, over its own b4 and b3.

A player with no legal tile passes, and two passes in a row are a draw.
"""
_TRIANGLE_SWAP = """
## The swap

```board size=5
c1es swap
```

So that moving first is no advantage, second may answer the first move with **swap**, and take it
over.

Each stone changes colour, and its row and column trade places. Here first had played c1es.
"""

_QUITAPON = """
## Place numbered tiles

```board
3@b3 4@c3 1@f6 1@g6
```

![](tile0) Blue is first and ![](tile1) Red is second. Each has a reserve of the numbers 1 to 8,
four times over. A dot stands for each tile left.

A turn places {tiles} on empty cells. The move **3@b3** puts a 3 on b3.

## Make a line

```board
3@b3 4@c3 1@f6 1@g6 5@d3 6@e3
```

A line is four tiles of one colour, side by side in a row, a column or a diagonal. Their numbers are
all the same, or go up or down by one.

Blue has 3, 4, 5, 6. That does not win yet.

## The opponent removes a tile

```board
3@b3 4@c3 1@f6 1@g6 5@d3 6@e3 xc3
```

{removal} It goes back to their reserve.

Red has broken the line with **xc3**, and now places as usual.

## A line that survives wins

```board
3@b3 4@c3 1@f6 1@g6 5@d3 7@b5 2@h1 8@a8 7@c5 7@d5 5@h8 2@f8 6@e3 7@e5 xc3
```

Blue made two lines in one turn. Red could break only one, so Blue has won.

The game is a draw if the board fills, if a position comes up for the third time, or after {moves}.
"""
_REMOVALS = {
    "every_turn": "Every turn begins with removing one of the opponent's tiles, if there is any.",
    "after_line": "A player who faces a line begins the turn by removing one of the opponent's "
    "tiles.",
}

GO = """
## Capture

```board size=5
b3 c3 c4 d4 d3 e5 c2
```

![](black) Black and ![](white) White take turns to put a stone on a crossing, or to pass. Black
begins.

Stones that are joined along the lines are captured when they touch no empty point. Black's c2 has
just captured c3. A move may not leave its own stones without one, nor bring back an earlier
position.

## The count

```board size=5
c1 d1 c2 d2 c3 d3 b4 c4 b5 c5 pass d4 pass pass
```

Two passes in a row end the game. Each side counts its stones, and the empty points that reach only
its stones. White adds the komi.

Every stone on the board counts as alive, so the bots must capture dead ones before they pass.
"""

CHESS = """
## Checkmate

```board
e2e4 e7e5 f1c4 b8c6 d1h5 g8f6 h5f7
```

The pieces move by the usual rules, and White is first. A move is listed by the squares that it
leaves and reaches: here **h5f7** has given checkmate.

A game is drawn at once, with no claim, by stalemate, a third repetition, fifty moves each without a
capture or a pawn move, or too little material to mate.
"""


def quadrex(options: Mapping[str, object]) -> str:
    return _QUADREX + (_QUADREX_SWAP if options["swap"] else "")


def triangle_quadrex(options: Mapping[str, object]) -> str:
    return _TRIANGLE + (_TRIANGLE_SWAP if options["swap"] else "")


def quitapon(options: Mapping[str, object]) -> str:
    placements, most = options["placements"], options["max_moves"]
    return _QUITAPON.format(
        tiles="1 tile" if placements == 1 else f"{placements} tiles",
        moves="1 move" if most == 1 else f"{most:,} moves",
        removal=_REMOVALS[str(options["removal"])],
    )
